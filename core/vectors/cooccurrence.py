"""How much each word keeps the company of each other, and the vectors that follow from that by an SVD."""

import numpy as np

from wordprior.core.arrays import Float32Matrix, Float32s, Float64s, Int32s, Int64s, offsets_of
from wordprior.core.kernels import lean_kernel, prefetch
from wordprior.core.parallel import in_parallel
from wordprior.core.sparse import Sparse
from wordprior.core.svd import truncated_svd
from wordprior.core.training import Progress, within
from wordprior.core.vectors.text import RunningText

_BOUNDARY = -1
_OCCURRENCES_AT_ONCE = 200_000
_CONTEXT_SMOOTHING = 0.75
_FAINTEST = 0.1


def count_cooccurrences(text: RunningText, window: int) -> Sparse:
    """A symmetric matrix. A pair counts for less as the words between them fill the window.

    Common words count, and take up room, only by their `presence`. That is what dropping them at random
    would give on average, without the noise.
    """
    width = len(text.counts)
    stream = np.insert(text.words, text.offsets, _BOUNDARY)
    positions, firsts = np.empty(len(text.words), np.int64), offsets_of(text.counts)
    _list_positions(stream, firsts[:-1].copy(), positions)
    reach = 4 * window

    def count(words: Int64s) -> tuple[Int64s, Int32s, Float32s]:
        room = np.minimum(2 * reach * text.counts[words], width).sum() + 1
        offsets, columns, values = (
            np.zeros(len(words) + 1, np.int64),
            np.empty(room, np.int32),
            np.empty(room, np.float32),
        )
        rows = Sparse(offsets, columns, values, width)
        _count_rows(stream, text.presence, positions, firsts, words, window, reach, np.zeros(width), rows)
        return np.diff(offsets), columns[: offsets[-1]].copy(), values[: offsets[-1]].copy()

    cuts = np.flatnonzero(np.diff(firsts[:-1] // _OCCURRENCES_AT_ONCE)) + 1
    lengths, columns, values = zip(*in_parallel(count, np.split(np.arange(width), cuts)), strict=True)
    return Sparse(offsets_of(np.concatenate(lengths)), np.concatenate(columns), np.concatenate(values), width)


@lean_kernel
def _list_positions(stream: Int32s, cursors: Int64s, positions: Int64s) -> None:
    for position in range(len(stream)):
        if stream[position] != _BOUNDARY:
            positions[cursors[stream[position]]] = position
            cursors[stream[position]] += 1


@lean_kernel
def _count_rows(
    stream: Int32s,
    presence: Float32s,
    positions: Int64s,
    firsts: Int64s,
    words: Int64s,
    window: int,
    reach: int,
    tally: Float64s,
    rows: Sparse,
) -> None:
    offsets, columns, values, _ = rows
    filled = 0
    for row in range(len(words)):
        word = words[row]
        for occurrence in range(firsts[word], firsts[word + 1]):
            prefetch(stream, positions[min(occurrence + 4, len(positions) - 1)])
            for direction in (-1, 1):
                room = float(window)
                for distance in range(1, reach + 1):
                    other = stream[positions[occurrence] + direction * distance]
                    if other == _BOUNDARY or room < 1e-3:
                        break
                    columns[filled] = other
                    filled += tally[other] == 0
                    tally[other] += room
                    room -= presence[other]
        for entry in range(offsets[row], filled):
            other = columns[entry]
            values[entry], tally[other] = tally[other] * presence[word] * presence[other] / window, 0
        offsets[row + 1] = filled


def positive_pmi(pairs: Sparse) -> Sparse:
    """log (count + 1) / (count expected by chance + 1), where that is clearly positive.

    Adding 1, and flattening the contexts' distribution, keep a chance meeting of two rare words from standing out.
    """
    totals = np.bincount(pairs.columns, pairs.values, pairs.width)
    contexts = totals**_CONTEXT_SMOOTHING / (totals**_CONTEXT_SMOOTHING).sum()
    expected = np.repeat(totals.astype(np.float32), np.diff(pairs.offsets))
    expected *= contexts.astype(np.float32)[pairs.columns]
    information = np.log1p(pairs.values)
    information -= np.log1p(expected, out=expected)
    return pairs.with_values(information).where(information > min(_FAINTEST, information.max() / 2))


def svd_vectors(text: RunningText, dimensions: int, window: int, seed: int, progress: Progress) -> Float32Matrix:
    """(U + V)·√S of the PPMI matrix (Levy, Goldberg and Dagan 2015)."""
    progress("Counting neighbouring words", 0.0)
    matrix = positive_pmi(count_cooccurrences(text, window))
    left, values, right = truncated_svd(matrix, dimensions, seed=seed, iterations=2, progress=within(progress, 0.2, 1))
    vectors: Float32Matrix = (left + right) * np.sqrt(values)
    return vectors
