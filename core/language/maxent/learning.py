"""One step of Adagrad for each token: every weight moves by rate · g / √(Σ g²)."""

from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Bools, Float32Matrix, Float32s, Int64s
from wordprior.core.kernels import lean_inlined, lean_kernel
from wordprior.core.language.maxent.casts import narrow, single, unsigned, wide
from wordprior.core.language.maxent.contexts import TEMPLATE_COUNT
from wordprior.core.language.maxent.history import History
from wordprior.core.language.maxent.network import (
    EMBEDDING,
    TOPIC,
    WIDTH,
    Network,
    Weights,
    Workspace,
    choose,
    read_context,
)
from wordprior.core.language.maxent.recency import RECENCY_KINDS
from wordprior.core.language.maxent.topics import INFERRED
from wordprior.core.language.maxent.tree import DEPTH

RUN = 16
"""Tokens are learnt in runs, taken in random order, so that the topic can be carried from one to the next."""
_TOPIC_MEMORY = 128
_SMALL_ERROR = single(0.003)


class Rates(NamedTuple):
    biases: float
    contexts: float
    recency: float
    topics: float
    inputs: float
    outputs: float
    templates: Float32s
    """A factor on `contexts` for each template."""


@lean_inlined
def _step(weights: Float32s, squares: Float32s, index: int, gradient: float, rate: float) -> None:
    squares[index] += gradient * gradient
    weights[index] += rate * gradient / np.sqrt(squares[index])


@lean_inlined
def _learn_choice(
    network: Network,
    squares: Weights,
    rates: Rates,
    parent: int,
    dense: int,
    recent: int,
    chance: float,
    space: Workspace,
    pull: Float32s,
) -> None:
    """Follows the errors, observed less expected, that stand in place of the probabilities."""
    weights, errors, choices = network.weights, space.probabilities, network.contexts.choices
    first = narrow(network.tree.children[parent])
    width = narrow(network.tree.children[parent + 1] - first)
    for child in range(width):
        _step(weights.biases, squares.biases, first + child, errors[child], rates.biases)
    for template in range(TEMPLATE_COUNT):
        rate = rates.contexts * rates.templates[template]
        for feature in range(unsigned(space.rows[template, 0]), unsigned(space.rows[template, 1])):
            _step(weights.contexts, squares.contexts, feature, errors[choices[feature]], rate)
    for index in range(recent):
        error = errors[narrow(space.seen[index, 0])]
        for kind in range(RECENCY_KINDS):
            _step(weights.recency, squares.recency, unsigned(space.seen[index, kind + 1]), error, rates.recency)
    if dense & TOPIC:
        for topic in range(len(space.strengths)):
            strength = space.strengths[topic]
            if strength:
                row, row_squares = weights.topics[topic], squares.topics[topic]
                for child in range(width):
                    _step(row, row_squares, first + child, strength * errors[child], rates.topics)
    if dense & EMBEDDING:
        # Small errors are pooled until they add up, and then all go to the child at hand. That saves most of the
        # updates and is right on average, whereas dropping them would make the embeddings grow without end.
        pool = -_SMALL_ERROR * chance
        for child in range(width):
            error, node = errors[child], first + child
            if -_SMALL_ERROR < error <= 0:
                pool += error
                error = -_SMALL_ERROR if pool < -_SMALL_ERROR else single(0)
                pool -= error
            if error:
                squares.outputs[node, 0] += error * error
                step = rates.outputs * error / np.sqrt(squares.outputs[node, 0])
                for axis in range(WIDTH):
                    pull[axis] += error * weights.outputs[node, axis]
                    weights.outputs[node, axis] += step * space.hidden[axis]


@lean_inlined
def _learn_inputs(inputs: Float32Matrix, squares: Float32Matrix, rate: float, space: Workspace, pull: Float32s) -> None:
    """An embedding has one sum of squares for all its axes. `pull` is the gradient at the hidden layer."""
    length = single(0)
    for axis in range(WIDTH):
        pull[axis] = pull[axis] if space.hidden[axis] > 0 else single(0)
        length += pull[axis] * pull[axis]
    for row in space.input_rows:
        squares[row, 0] += length
        step = rate / np.sqrt(squares[row, 0])
        for axis in range(WIDTH):
            inputs[row, axis] += step * pull[axis]
    for axis in range(WIDTH):
        pull[axis] = 0


@lean_kernel
def learn(
    network: Network,
    squares: Weights,
    rates: Rates,
    history: History,
    taught: Bools,
    starts: Int64s,
    dropout: Float32Matrix,
    space: Workspace,
    pull: Float32s,
) -> None:
    """Learns from the run at each start. A row of `dropout` has a factor for each axis of the context's embedding."""
    tree, features, draw = network.tree, network.features, starts[0]
    for start in starts:
        for position in range(start, min(start + RUN, len(history.words))):
            read_context(network, history, position, _TOPIC_MEMORY * (position == start), wide(INFERRED), space)
            if not taught[position]:
                continue
            draw += 1
            mask = dropout[draw % len(dropout)]
            for axis in range(WIDTH):
                space.hidden[axis] *= mask[axis]
            chance = single(draw * 0.618034 % 1)  # the golden ratio spreads these evenly over [0, 1)
            parent, latest = wide(0), wide(history.same_class[position])
            for depth in range(DEPTH):
                node, first = tree.paths[history.words[position], depth], tree.children[parent]
                width = tree.children[parent + 1] - first
                if width > 1:
                    recent = choose(network, history, position, parent, depth, latest, space)
                    for child in range(width):
                        space.probabilities[child] *= single(-1)
                    space.probabilities[node - first] += 1
                    dense = features if depth < DEPTH - 1 else 0
                    _learn_choice(network, squares, rates, parent, dense, recent, chance, space, pull)
                parent = wide(node)
            if features & EMBEDDING:
                for axis in range(WIDTH):
                    pull[axis] *= mask[axis]
                _learn_inputs(network.weights.inputs, squares.inputs, rates.inputs, space, pull)
