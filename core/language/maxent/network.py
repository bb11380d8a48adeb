"""The features and their weights, and the softmax over a node's children that they give."""

from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Float32Matrix, Float32s, Int32Matrix, Int32s, Int64s, require, require_ids
from wordprior.core.bundle import stored
from wordprior.core.kernels import lean_inlined, lean_kernel, prefetch
from wordprior.core.language.maxent.casts import narrow, unsigned, wide
from wordprior.core.language.maxent.contexts import (
    TEMPLATE_COUNT,
    TEMPLATES,
    Contexts,
    context_key,
    find_row,
    home_slot,
    row_key,
)
from wordprior.core.language.maxent.history import History, word_before
from wordprior.core.language.maxent.recency import RECENCY_KINDS, RECENCY_WEIGHTS, TALLY_COLUMNS, recent_children
from wordprior.core.language.maxent.topics import INFERRED, Topics, follow_topic, weigh_topics
from wordprior.core.language.maxent.tree import DEPTH, MOST_CHILDREN, Tree

# A set of features is a number with a bit for each of these.
FEATURES = (*TEMPLATES, "embedding", "topic", "recency")
EMBEDDING, TOPIC, RECENCY = (1 << FEATURES.index(name) for name in ("embedding", "topic", "recency"))
EVERY_FEATURE = (1 << len(FEATURES)) - 1

WIDTH = 128
"""The length of an embedding. As a constant, it lets the compiler unroll every loop over one."""
# The context's embedding sums a row for each of the last words and classes. Distant words share a table.
WORD_TABLES = np.array([0, 1, 2, 3, 3, 3, 3, 3])
_TABLES = int(WORD_TABLES.max()) + 1
CLASS_LAGS = 5
INPUTS = len(WORD_TABLES) + CLASS_LAGS


@stored("maxent-weights")
class Weights(NamedTuple):
    biases: Float32s
    contexts: Float32s
    recency: Float32s
    topics: Float32Matrix
    """A row for each topic, and a column for each shallow node."""
    inputs: Float32Matrix
    outputs: Float32Matrix
    """A row for each shallow node."""


@stored("maxent-network")
class Network(NamedTuple):
    tree: Tree
    contexts: Contexts
    topics: Topics
    ranks: Int32s
    """Each word's row in a table of input embeddings. Rare words share row 0."""
    weights: Weights
    features: int

    def check(self) -> None:
        words = len(self.tree.paths)
        require(len(self.ranks) == len(self.topics.rows) == words > 2, "the number of words")
        require_ids(self.ranks, words + 1, "embedding rows")
        require(0 <= self.features <= EVERY_FEATURE, "the set of features")
        shapes = weight_shapes(self.tree, self.contexts, self.topics, self.ranks)
        for weights, shape in zip(self.weights, shapes, strict=True):
            require(weights.shape == shape, "the shape of the weights")
            require(weights.size == 0 or -1e3 < weights.min() <= weights.max() < 1e3, "the weights are out of range")


def weight_shapes(tree: Tree, contexts: Contexts, topics: Topics, ranks: Int32s) -> list[tuple[int, ...]]:
    inputs = (int(ranks.max()) + 1) * _TABLES + CLASS_LAGS * tree.classes
    vectors = [(topics.size, tree.shallow), (inputs, WIDTH), (tree.shallow, WIDTH)]
    return [(tree.nodes,), contexts.choices.shape, (RECENCY_WEIGHTS,), *vectors]


class Workspace(NamedTuple):
    """What one thread knows of its position and of the choice at hand."""

    keys: Int64s
    input_rows: Int64s
    hidden: Float32s
    evidence: Float32s
    strengths: Float32s
    rows: Int64s
    tally: Int32Matrix
    seen: Int32Matrix
    probabilities: Float32s


def workspace_for(network: Network) -> Workspace:
    return Workspace(
        keys=np.zeros(TEMPLATE_COUNT, np.int64),
        input_rows=np.zeros(INPUTS, np.int64),
        hidden=np.zeros(WIDTH, np.float32),
        evidence=np.zeros(network.topics.size, np.float32),
        strengths=np.zeros(network.topics.size, np.float32),
        rows=np.zeros((TEMPLATE_COUNT, 2), np.int64),
        tally=np.zeros((MOST_CHILDREN, TALLY_COLUMNS), np.int32),
        seen=np.zeros((MOST_CHILDREN, RECENCY_KINDS + 1), np.int32),
        probabilities=np.zeros(MOST_CHILDREN, np.float32),
    )


@lean_kernel
def read_context(network: Network, history: History, position: int, memory: int, topic: int, space: Workspace) -> None:
    """Works out all that the choices at a position share."""
    tree, inputs, hidden = network.tree, network.weights.inputs, space.hidden
    for lag in range(len(WORD_TABLES)):
        word = word_before(history, position, lag + 1)
        space.input_rows[lag] = CLASS_LAGS * (tree.children[1] - 1) + network.ranks[word] * _TABLES + WORD_TABLES[lag]
        if lag < CLASS_LAGS:
            space.input_rows[len(WORD_TABLES) + lag] = (tree.paths[word, 0] - 1) * CLASS_LAGS + lag
    for template in range(TEMPLATE_COUNT):
        space.keys[template] = key = context_key(tree, history, position, template)
        for parent in (wide(0), wide(history.classes[position])):
            prefetch(network.contexts.slots, home_slot(network.contexts.slots, row_key(key, parent)))
    for axis in range(WIDTH):
        hidden[axis] = 0
    for row in space.input_rows:
        for axis in range(WIDTH):
            hidden[axis] += inputs[row, axis]
    for axis in range(WIDTH):
        hidden[axis] = max(hidden[axis], np.float32(0))
    if topic == INFERRED:
        follow_topic(network.topics, history, position, memory, space.evidence)
        weigh_topics(space.evidence, space.strengths)
    else:
        space.strengths[topic] = 1


@lean_kernel
def choose(
    network: Network, history: History, position: int, parent: int, depth: int, latest: int, space: Workspace
) -> int:
    """Leaves P(child | parent, context) ∝ exp Σ λ in the workspace. Returns how many children were recent."""
    weights, choices, logits = network.weights, network.contexts.choices, space.probabilities
    features = network.features
    first = narrow(network.tree.children[parent])
    width = narrow(network.tree.children[parent + 1] - first)
    for template in range(TEMPLATE_COUNT):
        start = end = 0
        if features >> template & 1:
            start, end = find_row(network.contexts.slots, row_key(space.keys[template], parent))
            prefetch(choices, start)
            prefetch(weights.contexts, start)
        space.rows[template, 0], space.rows[template, 1] = start, end
    for child in range(width):
        logits[child] = weights.biases[first + child]
    if depth < DEPTH - 1 and features & EMBEDDING:
        for child in range(width):
            product = np.float32(0)
            for axis in range(WIDTH):
                product += weights.outputs[first + child, axis] * space.hidden[axis]
            logits[child] += product
    if depth < DEPTH - 1 and features & TOPIC:
        for topic in range(len(space.strengths)):
            strength = space.strengths[topic]
            if strength:
                for child in range(width):
                    logits[child] += strength * weights.topics[topic, first + child]
    for template in range(TEMPLATE_COUNT):
        for feature in range(unsigned(space.rows[template, 0]), unsigned(space.rows[template, 1])):
            logits[choices[feature]] += weights.contexts[feature]
    recent = 0
    if features & RECENCY:
        recent = recent_children(network.tree, history, position, parent, depth, latest, space.tally, space.seen)
        for index in range(recent):
            for kind in range(RECENCY_KINDS):
                logits[narrow(space.seen[index, 0])] += weights.recency[narrow(space.seen[index, kind + 1])]
    softmax(logits, wide(width))
    return recent


@lean_inlined
def softmax(values: Float32s, size: int) -> None:
    """Turns the first values into probabilities, none of them zero."""
    most, total = values[0], np.float32(0)
    for index in range(size):
        most = max(most, values[index])
    for index in range(size):
        # exp(x) = exp(x / 256)²⁵⁶, from its series: unlike a call of exp, this vectorizes.
        x = np.float64(max(values[index] - most, np.float32(-50))) * (1 / 256)
        power = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720))))))
        for _ in range(8):
            power *= power
        values[index] = power
        total += np.float32(power)
    for index in range(size):
        values[index] /= total
