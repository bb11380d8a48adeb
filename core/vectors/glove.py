"""GloVe (Pennington, Socher and Manning 2014): vectors whose dot products fit the logarithms of co-occurrence."""

import math
from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Float32Matrix, Float32s, Int32s
from wordprior.core.kernels import lean_kernel
from wordprior.core.training import Progress
from wordprior.core.vectors.cooccurrence import count_cooccurrences
from wordprior.core.vectors.descent import fetch_row, group_count, in_turns, new_table
from wordprior.core.vectors.text import RunningText

_RATE = 0.1
_SATURATION = 10.0
_FAINTEST = 0.3  # fainter pairs are most of the matrix, and next to none of the loss


class _Side(NamedTuple):
    """The parameters of words, or of contexts, and the sum of each row's squared gradients."""

    vectors: Float32Matrix
    biases: Float32s
    squares: Float32s


class _Pairs(NamedTuple):
    words: Int32s
    contexts: Int32s
    logarithms: Float32s
    weights: Float32s


def glove_vectors(
    text: RunningText, dimensions: int, window: int, epochs: int, seed: int, progress: Progress
) -> Float32Matrix:
    progress("Counting neighbouring words", 0.0)
    random, size = np.random.default_rng(seed), len(text.counts)
    matrix = count_cooccurrences(text, window)
    matrix = matrix.where(matrix.values >= min(_FAINTEST, matrix.values.max()))
    count, rows = group_count(size), matrix.rows()
    cells = rows % count * count + matrix.columns % count

    def shuffled(cell: int) -> _Pairs:
        entries = random.permutation(np.flatnonzero(cells == cell))
        values = matrix.values[entries]
        return _Pairs(
            rows[entries], matrix.columns[entries], np.log(values), np.minimum(values / _SATURATION, 1) ** 0.75
        )

    pairs = [shuffled(cell) for cell in range(count**2)]
    words, contexts = (
        _Side(
            new_table(size, dimensions, 1 / dimensions, random), np.zeros(size, np.float32), np.ones(size, np.float32)
        )
        for _ in range(2)
    )
    for epoch in range(epochs):
        progress("Learning the vectors", 0.1 + 0.9 * epoch / epochs)
        in_turns(lambda group, other: _descend(pairs[group * count + other], words, contexts), count)
    vectors: Float32Matrix = (words.vectors + contexts.vectors)[:, :dimensions]
    return vectors


@lean_kernel
def _descend(pairs: _Pairs, words: _Side, contexts: _Side) -> None:
    """A pass of AdaGrad, with one rate to a row, down Σ weight·(word·context + their biases − log count)²."""
    width = words.vectors.shape[1]
    for pair in range(len(pairs.words)):
        ahead = min(pair + 6, len(pairs.words) - 1)
        fetch_row(words.vectors, pairs.words[ahead])
        fetch_row(contexts.vectors, pairs.contexts[ahead])
        word, context = np.uint32(pairs.words[pair]), np.uint32(pairs.contexts[pair])
        error = words.biases[word] + contexts.biases[context] - pairs.logarithms[pair]
        for axis in range(width):
            error += words.vectors[word, axis] * contexts.vectors[context, axis]
        error = pairs.weights[pair] * max(-10.0, min(error, 10.0))
        words.squares[word] += error**2 / width
        contexts.squares[context] += error**2 / width
        word_step = np.float32(_RATE * error / math.sqrt(words.squares[word]))
        context_step = np.float32(_RATE * error / math.sqrt(contexts.squares[context]))
        for axis in range(width):
            before = words.vectors[word, axis]
            words.vectors[word, axis] -= word_step * contexts.vectors[context, axis]
            contexts.vectors[context, axis] -= context_step * before
        words.biases[word] -= word_step
        contexts.biases[context] -= context_step
