"""The next word's distribution, worked out only as far down the tree as a question needs.

No word is likelier than its class, so the likeliest words lie under a few nodes, and a draw passes through three.
"""

from typing import Protocol

import numpy as np

from wordprior.core.arrays import Bools, Float64s, Int32s, Int64s
from wordprior.core.kernels import lean_kernel
from wordprior.core.language.maxent.casts import wide
from wordprior.core.language.maxent.history import NOWHERE, History, history_of
from wordprior.core.language.maxent.network import Network, Workspace, choose, read_context, workspace_for
from wordprior.core.language.maxent.passages import Passage
from wordprior.core.language.maxent.topics import MEMORY
from wordprior.core.language.maxent.tree import Leaves
from wordprior.core.language.model import draw_by_weight
from wordprior.core.language.stream import BEGIN
from wordprior.core.top import top_k

_NARROW_RANGE = 4096  # more words than this are spread over every class
_LOWEST_FLOOR = 1e-7


class Outlook(Protocol):
    def probabilities(self, words: Int32s | None = None) -> Float64s:
        """Of each of the words; by default, of each of the vocabulary."""

    def candidates(self, floor: float, first: int, last: int) -> Int32s:
        """In ascending order, ids in [first, last), among which are all whose probability reaches the floor."""

    def draw(self, random: np.random.Generator) -> int: ...


def draw_from(outlook: Outlook, random: np.random.Generator) -> tuple[int, float]:
    """As `LanguageModel.draw`."""
    word = outlook.draw(random)
    return word, float(outlook.probabilities(np.array([word], np.int32))[0])


def top_of(outlook: Outlook, k: int, first: int, last: int) -> tuple[Int64s, Float64s]:
    """As `LanguageModel.top`. The floor sinks until k words reach it, and then no word below it can matter."""
    floor = 0.1 / k
    while True:
        words = outlook.candidates(floor, first, last)
        probabilities = outlook.probabilities(words)
        best = top_k(probabilities, k)
        kth = probabilities[best[-1]] if len(best) == k else 0
        if kth >= floor:
            best = best[probabilities[best] > 0]
            return words[best].astype(np.int64), np.log(probabilities[best])
        floor = max(0.999 * kth, floor / 5 if floor > _LOWEST_FLOOR else 0)


class TreeOutlook:
    """For a passage's last token. A node is opened when its children are given their shares of the probability."""

    def __init__(self, network: Network, leaves: Leaves, passage: Passage, topic: int) -> None:
        self._network, self._tree, self._leaves = network, network.tree, leaves
        self._history, self.space = history_of(passage, self._tree), workspace_for(network)
        self._shares, self._opened = np.zeros(self._tree.nodes), np.zeros(self._tree.shallow, np.bool_)
        self._latest = np.full(self._tree.classes + 1, NOWHERE, np.int32)
        self._shares[0] = 1
        _prepare(network, self._history, topic, self.space, self._latest)

    def probabilities(self, words: Int32s | None = None) -> Float64s:
        self._open(self._above(words), 0.0)
        return self._shares.take(self._leaves.nodes if words is None else self._leaves.nodes[words])

    def candidates(self, floor: float, first: int, last: int) -> Int32s:
        few = np.arange(first, last, dtype=np.int32) if last - first <= _NARROW_RANGE else None
        self._open(self._above(few), floor)
        words = self._leaves.words[np.flatnonzero(self._shares >= floor)]
        return np.sort(words[(words >= first) & (words < last)])

    def draw(self, random: np.random.Generator) -> int:
        node, children, wanted = 0, self._tree.children, np.zeros_like(self._opened)
        while children[node] < children[node + 1]:
            wanted[node] = True
            self._open(wanted, 0.0)
            node = children[node] + draw_by_weight(self._shares[children[node] : children[node + 1]], random)
        return int(self._leaves.words[node])

    def _above(self, words: Int32s | None) -> Bools:
        wanted = np.full(len(self._opened), words is None)
        if words is not None:
            wanted[0] = wanted[self._tree.paths[words, :2]] = True
        return wanted

    def _open(self, wanted: Bools, floor: float) -> None:
        parents = np.flatnonzero(wanted > self._opened)
        _open(self._network, self._history, self.space, self._latest, parents, floor, self._opened, self._shares)
        self._shares[self._leaves.nodes[BEGIN]] = 0


@lean_kernel
def _prepare(network: Network, history: History, topic: int, space: Workspace, latest: Int32s) -> None:
    """Reads the last position's context, and notes where each class last occurred."""
    position = len(history.words) - 1
    read_context(network, history, position, wide(MEMORY), topic, space)
    for earlier in range(position):
        latest[history.classes[earlier]] = earlier


@lean_kernel
def _open(
    network: Network,
    history: History,
    space: Workspace,
    latest: Int32s,
    parents: Int64s,
    floor: float,
    opened: Bools,
    shares: Float64s,
) -> None:
    """Opens those of the parents, which ascend, whose own share reaches the floor."""
    children, position, own_class = network.tree.children, len(history.words) - 1, 0
    for parent in parents:
        first, width = children[parent], children[parent + 1] - children[parent]
        if width == 0 or shares[parent] < floor:
            continue
        depth = 0 if parent == 0 else 1 if parent < children[1] else 2
        while depth == 2 and children[own_class + 1] <= parent:
            own_class += 1
        space.probabilities[0], opened[parent] = 1, True
        if width > 1:
            choose(network, history, position, parent, depth, wide(latest[own_class if depth == 2 else parent]), space)
        for child in range(width):
            shares[first + child] = shares[parent] * space.probabilities[child]
