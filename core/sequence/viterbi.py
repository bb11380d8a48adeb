"""The best paths through a trellis of logarithms."""

from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Float64Matrix, Float64s, Int32Matrix, Int32s, Int64s
from wordprior.core.kernels import inlined, kernel, lean_kernel
from wordprior.core.parallel import in_parallel
from wordprior.core.sequence.lanes import LANES, larger, load, maximum, spread, store
from wordprior.core.sequence.trellis import Trellis, extent_of, unsigned

_WORTH_PRUNING = 100
"""In a narrower layer, a mispredicted branch costs more than the edges it skips."""


class Paths(NamedTuple):
    choices: Int32Matrix
    """By rank and position."""
    scores: Float64Matrix
    """By sequence and rank; −∞ where the sequence has no more paths."""


def best_paths(trellis: Trellis, k: int = 1, margin: float = np.inf) -> Paths:
    """The k best paths of each sequence. A node that trails its layer's best by over `margin` may be ignored."""
    paths = Paths(np.zeros((k, len(trellis.choices)), np.int32), np.full((len(trellis.sequences) - 1, k), -np.inf))

    def decode(share: tuple[int, int]) -> None:
        extent = extent_of(trellis, *share)
        best, layers = extent.room_for_all_layers(), np.empty(extent.positions + 2, np.int64)
        _decode(trellis, *share, margin, best, layers, *paths)

    in_parallel(decode, trellis.shares())
    return paths


def exact_margin(transitions: Float64Matrix) -> float:
    """The most that one edge can gain on another into the same node. No node further behind can catch up."""
    return float(np.ptp(transitions, axis=0).max()) + 1e-6 if np.isfinite(transitions).all() else np.inf


@lean_kernel
def _fill(trellis: Trellis, start: int, end: int, margin: float, best: Float64s, layers: Int64s) -> None:
    """best(node) = node weight + max over sources of best(source) + edge weight. Layer 0 is the origin."""
    nodes, edges = trellis.nodes, trellis.edges
    best[0], layers[0], layers[1] = 0.0, 0, 1
    for position in range(start, end):
        groups, choices = trellis.groups[position], trellis.choices[position]
        before, here = layers[position - start], layers[position - start + 1]
        layers[position - start + 2] = here + groups * choices
        edge_at, node_at, floor = trellis.edge_at[position], trellis.node_at[position], -np.inf
        if here - before > _WORTH_PRUNING:
            floor = maximum(best, before, here) - margin
        for group in range(groups):
            for choice in range(0, choices, LANES):
                highest, source, count = spread(-np.inf), group, choices - choice
                while source < here - before:
                    score = best[unsigned(before + source)]
                    if score >= floor:
                        weights = load(edges, edge_at + source * choices + choice, count)
                        highest = larger(spread(score) + weights, highest)
                    source += groups
                store(best, here + group * choices + choice, count, highest + load(nodes, node_at + choice, count))


@inlined
def _enqueue(scores: Float64s, detours: Int64s, rank: int, score: float, position: int, node: int) -> None:
    """Files a detour from path `rank` among the paths still to be traced, which stay sorted."""
    slot = len(scores) - 1
    while slot > rank + 1 and scores[slot - 1] < score:
        scores[slot] = scores[slot - 1]
        for column in range(3):
            detours[slot, column] = detours[slot - 1, column]
        slot -= 1
    scores[slot] = score
    detours[slot, 0], detours[slot, 1], detours[slot, 2] = rank, position, node


@kernel
def _trace(
    trellis: Trellis,
    start: int,
    end: int,
    best: Float64s,
    layers: Int64s,
    scores: Float64s,
    detours: Int64s,
    paths: Int32s,
) -> None:
    """Walks back from the end. Each later path follows a better one, takes one detour, and then the best way back."""
    edges, k = trellis.edges, len(scores)
    last_layer = layers[end - start]
    for node in range(layers[end - start + 1] - last_layer):
        if best[last_layer + node] > scores[k - 1]:
            _enqueue(scores, detours, -1, best[last_layer + node], end - 1, node)
    for rank in range(k):
        if not scores[rank] > -np.inf or start == end:
            break
        parent, turn, node = detours[rank, 0], detours[rank, 1], detours[rank, 2]
        for position in range(turn + 1, end):
            paths[rank, position] = paths[parent, position]
        for position in range(turn, start - 1, -1):
            groups, choices = trellis.groups[position], trellis.choices[position]
            group = node // choices if groups > 1 else 0
            paths[rank, position] = node - group * choices
            before, here = layers[position - start], layers[position - start + 1]
            column, reached = trellis.edge_at[position] + paths[rank, position], best[here + node]
            weight, node = trellis.nodes[trellis.node_at[position] + paths[rank, position]], group
            # The way back is the first source that accounts for the node's score, summed just as `_fill` did.
            while True:
                highest = best[unsigned(before + node)] + edges[unsigned(column + node * choices)]
                if highest + weight >= reached or node + groups >= here - before:
                    break
                node += groups
            for source in range(group, here - before if rank + 1 < k else 0, groups):
                score = scores[rank] - max(highest - (best[before + source] + edges[column + source * choices]), 0.0)
                if source != node and score > scores[k - 1]:
                    _enqueue(scores, detours, rank, score, position - 1, source)


@kernel
def _decode(
    trellis: Trellis,
    first: int,
    last: int,
    margin: float,
    best: Float64s,
    layers: Int64s,
    paths: Int32Matrix,
    scores: Float64Matrix,
) -> None:
    detours = np.empty((len(paths), 3), np.int64)
    for sequence in range(first, last):
        start, end = trellis.sequences[sequence], trellis.sequences[sequence + 1]
        _fill(trellis, start, end, margin, best, layers)
        _trace(trellis, start, end, best, layers, scores[sequence], detours, paths)
