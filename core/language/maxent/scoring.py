"""P(word) is the product of the choices on its path, for the word at each position of a text."""

import numpy as np

from wordprior.core.arrays import Float64s
from wordprior.core.kernels import lean_kernel
from wordprior.core.language.maxent.casts import wide
from wordprior.core.language.maxent.history import History, history_of
from wordprior.core.language.maxent.network import Network, Workspace, choose, read_context, workspace_for
from wordprior.core.language.maxent.passages import Passage
from wordprior.core.language.maxent.topics import INFERRED, MEMORY
from wordprior.core.language.maxent.tree import DEPTH


def token_probabilities(network: Network, passage: Passage, topic: int = INFERRED) -> Float64s:
    probabilities = np.ones(passage.size)
    _score_tokens(network, history_of(passage, network.tree), topic, workspace_for(network), probabilities)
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
