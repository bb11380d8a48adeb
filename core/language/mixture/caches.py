"""Caches: distributions over the words of the document so far. `<unk>` is in none, or junk would predict junk."""

from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Float64Matrix, Float64s, Int32Matrix, Int32s
from wordprior.core.kernels import lean_inlined, lean_kernel
from wordprior.core.language.maxent.casts import wide
from wordprior.core.language.maxent.history import agreement, links
from wordprior.core.language.maxent.passages import LOOK_BACK, Passage
from wordprior.core.language.stream import UNKNOWN

CACHES = ("recent words", "earlier words", "after the same word", "after the same two words", "after the same phrase")
_DECAYS = np.array([0.985, 0.997])  # nothing is left of either after LOOK_BACK tokens
_WORD_CACHES = len(_DECAYS)
_ORDERS = np.array([1, 2, 4])
_LONGEST_MATCH = 16
_MOST_MATCHES = 48
_HASHES = 1 << 15


class Recall(NamedTuple):
    """A row for each token, and a column for each cache."""

    probabilities: Float64Matrix
    totals: Float64Matrix
    """How much the cache holds. An empty one takes no part in the mixture."""
    longest: Float64s
    """The length of the longest phrase just before the token that the document had before."""


def recall(passage: Passage) -> Recall:
    return _recall(passage, np.zeros((len(_ORDERS), 0), np.int32), np.zeros((len(_ORDERS), 0)))


def recall_next(passage: Passage) -> tuple[Recall, list[tuple[Int32s, Float64s]]]:
    """For the last position, also each cache's words (with repeats) and their probabilities."""
    followers, weights = np.zeros((len(_ORDERS), _MOST_MATCHES), np.int32), np.zeros((len(_ORDERS), _MOST_MATCHES))
    found, words = _recall(passage, followers, weights), passage.words[:-1]
    ages = np.arange(len(words) - 1, -1, -1)
    caches = [(words, np.exp(ages * np.log(decay)) * (words != UNKNOWN)) for decay in _DECAYS]
    caches += zip(followers, weights, strict=True)
    return found, [(ids, held / (total or 1)) for (ids, held), total in zip(caches, found.totals[0], strict=True)]


def _recall(passage: Passage, followers: Int32Matrix, weights: Float64Matrix) -> Recall:
    words, ages, _ = passage
    shape = passage.size, len(CACHES)
    found = Recall(np.zeros(shape), np.zeros(shape), np.zeros(passage.size))
    earlier = links(words, int(words.max()) + 1)
    _count_words(words, ages, earlier, np.zeros((len(words), _WORD_CACHES)), np.zeros(_WORD_CACHES), found)
    for index, order in enumerate(_ORDERS.tolist()):
        keys = np.empty_like(words)
        _hash_contexts(words, order, keys)
        _match(words, ages, links(keys, _HASHES), index, followers[index], weights[index], found)
    np.divide(found.probabilities, found.totals, out=found.probabilities, where=found.totals > 0)
    return found


@lean_kernel
def _count_words(
    words: Int32s, ages: Int32s, earlier: Int32s, held: Float64Matrix, totals: Float64s, found: Recall
) -> None:
    """A word's weight is Σ decay^distance over its earlier places, carried forward from the last of them."""
    start = len(words) - len(found.longest)
    for position in range(len(words)):
        known, distance = words[position] != UNKNOWN, position - earlier[position]
        for cache in range(_WORD_CACHES):
            if ages[position] == 0:
                totals[cache] = 0
            if known and distance <= ages[position]:
                carried = 1 + _DECAYS[cache] * held[earlier[position], cache]
                held[position, cache] = carried * np.exp((distance - 1) * np.log(_DECAYS[cache]))
            if position >= start and totals[cache] > 1e-3:  # a long run of unknown words empties the cache
                found.probabilities[position - start, cache] = held[position, cache]
                found.totals[position - start, cache] = totals[cache]
            totals[cache] = _DECAYS[cache] * totals[cache] + known


@lean_kernel
def _hash_contexts(words: Int32s, order: int, keys: Int32s) -> None:
    for position in range(len(words)):
        key = 0
        for earlier in range(max(position - order, 0), position):
            key = ((key + words[earlier]) * 0x9E3779B1) & 0x7FFFFFFF
        keys[position] = (key >> 12) % _HASHES


@lean_inlined
def _weight(distance: int, length: int, order: int) -> float:
    """Nearer matches count for more, and so do longer ones."""
    return (length / order) ** 2 * 100 / (100 + distance)


@lean_kernel
def _match(
    words: Int32s, ages: Int32s, same_key: Int32s, index: int, followers: Int32s, weights: Float64s, found: Recall
) -> None:
    """Weighs the words that followed the same context earlier. The last position's are listed, if there is room."""
    start, order, cache = len(words) - len(found.longest), _ORDERS[index], _WORD_CACHES + index
    most = _LONGEST_MATCH if index == len(_ORDERS) - 1 else order
    for row in range(len(found.longest)):
        position, matches = start + row, 0
        earlier, horizon = wide(same_key[position]), position - min(ages[position], LOOK_BACK)
        while earlier >= horizon and matches < _MOST_MATCHES:
            length = agreement(words, ages, position, earlier, most)
            if length >= order and words[earlier] != UNKNOWN:
                weight = _weight(position - earlier, length, order)
                found.totals[row, cache] += weight
                found.probabilities[row, cache] += weight * (words[earlier] == words[position])
                found.longest[row] = max(found.longest[row], length)
                if len(followers):
                    followers[matches], weights[matches] = words[earlier], weight
            matches += length >= order
            earlier = wide(same_key[earlier])
