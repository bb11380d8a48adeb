"""Moves of a Markov chain over the seatings of a Pitman-Yor mixture, whatever its clusters are made of."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from wordprior.core.arrays import Float64s, Int32s, Int64s
from wordprior.core.kernels import fast_kernel, lean_inlined
from wordprior.core.nonparametric.gaussian import PointTables, move_point, score_point
from wordprior.core.nonparametric.multinomial import WordTables, move_words, score_words

Tables = WordTables | PointTables
_UNDECIDED = -1
_NEGLIGIBLE = -30.0


class Process(NamedTuple):
    concentration: float
    discount: float
    most: int
    """Seatings with more clusters than this have no prior probability."""


def _by_family(of_words: Callable[..., None], of_points: Callable[..., None]) -> Callable[..., None]:
    """A function for kernels that is one or the other, by the type of its first argument, at no cost when run."""

    def either(tables: Tables, *arguments: Any) -> None:
        (of_words if isinstance(tables, WordTables) else of_points)(tables, *arguments)

    def choose(tables: Any, *arguments: Any) -> Any:
        chosen = of_words if tables.instance_class is WordTables else of_points

        def call(tables: Any, *arguments: Any) -> None:
            chosen(tables, *arguments)

        return call

    overload(either)(choose)
    return either


_move = _by_family(move_words, move_point)
_score = _by_family(score_words, score_point)


@fast_kernel
def fill(tables: Tables, seating: Int32s) -> None:
    for item in range(len(seating)):
        _move(tables, item, np.int64(seating[item]), np.int64(1))


@lean_inlined
def _choose(scores: Float64s, weights: Float64s, count: int, uniform: float) -> int:
    """Draws in proportion to weight·exp(score). A negative `uniform` takes the likeliest."""
    highest, total, best = -np.inf, 0.0, 0
    for option in range(count):
        if weights[option] > 0:
            highest = max(highest, scores[option])
    for option in range(count):
        gap = scores[option] - highest
        weights[option] *= math.exp(min(gap, 0.0)) if gap > _NEGLIGIBLE else 0.0
        total += weights[option]
        best = option if weights[option] > weights[best] else best
    if uniform >= 0:
        draw = uniform * total
        for option in range(count):
            draw -= weights[option]
            if draw < 0:
                return option
    return best


@fast_kernel
def sweep(tables: Tables, process: Process, seating: Int32s, order: Int64s, uniforms: Float64s) -> None:
    """Reseats each item: in a cluster with weight (n − d)·P(item | its members), or alone with (α + d·K)·P(item)."""
    concentration, discount, most = process
    sizes, scores, weights = np.zeros(most, np.int64), np.empty(most), np.empty(most)
    used = 0
    for cluster in seating:
        sizes[cluster] += 1
        used = max(used, cluster + 1)
    for step in range(len(order)):
        item = order[step]
        sizes[seating[item]] -= 1
        _move(tables, item, np.int64(seating[item]), np.int64(-1))
        count, occupied, vacant = min(used + 1, most), 0, -1
        for cluster in range(count - 1, -1, -1):
            weights[cluster] = max(sizes[cluster] - discount, 0.0)
            occupied += sizes[cluster] > 0
            vacant = vacant if sizes[cluster] else cluster
        if vacant >= 0:
            weights[vacant] = concentration + discount * occupied
        _score(tables, item, count, scores)
        chosen = _choose(scores, weights, count, uniforms[step])
        seating[item], used = chosen, max(used, chosen + 1)
        sizes[chosen] += 1
        _move(tables, item, chosen, np.int64(1))


@fast_kernel
def split_odds(tables: Tables, discount: float, members: Int64s, sides: Int32s, uniforms: Float64s) -> float:
    """log P(split) / (P(merged)·q(split)), less the weight of opening the second cluster (Dahl 2003).

    The proposal q starts a side with each of the first two members and seats the others in turn. An undecided side is
    drawn, and any other is followed. `tables` has three empty clusters, the sides and their union, and is left so.
    """
    scores, sizes, odds, union = np.empty(3), np.zeros(2), 0.0, np.int64(2)
    for step in range(len(members)):
        _score(tables, members[step], np.int64(3), scores)
        if step < 2:
            sides[step], either = step, scores[step]
        else:
            first, second = scores[0] + math.log(sizes[0] - discount), scores[1] + math.log(sizes[1] - discount)
            either = max(first, second) + math.log1p(math.exp(-abs(first - second)))
            if sides[step] == _UNDECIDED:
                sides[step] = uniforms[step] < math.exp(second - either)
        odds += either - scores[union] - (math.log(step - discount) if step else 0.0)
        sizes[sides[step]] += 1
        _move(tables, members[step], np.int64(sides[step]), np.int64(1))
        _move(tables, members[step], union, np.int64(1))
    for step in range(len(members)):
        _move(tables, members[step], np.int64(sides[step]), np.int64(-1))
        _move(tables, members[step], union, np.int64(-1))
    return odds


def split_or_merge(scratch: Tables, process: Process, seating: Int32s, random: np.random.Generator) -> int:
    """Picks two items, and proposes to part their cluster or to join their two. Returns how many items it weighed.

    Reseating one item at a time can take for ever to do either. Clusters are numbered without gaps, before and after.
    """
    anchors = random.choice(len(seating), 2, replace=False)
    first, second = seating[anchors]
    clusters, splitting = int(seating.max()) + 1, first == second
    if splitting and clusters == process.most:
        return 0
    involved = (seating == first) | (seating == second)
    involved[anchors] = False
    members = np.concatenate((anchors, random.permutation(np.flatnonzero(involved))))
    sides = np.full(len(members), _UNDECIDED, np.int32) if splitting else (seating[members] == second).astype(np.int32)
    odds = split_odds(scratch, process.discount, members, sides, random.random(len(members)))
    odds += math.log(process.concentration + process.discount * (clusters if splitting else clusters - 1))
    if (odds if splitting else -odds) > -random.exponential():
        seating[members[sides == 1]] = clusters if splitting else first
        if not splitting:
            seating[seating > second] -= 1
    return len(members)
