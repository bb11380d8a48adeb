"""The best reading of each sentence, and every reading's probability given the whole sentence.

Each token has a few readings, which are the states of a trellis. Its transitions come from the language model and so
differ at every token; a reading takes its trigram history from the best path that reaches it.
"""

from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Bools, Float32Matrix, Float32s, Float64Matrix, Float64s, Int32Matrix, Int32s, Int64s
from wordprior.core.kernels import kernel, lean_kernel
from wordprior.core.language.ngram.trie import Nodes
from wordprior.core.language.stream import BEGIN, END
from wordprior.core.spelling.source import lift
from wordprior.core.text.vocabulary import ABSENT

# The readings: as written; joined to the next token, or to the one before; as a phrase of one or two words, which
# is a split or a listed correction; and, from NEAR on, as words of a like spelling.
KEEP, JOIN, JOINED, PHRASE, NEAR = range(5)
READINGS = NEAR + 6
LONGEST_SENTENCE = 256
"""A longer one is decoded in parts."""


class Lattice(NamedTuple):
    """A row for each token, and a column for each reading."""

    scores: Float32Matrix
    """log P(meant) + log P(written | meant), out of context; −∞ where there is no such reading."""
    tokens: Int32Matrix
    """The reading's word in the language model."""
    second_tokens: Int32s
    """The second word of the PHRASE, or ABSENT."""


class Decoding(NamedTuple):
    path: Int64s
    """The reading of each token in the best path."""
    logprobs: Float64s
    """What each token adds to that path's score."""
    posteriors: Float32Matrix


def decode(
    nodes: Nodes, baselines: Float32s, weight: float, lattice: Lattice, sentences: Int64s, opened: Bools, closed: Bools
) -> Decoding:
    """`opened` and `closed` say which sentences are known to start at their first token and to end at their last."""
    size = len(lattice.scores)
    decoding = Decoding(np.empty(size, np.int64), np.empty(size), np.empty((size, READINGS), np.float32))
    steps = np.empty((min(size, LONGEST_SENTENCE) + 1, READINGS, READINGS))
    _decode(nodes, baselines, weight, lattice, sentences, opened, closed, steps, decoding)
    return decoding


@kernel
def _decode(
    nodes: Nodes,
    baselines: Float32s,
    weight: float,
    lattice: Lattice,
    sentences: Int64s,
    opened: Bools,
    closed: Bools,
    steps: Float64s,
    decoding: Decoding,
) -> None:
    """steps[t, a, b] is the score of reading b after reading a. One more step, to KEEP, closes the sentence."""
    scores, tokens, second_tokens = lattice
    shape = (len(steps) + 1, READINGS)
    best, forward, backward = np.empty(shape), np.empty(shape), np.empty(shape)
    origins, words, pairs = np.zeros(shape, np.int64), np.empty(shape, np.int64), np.empty(shape, np.int64)
    for sentence in range(len(opened)):
        start, end = sentences[sentence], sentences[sentence + 1]
        for first in range(start, end, LONGEST_SENTENCE):
            length = min(end - first, LONGEST_SENTENCE)
            for reading in range(READINGS):
                best[0, reading] = forward[0, reading] = 0.0 if reading == KEEP else -np.inf
            words[0, KEEP], pairs[0, KEEP] = BEGIN if opened[sentence] and first == start else ABSENT, ABSENT
            for t in range(length + 1):
                for reading in range(READINGS):
                    best[t + 1, reading] = forward[t + 1, reading] = -np.inf
                    if t < length:
                        score, token = scores[first + t, reading], tokens[first + t, reading]
                    else:
                        score = 0.0 if reading == KEEP else -np.inf
                        token = np.int32(END if closed[sentence] and first + t == end else ABSENT)
                    second = second_tokens[first + t] if reading == PHRASE and t < length else np.int32(ABSENT)
                    for previous in range(READINGS if score > -np.inf else 0):
                        steps[t, previous, reading] = -np.inf
                        if best[t, previous] == -np.inf or (previous == JOIN) != (reading == JOINED):
                            continue
                        step, word, pair = score, words[t, previous], pairs[t, previous]
                        for part in range(2 if weight > 0 and reading != JOINED else 0):
                            if (token, second)[part] != ABSENT:
                                lifted, pair = lift(nodes, baselines, word, pair, (token, second)[part])
                                step, word = step + weight * lifted, (token, second)[part]
                        steps[t, previous, reading] = step
                        forward[t + 1, reading] = np.logaddexp(forward[t + 1, reading], forward[t, previous] + step)
                        if best[t, previous] + step > best[t + 1, reading]:
                            best[t + 1, reading], origins[t + 1, reading] = best[t, previous] + step, previous
                            words[t + 1, reading], pairs[t + 1, reading] = word, pair
            _trace_back(steps, forward, backward, origins, first, length, decoding)


@lean_kernel
def _trace_back(
    steps: Float64s,
    forward: Float64Matrix,
    backward: Float64Matrix,
    origins: Int64s,
    first: int,
    length: int,
    decoding: Decoding,
) -> None:
    path, logprobs, posteriors = decoding
    total, chosen = forward[length + 1, KEEP], origins[length + 1, KEEP]
    backward[length + 1, KEEP] = 0.0
    for t in range(length, 0, -1):
        for reading in range(READINGS):
            rest = -np.inf
            for following in range(READINGS if forward[t, reading] > -np.inf else 0):
                if forward[t + 1, following] > -np.inf:
                    rest = np.logaddexp(rest, steps[t, reading, following] + backward[t + 1, following])
            backward[t, reading] = rest
            posteriors[first + t - 1, reading] = np.exp(forward[t, reading] + rest - total) if rest > -np.inf else 0
        previous = origins[t, chosen]
        path[first + t - 1], logprobs[first + t - 1] = chosen, steps[t - 1, previous, chosen]
        chosen = previous


@kernel
def foreign_stretches(gains: Float64s, sentences: Int64s, entry: float) -> Bools:
    """The tokens in stretches whose gains add up to more than `entry`. Reaching a sentence's edge waives a quarter."""
    foreign = np.zeros(len(gains), np.bool_)
    entered, left = np.empty(len(gains), np.bool_), np.empty(len(gains), np.bool_)
    for sentence in range(len(sentences) - 1):
        inside, outside = -entry / 4, 0.0
        for token in range(sentences[sentence], sentences[sentence + 1]):
            entered[token], left[token] = outside - entry / 2 > inside, inside - entry / 2 > outside
            inside, outside = max(inside, outside - entry / 2) + gains[token], max(outside, inside - entry / 2)
        is_inside = inside - entry / 4 > outside
        for token in range(sentences[sentence + 1] - 1, sentences[sentence] - 1, -1):
            foreign[token] = is_inside
            is_inside = not entered[token] if is_inside else left[token]
    return foreign
