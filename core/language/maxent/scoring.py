"""P(word) is the product of the choices on its path, for one word at each position or for every word at one."""

import numpy as np

from wordprior.core.arrays import Bools, Float64s, Int32s
from wordprior.core.kernels import lean_kernel
from wordprior.core.language.maxent.casts import wide
from wordprior.core.language.maxent.history import NOWHERE, History, history_of
from wordprior.core.language.maxent.network import Network, Workspace, choose, read_context, workspace_for
from wordprior.core.language.maxent.passages import Passage
from wordprior.core.language.maxent.topics import INFERRED, MEMORY
from wordprior.core.language.maxent.tree import DEPTH
from wordprior.core.language.stream import BEGIN


def token_probabilities(network: Network, passage: Passage, topic: int = INFERRED) -> Float64s:
    probabilities = np.ones(passage.size)
    _score_tokens(network, history_of(passage, network.tree), topic, workspace_for(network), probabilities)
    return probabilities


def next_probabilities(network: Network, passage: Passage, topic: int, words: Int32s | None = None) -> Float64s:
    """The probability that the passage's last token is each of the words; by default, each of the vocabulary."""
    tree = network.tree
    wanted = np.full(tree.shallow, words is None)
    if words is not None:
        wanted[0] = wanted[tree.paths[words, :2]] = True
    shares, latest = np.zeros(tree.nodes), np.full(tree.shallow, NOWHERE, np.int32)
    _score_nodes(network, history_of(passage, tree), topic, workspace_for(network), wanted, latest, shares)
    shares[tree.paths[BEGIN].max()] = 0
    paths = tree.paths if words is None else tree.paths[words]
    probabilities: Float64s = shares.take(np.maximum(paths[:, 1], paths[:, 2]))
    return probabilities


@lean_kernel
def _score_tokens(network: Network, history: History, topic: int, space: Workspace, probabilities: Float64s) -> None:
    """Scores as many of the last tokens as there are probabilities, which start at 1."""
    tree, start = network.tree, len(history.words) - len(probabilities)
    for position in range(start, len(history.words)):
        read_context(network, history, position, MEMORY * (position == start), topic, space)
        parent, latest = wide(0), wide(history.same_class[position])
        for depth in range(DEPTH):
            node, first = tree.paths[history.words[position], depth], tree.children[parent]
            if tree.children[parent + 1] - first > 1:
                choose(network, history, position, parent, depth, latest, space)
                probabilities[position - start] *= space.probabilities[node - first]
            parent = wide(node)


@lean_kernel
def _score_nodes(
    network: Network, history: History, topic: int, space: Workspace, wanted: Bools, latest: Int32s, shares: Float64s
) -> None:
    """At the last position, the probability of each child of a wanted node."""
    children, position = network.tree.children, len(history.words) - 1
    read_context(network, history, position, wide(MEMORY), topic, space)
    for earlier in range(position):
        latest[history.classes[earlier]] = earlier
    for group in range(1, children[1]):
        for node in range(children[group], children[group + 1]):
            latest[node] = latest[group]
    shares[0] = 1
    for parent in range(len(wanted)):
        first, width = children[parent], (children[parent + 1] - children[parent]) * wanted[parent]
        space.probabilities[0] = 1
        if width > 1:
            depth = 0 if parent == 0 else 1 if parent < children[1] else 2
            choose(network, history, position, parent, depth, wide(latest[parent]), space)
        for child in range(width):
            shares[first + child] = shares[parent] * space.probabilities[child]
