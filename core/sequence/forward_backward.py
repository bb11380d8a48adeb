"""Sums over all the paths through a trellis of plain weights, with each layer rescaled to sum to 1."""

import math
from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Float64s, Int64s
from wordprior.core.kernels import lean_inlined, lean_kernel
from wordprior.core.parallel import in_parallel
from wordprior.core.sequence.lanes import LANES, load, maximum, spread, store, summed
from wordprior.core.sequence.log_space import sum_in_logs
from wordprior.core.sequence.trellis import Trellis, choice_offsets, extent_of, unsigned

_FAINT = 1e-120
"""A node reached with less than this may underflow, and yet be where the likeliest paths turn out to run."""
_WIDE = 3 * LANES
"""With more choices, it is quicker to pass over the sources once and keep the sums in memory."""
_NOTHING = np.empty(0)
_Index = int | np.int64


class Counts(NamedTuple):
    """Where the backward pass adds how often paths are expected to take each choice, and each edge."""

    choices: Float64s
    choice_at: Int64s
    edges: Float64s
    """Laid out as the trellis's edges, or empty if they are not wanted."""


class Room(NamedTuple):
    alphas: Float64s
    scales: Float64s
    """One for each position. If there are none, only the last two layers are kept."""
    betas: Float64s
    ahead: Float64s


@lean_inlined
def _add_row(alphas: Float64s, target: _Index, alpha: float, edges: Float64s, row: _Index, count: _Index) -> None:
    for choice in range(0, count, LANES):
        sums = load(alphas, target + choice, count - choice) + spread(alpha) * load(edges, row + choice, count - choice)
        store(alphas, target + choice, count - choice, sums)


@lean_kernel
def forward(trellis: Trellis, start: int, end: int, beam: float, room: Room) -> float:
    """α(node) = node weight · Σ α(source) · edge weight. Returns the log of the total, or NaN if it may underflow.

    Nodes with less than `beam` times the weight of their layer's heaviest are dropped.
    """
    nodes, edges, alphas, scales = trellis.nodes, trellis.edges, room.alphas, room.scales
    alphas[0], before, width, logprob = 1.0, 0, 1, 0.0
    for position in range(start, end):
        groups, choices = trellis.groups[position], unsigned(trellis.choices[position])
        here = before + width if len(scales) else len(alphas) // 2 - before
        edge_at, node_at = trellis.edge_at[position], unsigned(trellis.node_at[position])
        count = np.int64(choices)
        total, faint, alive = 0.0, 0, 0
        for group in range(groups):
            target = unsigned(here) + unsigned(group) * choices
            if count > _WIDE:
                for choice in range(choices):
                    alphas[target + choice] = 0.0
                for source in range(group, width, groups):
                    alpha = alphas[unsigned(before + source)]
                    if alpha > 0:
                        _add_row(alphas, here + group * count, alpha, edges, edge_at + source * count, count)
            else:
                for choice in range(0, count, LANES):
                    sums, source = spread(0.0), group
                    while source < width:
                        alpha = alphas[unsigned(before + source)]
                        if alpha > 0 or count <= LANES:
                            sums += spread(alpha) * load(edges, edge_at + source * count + choice, count - choice)
                        source += groups
                    store(alphas, here + group * count + choice, count - choice, sums)
            for choice in range(choices):
                reached, weight = alphas[target + choice], nodes[node_at + choice]
                faint += (reached > 0) & (reached < _FAINT) & (weight > 0)
                alive += (reached > 0) & (weight > 0)
                alphas[target + choice] = reached * weight
                total += reached * weight
        if faint or not total > _FAINT:
            return np.nan if alive else -np.inf
        before, width = here, groups * trellis.choices[position]
        if beam > 0:
            floor, total = beam * maximum(alphas, here, here + width), 0.0
            for node in range(unsigned(here), unsigned(here + width)):
                alphas[node] = alphas[node] if alphas[node] > floor else 0.0
                total += alphas[node]
        for node in range(unsigned(here), unsigned(here + width)):
            alphas[node] *= 1 / total
        if len(scales):
            scales[position - start] = 1 / total
        logprob += math.log(total)
    return logprob


@lean_kernel
def backward(trellis: Trellis, start: int, end: int, room: Room, counts: Counts) -> None:
    """β(source) = Σ edge weight · node weight · β(node), after `forward`. A node's posterior is α·β."""
    nodes, edges, choice_counts, edge_counts = trellis.nodes, trellis.edges, counts.choices, counts.edges
    alphas, scales, betas, ahead = room
    here = 1
    for position in range(start, end):
        here += trellis.groups[position] * trellis.choices[position]
    for node in range(len(betas)):
        betas[node] = 1.0
    for position in range(end - 1, start - 1, -1):
        groups, choices = trellis.groups[position], unsigned(trellis.choices[position])
        here -= groups * trellis.choices[position]
        width = trellis.groups[position - 1] * trellis.choices[position - 1] if position > start else 1
        edge_at, node_at = trellis.edge_at[position], unsigned(trellis.node_at[position])
        count = np.int64(choices)
        count_at, scale = unsigned(counts.choice_at[position]), scales[position - start]
        for group in range(groups):
            target = unsigned(group) * choices
            for choice in range(choices):
                beta = betas[target + choice]
                choice_counts[count_at + choice] += alphas[unsigned(here) + target + choice] * beta
                ahead[target + choice] = beta * nodes[node_at + choice] * scale
        group = 0
        for source in range(width):
            alpha, sums = alphas[unsigned(here - width + source)], spread(0.0)
            betas[source], row = 0.0, edge_at + source * count
            if alpha > 0:
                for choice in range(0, count, LANES):
                    at, rest = row + choice, count - choice
                    onward = load(edges, at, rest) * load(ahead, group * count + choice, rest)
                    sums += onward
                    if len(edge_counts):
                        store(edge_counts, at, rest, load(edge_counts, at, rest) + spread(alpha) * onward)
                betas[source] = summed(sums)
            group = group + 1 if group + 1 < groups else 0


@lean_kernel
def _sum_paths(trellis: Trellis, first: int, beam: float, room: Room, counts: Counts, logprobs: Float64s) -> None:
    for sequence in range(len(logprobs)):
        start, end = trellis.sequences[first + sequence], trellis.sequences[first + sequence + 1]
        logprobs[sequence] = forward(trellis, start, end, beam, room)
        if len(room.scales) and logprobs[sequence] > -np.inf:
            backward(trellis, start, end, room, counts)


def sum_paths(trellis: Trellis, first: int, last: int, counts: Counts | None = None) -> Float64s:
    """The log of the weight of all the paths of each of these sequences. Adds to the counts, if there are any."""
    extent, logprobs = extent_of(trellis, first, last), np.empty(last - first)
    if counts is None:
        room = Room(np.empty(2 * extent.width), _NOTHING, _NOTHING, _NOTHING)
        counts = Counts(_NOTHING, trellis.node_at, _NOTHING)
    else:
        room = Room(extent.room_for_all_layers(), np.empty(extent.positions), *np.empty((2, extent.width)))
    _sum_paths(trellis, first, 0.0, room, counts, logprobs)
    sum_in_logs(trellis, first, room.alphas, room.betas, room.ahead, *counts, logprobs)
    return logprobs


def log_totals(trellis: Trellis) -> Float64s:
    return np.concatenate(in_parallel(lambda share: sum_paths(trellis, *share), trellis.shares()))


def posteriors(trellis: Trellis) -> tuple[Float64s, Float64s]:
    """Each sequence's log total, and the probability of each choice at each position (0 if there is no path)."""
    offsets = choice_offsets(trellis)
    counts = Counts(np.zeros(offsets[-1]), offsets, _NOTHING)
    logprobs = in_parallel(lambda share: sum_paths(trellis, *share, counts), trellis.shares())
    return np.concatenate(logprobs), np.minimum(counts.choices, 1, out=counts.choices)
