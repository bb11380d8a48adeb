"""Word classes by the exchange algorithm: each word moves to the class that makes a class bigram model likeliest."""

from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Int32Matrix, Int32s, Int64s, offsets_of
from wordprior.core.kernels import lean_inlined, lean_kernel
from wordprior.core.language.maxent.casts import narrow, wide

_SWEEPS = 8
_MOST_TOKENS = 1 << 25  # enough to place every word that matters
_TABULATED = 1 << 16
_RARE = 2


class Neighbours(NamedTuple):
    """The words seen on one side of each word, and how often."""

    offsets: Int64s
    words: Int32s
    counts: Int32s


def word_classes(ids: Int32s, size: int, wanted: int) -> Int32s:
    """Each word's class, numbered from 0 with no gaps. Words that never occur join the rarest ones."""
    ids = ids[:_MOST_TOKENS]
    counts = np.bincount(ids, minlength=size)
    by_frequency = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    classes = np.zeros(size, np.int32)
    classes[by_frequency] = np.minimum(np.arange(len(by_frequency)), wanted - 1)
    following, preceding = _neighbours(ids[:-1], ids[1:], size), _neighbours(ids[1:], ids[:-1], size)
    pairs = np.bincount(classes[ids[:-1]] * wanted + classes[ids[1:]], minlength=wanted * wanted)
    forward = pairs.reshape(wanted, wanted).astype(np.int32)
    tables = np.stack([forward, forward.T])
    totals = np.bincount(classes[ids], minlength=wanted)
    numbers = np.arange(_TABULATED)
    tabulated = numbers * np.log(np.maximum(numbers, 1))
    for sweep in range(_SWEEPS):
        # Rare words are most of the work and hardly move the classes, so they are placed in the last sweeps only.
        words = by_frequency if sweep in (1, _SWEEPS - 1) else by_frequency[counts[by_frequency] > _RARE]
        scratch = np.zeros((2, wanted), np.int32), np.zeros(wanted)
        _exchange(words, counts, preceding, following, classes, tables, totals, tabulated, *scratch)
    classes[counts == 0] = np.bincount(classes[by_frequency], 1 / counts[by_frequency]).argmax()
    return np.unique(classes, return_inverse=True)[1].astype(np.int32)


def _neighbours(words: Int32s, others: Int32s, size: int) -> Neighbours:
    pairs, counts = np.unique(words.astype(np.int64) * size + others, return_counts=True)
    offsets = offsets_of(np.bincount(pairs // size, minlength=size))
    return Neighbours(offsets, (pairs % size).astype(np.int32), counts.astype(np.int32))


@lean_inlined
def _n_log_n(count: int, tabulated: np.ndarray) -> float:
    return tabulated[narrow(count)] if count < _TABULATED else count * np.log(count)  # type: ignore[no-any-return]


@lean_inlined
def _tally(word: int, neighbours: Neighbours, classes: Int32s, tally: Int32s) -> int:
    """Counts the word's neighbours by class, and returns how often it is its own neighbour."""
    repeats = 0
    for group in range(len(tally)):
        tally[group] = 0
    for entry in range(neighbours.offsets[word], neighbours.offsets[word + 1]):
        if neighbours.words[entry] == word:
            repeats += neighbours.counts[entry]
        else:
            tally[classes[neighbours.words[entry]]] += neighbours.counts[entry]
    return repeats


@lean_inlined
def _move(group: int, sign: int, repeats: int, tallies: Int32Matrix, tables: Int32s) -> None:
    """Adds a word's bigrams to a class, or takes them out. The second table is the first one's transpose."""
    for side in range(2):
        for other in range(tallies.shape[1]):
            if tallies[side, other]:
                tables[side, other, group] += sign * tallies[side, other]
                tables[1 - side, group, other] += sign * tallies[side, other]
        tables[side, group, group] += sign * repeats


@lean_kernel
def _exchange(
    words: Int64s,
    counts: Int64s,
    preceding: Neighbours,
    following: Neighbours,
    classes: Int32s,
    tables: Int32s,
    totals: Int64s,
    tabulated: np.ndarray,
    tallies: Int32Matrix,
    gains: np.ndarray,
) -> None:
    """Raises Σ N(c, c′) log N(c, c′) − 2 Σ N(c) log N(c), a word at a time."""
    for word in words:
        _tally(word, preceding, classes, tallies[0])
        repeats = _tally(word, following, classes, tallies[1])
        best = wide(classes[word])
        _move(best, wide(-1), repeats, tallies, tables)
        totals[best] -= counts[word]
        for group in range(len(gains)):
            own, before, after = tables[0, group, group], tallies[0, group], tallies[1, group]
            gains[group] = 2 * (_n_log_n(totals[group], tabulated) - _n_log_n(totals[group] + counts[word], tabulated))
            if repeats or (before and after):  # the loop below counts the diagonal cell once for each side
                gains[group] += _n_log_n(own + before + after + repeats, tabulated) + _n_log_n(own + 0, tabulated)
                gains[group] -= _n_log_n(own + before, tabulated) + _n_log_n(own + after, tabulated)
        for side in range(2):
            for other in range(len(gains)):
                added = tallies[side, other]
                if added:
                    for group in range(len(gains)):
                        present = wide(tables[side, other, group])
                        gains[group] += _n_log_n(present + added, tabulated) - _n_log_n(present, tabulated)
        for group in range(len(gains)):
            if gains[group] > gains[best]:
                best = group
        _move(best, wide(1), repeats, tallies, tables)
        totals[best] += counts[word]
        classes[word] = best
