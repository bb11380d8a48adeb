"""The graph of all the ways to label a batch of sequences, for a model of first or second order.

Each position is a layer of `groups × choices` nodes. Node `source` of the layer before has an edge to every choice
of group `source % groups`. In a first-order model there is one group, and a node is a label. In a second-order model
the groups are the previous position's choices, so a node is a pair of labels. A sequence sets out from a single node.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Float64s, Int32s, Int64s, offsets_of
from wordprior.core.errors import InputError
from wordprior.core.kernels import lean_kernel
from wordprior.core.parallel import blocks

MAX_NODES = 130_000_000
"""In one sequence whose layers are all kept: about a gigabyte."""
_EDGES_WORTH_A_THREAD = 5_000_000

# An index that cannot be negative needs no wrapping around, which would keep its loop from being vectorized.
unsigned = np.uint64


class Trellis(NamedTuple):
    """Weights are logarithms for Viterbi, and plain numbers for forward-backward. Layers may share them."""

    sequences: Int64s
    """Offsets of positions."""
    groups: Int32s
    choices: Int32s
    nodes: Float64s
    node_at: Int64s
    """A choice weighs `nodes[node_at[position] + choice]`."""
    edges: Float64s
    edge_at: Int64s
    """An edge weighs `edges[edge_at[position] + source * choices[position] + choice]`."""

    def exponentiated(self) -> "Trellis":
        return self._replace(nodes=np.exp(self.nodes), edges=np.exp(self.edges))

    def shares(self) -> list[tuple[int, int]]:
        """A range of sequences for each thread that there is enough work for."""
        edges_per_layer = int(self.choices[0]) ** 2 + 100 if len(self.choices) else 1
        return blocks(self.sequences, _EDGES_WORTH_A_THREAD // edges_per_layer + 1)


def chain(sequences: Int64s, nodes: Float64s, rows: Int32s | Int64s, edges: Float64s) -> Trellis:
    """A first-order trellis. Position t has `nodes[rows[t]]`; `edges` is the start row, then the transitions."""
    positions, labels = len(rows), nodes.shape[1]
    edge_at = np.full(positions + 1, labels, np.int64)
    edge_at[sequences] = 0
    groups, choices = np.ones(positions, np.int32), np.full(positions, labels, np.int32)
    return Trellis(sequences, groups, choices, nodes.ravel(), rows * np.int64(labels), edges.ravel(), edge_at[:-1])


@lean_kernel
def _extent(sequences: Int64s, groups: Int32s, choices: Int32s) -> tuple[int, int, int]:
    longest, widest, largest = 0, 1, 0
    for sequence in range(len(sequences) - 1):
        size = 0
        for position in range(sequences[sequence], sequences[sequence + 1]):
            width = np.int64(groups[position]) * choices[position]
            size, widest = size + width, max(widest, width)
        longest, largest = max(longest, sequences[sequence + 1] - sequences[sequence]), max(largest, size)
    return longest, widest, largest


class Extent(NamedTuple):
    """What a pass needs room for: the most positions in a sequence, and nodes in a layer and in a sequence."""

    positions: int
    width: int
    nodes: int

    def room_for_all_layers(self) -> Float64s:
        require_room(self.nodes)
        return np.empty(self.nodes + 1)


def extent_of(trellis: Trellis, first: int, last: int) -> Extent:
    return Extent(*_extent(trellis.sequences[first : last + 1], trellis.groups, trellis.choices))


def require_room(nodes: int) -> None:
    if nodes > MAX_NODES:
        raise InputError(
            f"A sequence is too long for this model: its length times the states at each position is {nodes:,}, "
            f"and the limit is {MAX_NODES:,}. Cut it into shorter ones."
        )


def pieces(sequences: Int64s, size: int) -> list[tuple[int, int]]:
    """Cuts sequences into (first, last) ranges of about `size` positions, whatever the number of threads."""
    cuts = np.searchsorted(sequences, np.arange(size, sequences[-1], size)).tolist()
    return list(pairwise(sorted({0, *cuts, len(sequences) - 1}))) or [(0, 0)]


def choice_offsets(trellis: Trellis) -> Int64s:
    """Where each position begins in an array that has a number for every choice."""
    return offsets_of(trellis.choices)
