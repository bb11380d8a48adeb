"""Fits a linear-chain conditional random field: P(labels | items) ∝ exp Σ (feature weights + transition weight).

Adagrad, a sequence at a time, with a rate that falls to zero. Dropping features at random is the regularizer:
it makes each kind of evidence learn to stand in for the others.
"""

import math
from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import (
    Bools,
    Bytes,
    Float32Matrix,
    Float32s,
    Float64Matrix,
    Float64s,
    Int32Matrix,
    Int32s,
    Int64s,
    offsets_of,
)
from wordprior.core.kernels import kernel, lean_inlined, lean_kernel, prefetch
from wordprior.core.sequence.feature_index import index_features
from wordprior.core.sequence.features import Active, Int64Matrix, Rows, Sheet, Weights, add_rows, room_for_active
from wordprior.core.sequence.forward_backward import Counts, Room, backward, forward
from wordprior.core.sequence.lanes import LANES, load, maximum, root, spread, store
from wordprior.core.sequence.trellis import Trellis, chain, unsigned
from wordprior.core.training import Progress

_SMALL_CORPUS = 40_000
_LONGEST = 500
"""A longer sequence is learnt in parts."""
_TOKENS_BETWEEN_REPORTS = 100_000
_BEAM = 2e-3
"""With many labels, those this far behind at a position are not followed further."""
_NEGLIGIBLE_GRADIENT = 0.01
_LOCAL_DROPOUT = 0.8
"""A feature of only one stretch of the corpus is hidden this much more often, as new text will mostly lack it."""
_FIRST_SQUARE = 1.0


class Schedule(NamedTuple):
    epochs: int
    most_epochs: int
    """For a corpus so small that `epochs` would be too few steps."""
    rate: float = 0.15
    dropout: float = 0.3
    decay: float = 0.0
    """Shrinks the weights after each epoch, so that the large, noisy first steps fade."""
    learns_edges: bool = True
    margin: float = 0.0
    """The right label must beat the others by this much more."""


class Examples(NamedTuple):
    sheet: Sheet
    labels: Int32s
    sequences: Int64s
    head_starts: Float32Matrix | None = None
    """Scores that the items have before any feature's weight is added."""


class _Learner(NamedTuple):
    """The weights, and Adagrad's sums of their squared gradients."""

    rows: Rows
    dense_squares: Float32Matrix
    value_squares: Float32s
    edges: Float64s
    edge_squares: Float64s


def fit_crf(
    examples: Examples, templates: Int64Matrix, allowed: Bools, schedule: Schedule, seed: int, progress: Progress
) -> tuple[Weights, Float64Matrix]:
    """The features' weights and the edges'. `allowed` is by source and label, with the start as the first source."""
    epochs = min(schedule.most_epochs, schedule.epochs * max(1, _SMALL_CORPUS // len(examples.labels)))
    labels, random = allowed.shape[1], np.random.default_rng(seed)
    index = index_features(examples.sheet, templates, examples.labels, labels)
    rows, features = index.rows, index.features
    drops = 1 - (1 - schedule.dropout) * (1 - _LOCAL_DROPOUT / index.spreads)
    thresholds = (drops * 0xFF).astype(np.uint8)[features]
    edges = np.where(allowed, 0.0, -np.inf)
    squares = np.full_like(rows.dense, _FIRST_SQUARE), np.full_like(rows.values, _FIRST_SQUARE)
    learner = _Learner(rows, *squares, edges.ravel(), np.full(edges.size, _FIRST_SQUARE))
    parts = _parts(examples.sequences)
    workspace = workspace_for(int((parts[:, 1] - parts[:, 0]).max()), edges)
    active = room_for_active(len(workspace[0].choices), len(templates))
    head_starts = np.zeros((0, labels), np.float32) if examples.head_starts is None else examples.head_starts
    step = max(1, _TOKENS_BETWEEN_REPORTS * len(parts) // len(examples.labels))
    for epoch in range(epochs):
        order, left = random.permutation(parts), 1 - (epoch + np.arange(len(parts)) / len(parts)) / epochs
        for weights in (rows.dense, rows.values):
            weights *= math.exp(-schedule.decay * left[0] / epochs)
        for done in range(0, len(parts), step):
            progress("Fitting weights", 1 - left[done])
            batch = order[done : done + step], schedule.rate * left[done : done + step], int(random.integers(2**62))
            _descend(learner, features, thresholds, examples.labels, head_starts, *batch, schedule, active, *workspace)
    return index.weights(templates), edges


def _parts(sequences: Int64s) -> Int64Matrix:
    """The start and end of each sequence, or of its parts."""
    long = np.flatnonzero(np.diff(sequences) > _LONGEST)
    cuts = np.unique(
        np.concatenate([sequences, *(np.arange(sequences[at], sequences[at + 1], _LONGEST) for at in long)])
    )
    return np.column_stack([cuts[:-1], cuts[1:]])


def workspace_for(longest: int, edges: Float64Matrix) -> tuple[Trellis, Room, Counts]:
    labels = edges.shape[1]
    trellis = chain(offsets_of([longest]), np.zeros((longest, labels)), np.arange(longest), np.exp(edges))
    room = Room(np.empty(longest * labels + 1), np.empty(longest), np.empty(labels), np.empty(labels))
    return trellis, room, Counts(np.zeros(longest * labels), trellis.node_at, np.zeros(edges.size))


@lean_inlined
def _exp(power: float) -> float:
    """e^x = (e^(x/32))^32 by Taylor's series, to 8 digits from −18 to 0. Unlike `math.exp`, it vectorizes."""
    value = 1.0
    for term in range(10, 0, -1):
        value = 1 + value * power / (32 * term)
    for _ in range(5):
        value *= value
    return value


@lean_kernel
def loss_gradient(
    scores: Float32Matrix, gold: Int32s, beam: float, trellis: Trellis, room: Room, gradient: Counts
) -> bool:
    """∂(−log P(gold)) = expected counts − gold's counts. Sets that of the scores, and adds to that of the edges."""
    labels, nodes, choices = scores.shape[1], trellis.nodes, gradient.choices
    for position in range(len(gold)):
        highest = maximum(scores, position * labels, (position + 1) * labels)
        for label in range(labels):
            nodes[unsigned(position * labels + label)] = scores[position, label] - highest
    for node in range(len(gold) * labels):
        nodes[node], choices[node] = _exp(max(nodes[node], -18.0)), 0.0
    start = trellis.sequences[0]
    if not forward(trellis, start, len(gold), beam, room) > -np.inf:
        return False
    backward(trellis, start, len(gold), room, gradient)
    for position in range(len(gold)):
        choices[position * labels + gold[position]] -= 1
        gradient.edges[(gold[position - 1] + 1 if position else 0) * labels + gold[position]] -= 1
    return True


@lean_kernel
def _step_features(
    learner: _Learner, active: Active, length: int, gradient: Float64s, rate: float, slopes: Float32s
) -> None:
    """weight −= rate · slope / √Σ slope². Where the model is already right, as it mostly is, there is nothing to do."""
    (dense, offsets, labels, values), dense_squares, value_squares = learner[:3]
    width, stride, sizes = dense.shape[1], spread(np.float32(-rate)), active.sizes
    for cell in range(length * width):
        slopes[cell] = gradient[cell]
        gradient[cell] = abs(gradient[cell])
    for position in range(length):
        if maximum(gradient, position * width, (position + 1) * width) <= _NEGLIGIBLE_GRADIENT:
            sizes[position, 0] = sizes[position, 1] = 0
        for index in range(sizes[position, 0] if width <= LANES else 0):
            prefetch(dense_squares, active.dense[position, index])
            prefetch(dense_squares, active.dense[position, index] + 1)
        for index in range(sizes[position, 1]):
            prefetch(value_squares, offsets[active.sparse[position, index]])
    for position in range(length):
        for first in range(0, width if sizes[position, 0] else 0, LANES):
            cell, count = position * width + first, min(LANES, width - first)
            if maximum(gradient, cell, cell + count) > _NEGLIGIBLE_GRADIENT:
                slope = load(slopes, cell, count)
                for index in range(sizes[position, 0]):
                    at = active.dense[position, index] * width + first
                    squares = load(dense_squares, at, count) + slope * slope
                    store(dense_squares, at, count, squares)
                    store(dense, at, count, load(dense, at, count) + stride * slope / root(squares))
        for index in range(sizes[position, 1]):
            row = active.sparse[position, index]
            for entry in range(unsigned(offsets[row]), unsigned(offsets[row + 1])):
                own = slopes[unsigned(position * width + labels[entry])]
                value_squares[entry] += own * own
                values[entry] -= rate * own / math.sqrt(value_squares[entry])


@lean_kernel
def _step_edges(edges: Float64s, squares: Float64s, gradient: Float64s, rate: float, weights: Float64s) -> None:
    for edge in range(len(edges)):
        if abs(gradient[edge]) > _NEGLIGIBLE_GRADIENT:
            squares[edge] += gradient[edge] ** 2
            edges[edge] -= rate * gradient[edge] / math.sqrt(squares[edge])
            weights[edge], gradient[edge] = math.exp(edges[edge]), 0.0


@lean_kernel
def _drop_out(
    features: Int32Matrix, thresholds: Bytes, start: int, end: int, common: int, random: int, active: Active
) -> int:
    """Lists the features that each item keeps, and returns the next state of the random numbers."""
    for position in range(end - start):
        item, dense, sparse = unsigned(start + position), 0, 0
        for template in range(features.shape[1]):
            random = random * 6364136223846793005 + 1442695040888963407
            row, kept = features[item, template], (random >> 56) & 0xFF >= thresholds[item, template]
            active.dense[position, unsigned(dense)], active.sparse[position, unsigned(sparse)] = row, row - common
            dense, sparse = dense + (kept & (row < common)), sparse + (kept & (row >= common))
        active.sizes[position, 0], active.sizes[position, 1] = dense, sparse
    return random


@kernel
def _descend(
    learner: _Learner,
    features: Int32Matrix,
    thresholds: Bytes,
    gold: Int32s,
    head_starts: Float32Matrix,
    parts: Int64Matrix,
    rates: Float64s,
    random: int,
    schedule: Schedule,
    active: Active,
    trellis: Trellis,
    room: Room,
    gradient: Counts,
) -> None:
    dense, longest = learner.rows.dense, len(trellis.choices)
    dropout, margin = schedule.dropout, schedule.margin
    labels, unstepped = dense.shape[1], 0
    beam = _BEAM if labels > LANES and schedule.learns_edges else 0.0
    scores, slopes = np.empty((longest, labels), np.float32), np.empty(longest * labels, np.float32)
    for part in range(len(parts)):
        start, end, following = parts[part, 0], parts[part, 1], min(part + 1, len(parts) - 1)
        random = _drop_out(features, thresholds, start, end, len(dense), random, active)
        for item in range(parts[following, 0], parts[following, 1]):
            prefetch(features, item)
            prefetch(thresholds, item)
        for position in range(end - start):
            for label in range(labels):
                scores[position, label] = head_starts[start + position, label] if len(head_starts) else 0
            scores[position, gold[start + position]] -= margin
        add_rows(learner.rows, active, end - start, 1 / (1 - dropout), scores, 0)
        if loss_gradient(scores, gold[start:end], beam, trellis, room, gradient):
            _step_features(learner, active, end - start, gradient.choices, rates[part], slopes)
        unstepped += end - start
        if schedule.learns_edges and unstepped >= labels:  # so that a token pays for one row of the edges
            _step_edges(learner.edges, learner.edge_squares, gradient.edges, rates[part], trellis.edges)
            unstepped = 0
