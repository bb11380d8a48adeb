"""Skip-gram with negative sampling (Mikolov et al. 2013). The contexts of a word share its negative samples."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Bytes, Float32Matrix, Float32s, Int32Matrix, Int32s, Int64s, offsets_of
from wordprior.core.kernels import lean_kernel
from wordprior.core.training import Progress
from wordprior.core.vectors.descent import fetch_row, group_count, in_turns, new_table
from wordprior.core.vectors.text import RunningText

_NEGATIVES = 5
_RATE = 0.05
_NOISE_POWER = 0.75
_WORDS_AT_ONCE = 1 << 16


class _Stretch(NamedTuple):
    """Consecutive words, thinned out. The contexts of word i run from `firsts[i]` up to `lasts[i]`."""

    words: Int32s
    groups: Bytes
    firsts: Int64s
    lasts: Int64s
    targets: Int32Matrix
    """Each word, then its negative samples, which come from its own group."""
    rate: float


def word2vec_vectors(
    text: RunningText, dimensions: int, window: int, epochs: int, seed: int, progress: Progress
) -> Float32Matrix:
    random, size = np.random.default_rng(seed), len(text.counts)
    inputs, outputs = new_table(size, dimensions, 1 / dimensions, random), new_table(size, dimensions, 0, random)
    count, starts = group_count(size), np.arange(0, len(text.words), _WORDS_AT_ONCE)
    shares = text.counts**_NOISE_POWER
    tickets = np.ceil(shares / shares.sum() * 20 * size).astype(np.int64)

    def learn(stretch: _Stretch, group: int, other: int) -> None:
        _descend(stretch, group, other, inputs, outputs, np.empty(1 + _NEGATIVES, np.float32))

    for epoch in range(epochs):
        groups = (random.permutation(size) % count).astype(np.uint8)
        by_group = np.argsort(groups, kind="stable").astype(np.int32)
        noise = np.repeat(by_group, tickets[by_group]), offsets_of(np.bincount(groups, tickets).astype(np.int64))
        for step, start in enumerate(random.permutation(starts), epoch * len(starts)):
            done = step / (epochs * len(starts))
            progress("Learning the vectors", done)
            in_turns(partial(learn, _stretch(text, start, window, groups, noise, _RATE * (1 - done), random)), count)
    vectors: Float32Matrix = (inputs + outputs)[:, :dimensions]
    return vectors


def _stretch(
    text: RunningText,
    start: int,
    window: int,
    groups: Bytes,
    noise: tuple[Int32s, Int64s],
    rate: float,
    random: np.random.Generator,
) -> _Stretch:
    """`noise` has each word as often as it should be sampled, and the offsets of the groups in that."""
    words = text.words[start : start + _WORDS_AT_ONCE]
    kept = np.flatnonzero(random.random(len(words), np.float32) < text.presence[words])
    words, places = words[kept], np.arange(len(kept))
    first, last = np.searchsorted(text.offsets, (start, start + _WORDS_AT_ONCE))
    edges = np.concatenate(([0], np.searchsorted(kept, text.offsets[first:last] - start), [len(kept)]))
    reaches, lengths = random.integers(1, window + 1, len(kept)), np.diff(edges)
    firsts = np.maximum(places - reaches, np.repeat(edges[:-1], lengths))
    lasts = np.minimum(places + reaches + 1, np.repeat(edges[1:], lengths))
    (tickets, bounds), own = noise, groups[words]
    draws = random.random((len(words), 1 + _NEGATIVES)) * np.diff(bounds)[own, None] + bounds[own, None]
    targets = tickets.take(draws.astype(np.int64), mode="clip")
    targets[:, 0] = words
    return _Stretch(words, own, firsts, lasts, targets, rate)


@lean_kernel
def _descend(
    stretch: _Stretch, group: int, other: int, inputs: Float32Matrix, outputs: Float32Matrix, errors: Float32s
) -> None:
    """A step up log σ(context·word) + Σ log σ(−context·negative), for words of `group` and contexts of `other`."""
    words, groups, firsts, lasts, targets, rate = stretch
    width = inputs.shape[1]
    for place in range(len(words)):
        ahead = min(place + 2, len(words) - 1)
        if groups[ahead] == group:
            for sample in range(1 + _NEGATIVES):
                fetch_row(outputs, targets[ahead, sample])
        ahead = min(place + 8, len(words) - 1)
        if groups[ahead] == other:
            fetch_row(inputs, words[ahead])
        if groups[place] != group:
            continue
        for near in range(firsts[place], lasts[place]):
            if near == place or groups[near] != other:
                continue
            context = np.uint32(words[near])
            for sample in range(1 + _NEGATIVES):
                target, score = np.uint32(targets[place, sample]), np.float32(0)
                for axis in range(width):
                    score += inputs[context, axis] * outputs[target, axis]
                errors[sample] = score
            for sample in range(1 + _NEGATIVES):
                errors[sample] = rate * ((sample == 0) - 1 / (1 + math.exp(-errors[sample])))
            for sample in range(1 + _NEGATIVES):
                target, error = np.uint32(targets[place, sample]), errors[sample]
                for axis in range(width):
                    before = outputs[target, axis]
                    outputs[target, axis] += error * inputs[context, axis]
                    inputs[context, axis] += error * before
