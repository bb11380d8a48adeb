"""The choices that pick a word: its class, then the word. In a crowded class, a rare word's group comes between."""

import math
from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Float64s, Int32Matrix, Int32s, Int64s, offsets_of, require, require_ids
from wordprior.core.bundle import stored

DEPTH = 3
MOST_CHILDREN = 4096
BANDS = 20
_DIRECT = 160  # the words of a class that need no group


@stored("word-tree")
class Tree(NamedTuple):
    """Nodes are numbered level by level from the root, 0."""

    children: Int32s
    """The children of node n are `children[n]` up to `children[n + 1]`."""
    paths: Int32Matrix
    """Each word's node at each depth below the root, and 0 past its leaf. The first is its class."""
    bands: Int32s
    """How rare each node is: −log₂ of its share of the text, rounded down."""

    @property
    def nodes(self) -> int:
        return len(self.bands)

    @property
    def classes(self) -> int:
        return int(self.children[1]) - 1

    @property
    def shallow(self) -> int:
        """The number of nodes above the last level. Only they have embeddings and topic weights."""
        return int(self.children[self.classes + 1])

    def check(self) -> None:
        widths = np.diff(self.children)
        require(self.nodes > 1 and len(widths) == self.nodes and self.paths.shape[1] == DEPTH, "the tree's shape")
        require(self.children[0] == 1 and self.children[-1] == self.nodes and widths[0] > 0, "the tree's extent")
        require_ids(self.children, self.nodes + 1, "the tree's nodes")
        require_ids(widths, MOST_CHILDREN + 1, "the tree's widths")
        require_ids(self.bands, BANDS, "frequency bands")
        require_ids(self.paths, self.nodes, "the tree's paths")
        parents = np.zeros(len(self.paths), np.int32)
        for depth, nodes in enumerate(self.paths.T):
            below = (nodes >= self.children[parents]) & (nodes < self.children[parents + 1])
            ended = (depth == DEPTH - 1) & (nodes == 0) & (widths[parents] == 0)
            require((below | ended).all(), "the tree's paths are broken")
            parents = nodes


class Leaves(NamedTuple):
    nodes: Int32s
    """By word."""
    words: Int32s
    """By node; −1 for one that is no word."""


def leaves_of(tree: Tree) -> Leaves:
    nodes, words = np.maximum(tree.paths[:, 1], tree.paths[:, 2]), np.full(tree.nodes, -1, np.int32)
    words[nodes] = np.arange(len(nodes))
    return Leaves(nodes, words)


def tree_of(classes: Int32s, counts: Float64s) -> Tree:
    """Groups are runs in spelling order, so that a recent word also raises others that begin as it does."""
    class_count = int(classes.max()) + 1
    paths = np.zeros((len(classes), DEPTH), np.int32)
    paths[:, 0] = classes + 1
    ranked = np.lexsort((-counts, classes))
    widths, groups, next_node = [class_count], list[tuple[int, Int64s]](), class_count + 1
    for members in np.split(ranked, offsets_of(np.bincount(classes))[1:-1]):
        direct = members if len(members) <= 1.25 * _DIRECT else members[:_DIRECT]
        rare = np.sort(members[len(direct) :])
        runs = np.array_split(rare, math.ceil(len(rare) ** 0.5 * 0.7)) if len(rare) else []
        paths[direct, 1] = next_node + np.arange(len(direct))
        groups += enumerate(runs, next_node + len(direct))
        widths.append(len(direct) + len(runs))
        next_node += widths[-1]
    all_widths = np.zeros(next_node + sum(len(run) for _, run in groups), np.int64)
    all_widths[: len(widths)] = widths
    for node, run in groups:
        paths[run, 1], paths[run, 2], all_widths[node] = node, next_node + np.arange(len(run)), len(run)
        next_node += len(run)
    bands = np.clip(-np.log2(node_shares(paths, counts)), 0, BANDS - 1).astype(np.int32)
    return Tree((offsets_of(all_widths) + 1).astype(np.int32), paths, bands)


def node_shares(paths: Int32Matrix, counts: Float64s) -> Float64s:
    """The share of the text that lies under each node."""
    shares: Float64s = np.bincount(paths.ravel(), np.repeat(counts, DEPTH)) / counts.sum()
    shares[0] = 1
    return shares
