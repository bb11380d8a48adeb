"""The paths that a lattice's search keeps at each node."""

from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Float64s, Int64s, offsets_of
from wordprior.core.kernels import lean_inlined, lean_kernel

NO_ARC = -1


class Beams(NamedTuple):
    """Node n has paths `firsts[n]` up to `firsts[n] + counts[n]`, best first, and room up to `firsts[n + 1]`."""

    firsts: Int64s
    counts: Int64s
    totals: Float64s
    logprobs: Float64s
    wordings: Int64s
    """A hash of a path's words."""
    arcs: Int64s
    previous: Int64s
    """Its last arc, and the path before that."""

    def paths_at(self, nodes: Int64s) -> Int64s:
        return runs(self.firsts[nodes], self.counts[nodes])

    def arcs_of(self, path: int) -> list[int]:
        arcs = []
        while (arc := self.arcs.item(path)) != NO_ARC:
            arcs.append(arc)
            path = self.previous.item(path)
        return arcs[::-1]


class Steps(NamedTuple):
    """Paths, each with an arc that extends it."""

    paths: Int64s
    arcs: Int64s
    totals: Float64s
    logprobs: Float64s
    futures: Int64s


class Labels(NamedTuple):
    """Arc a enters `targets[a]` and says `words[offsets[a]:offsets[a + 1]]`."""

    targets: Int64s
    words: Int64s
    offsets: Int64s


def empty_beams(widths: Int64s) -> Beams:
    firsts = offsets_of(widths)
    totals, logprobs = np.zeros((2, firsts[-1]))
    wordings, arcs, previous = np.zeros((3, firsts[-1]), np.int64)
    return Beams(firsts, np.zeros(len(widths), np.int64), totals, logprobs, wordings, arcs, previous)


def runs(starts: Int64s, lengths: Int64s) -> Int64s:
    """The ranges with these starts and lengths, one after another."""
    shifts: Int64s = (starts + lengths - lengths.cumsum()).repeat(lengths)
    return shifts + np.arange(len(shifts))


def keep_best(beams: Beams, labels: Labels, steps: Steps, k: int) -> Int64s:
    """Fills the beams that the steps enter: each wording once, and k paths with the same future. Returns the paths."""
    order, slots = (-steps.totals).argsort(kind="stable"), 4 << len(steps.paths).bit_length()
    keys, tallies = np.zeros((2, slots), np.int64)
    return order[: _keep_best(beams, labels, steps, k, order, keys, tallies)]


@lean_inlined
def _mixed(digest: int, value: int) -> int:
    """A hash of a sequence, from that of all but its last value."""
    digest = (digest * 0x100000001B3 + value + 1) * 0x2545F4914F6CDD1D
    return digest ^ ((digest >> 32) & 0xFFFFFFFF)


@lean_inlined
def _slot(keys: Int64s, tallies: Int64s, key: int) -> int:
    slot = key & (len(keys) - 1)
    while tallies[slot] and keys[slot] != key:
        slot = (slot + 1) & (len(keys) - 1)
    keys[slot] = key
    return slot


@lean_kernel
def _keep_best(beams: Beams, labels: Labels, steps: Steps, k: int, order: Int64s, keys: Int64s, tallies: Int64s) -> int:
    """Writes the new paths over `order`. `keys` and `tallies` are a hash table of nodes' futures and wordings."""
    kept = 0
    for place in range(len(order)):
        step = order[place]
        arc, previous = steps.arcs[step], steps.paths[step]
        node = labels.targets[arc]
        path = beams.firsts[node] + beams.counts[node]
        if path == beams.firsts[node + 1] or not steps.totals[step] > -np.inf:
            continue
        future = _mixed(_mixed(0, 2 * node), steps.futures[step])
        if tallies[_slot(keys, tallies, future)] == k:
            continue
        wording = beams.wordings[previous]
        for position in range(labels.offsets[arc], labels.offsets[arc + 1]):
            wording = _mixed(wording, labels.words[position])
        said = _slot(keys, tallies, _mixed(_mixed(0, 2 * node + 1), wording))
        if tallies[said]:
            continue
        tallies[said] = 1
        tallies[_slot(keys, tallies, future)] += 1
        beams.totals[path], beams.logprobs[path] = steps.totals[step], beams.logprobs[previous] + steps.logprobs[step]
        beams.wordings[path], beams.arcs[path], beams.previous[path] = wording, arc, previous
        beams.counts[node] += 1
        order[kept] = path
        kept += 1
    return kept
