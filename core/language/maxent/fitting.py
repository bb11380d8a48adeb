"""Builds a network for a text, and fits its weights."""

from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Bools, Float64s, Int32s
from wordprior.core.language.maxent.casts import single
from wordprior.core.language.maxent.classes import word_classes
from wordprior.core.language.maxent.contexts import TEMPLATES, Contexts, contexts_of
from wordprior.core.language.maxent.history import History, history_of
from wordprior.core.language.maxent.learning import RUN, Rates, learn
from wordprior.core.language.maxent.network import (
    CLASS_LAGS,
    EMBEDDING,
    EVERY_FEATURE,
    TOPIC,
    WIDTH,
    Network,
    Weights,
    weight_shapes,
    workspace_for,
)
from wordprior.core.language.maxent.passages import passage_of, with_joins, with_restarts
from wordprior.core.language.maxent.privacy import Privacy
from wordprior.core.language.maxent.topics import Topics
from wordprior.core.language.maxent.tree import Tree, node_shares, tree_of
from wordprior.core.language.stream import BEGIN, UNKNOWN, Stream
from wordprior.core.training import Progress

_MOST_CLASSES = 256
_MOST_EMBEDDED = 30_000
_LEAST_TO_EMBED = 8
_RECUT = 0.06
_TOKENS_PER_STEP = 50_000

EPOCHS = 2
DROPOUT = 0.2
RATES = {"biases": 0.05, "contexts": 0.2, "recency": 0.15, "topics": 0.25, "inputs": 0.5, "outputs": 0.1}
# A plain n-gram is trusted sooner than the many features of classes and skips, which overlap.
_TEMPLATE_RATES = np.array([2.4 if set(reads) == {"w"} else 0.5 for reads in TEMPLATES.values()], np.float32)
# Adagrad's sums of squares start above zero, or the faintest first gradient would make a full step.
FIRST_SQUARES = {"biases": 1.0, "contexts": 0.3, "recency": 1.0, "topics": 0.3, "inputs": 1.0, "outputs": 1.0}


class Recipe(NamedTuple):
    """What sets one network apart from another of the same text."""

    seed: int
    fineness: float = 1.0
    """Scales the number of word classes."""


def fit_network(
    stream: Stream, words: int, topics: Topics, privacy: Privacy | None, recipe: Recipe, progress: Progress
) -> Network:
    progress("finding word classes", 0.0)
    taught = np.ones(len(stream.ids), bool) if privacy is None else privacy.taught(stream, words)
    counts = np.maximum(np.bincount(stream.ids[taught], minlength=words), 0.5)
    counts[UNKNOWN] = max(counts[UNKNOWN], 3)  # about what an n-gram model gives it, after fitting has worn it down
    classes = round(min(len(stream.ids) ** 0.5 / 3.5, _MOST_CLASSES) * recipe.fineness)
    tree = tree_of(word_classes(stream.ids, words, max(classes, 2)), counts)

    progress("listing features", 0.05)
    history = history_of(passage_of(with_restarts(with_joins(stream, _RECUT), _RECUT)), tree)
    contexts = contexts_of(tree, history) if privacy is None else privacy.contexts(tree)
    # An embedding could learn a phrase from one document alone, and no count would show it.
    features = EVERY_FEATURE - EMBEDDING * (privacy is not None) - TOPIC * (topics.size == 0)
    ranks = _embedding_ranks(counts) if features & EMBEDDING else np.zeros(words, np.int32)
    random = np.random.default_rng(recipe.seed)
    network = Network(
        tree, contexts, topics, ranks, _first_weights(tree, contexts, topics, ranks, counts, random), features
    )
    _descend(network, history, taught, random, progress)
    return network


def _embedding_ranks(counts: Float64s) -> Int32s:
    frequent = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts >= _LEAST_TO_EMBED), _MOST_EMBEDDED)]
    ranks = np.zeros(len(counts), np.int32)
    ranks[frequent] = np.arange(1, len(frequent) + 1)
    return ranks


def _first_weights(
    tree: Tree, contexts: Contexts, topics: Topics, ranks: Int32s, counts: Float64s, random: np.random.Generator
) -> Weights:
    """The unigram model, and noise to set the embeddings' axes apart. A word's own embedding starts at nothing."""
    weights = Weights(*(np.zeros(shape, np.float32) for shape in weight_shapes(tree, contexts, topics, ranks)))
    weights.biases[:] = np.log(node_shares(tree.paths, counts))
    weights.biases[tree.paths[BEGIN].max()] = -100
    weights.inputs[: CLASS_LAGS * tree.classes] = random.normal(0, 0.1, (CLASS_LAGS * tree.classes, WIDTH))
    weights.outputs[:] = random.normal(0, 0.05, weights.outputs.shape)
    return weights


def _descend(
    network: Network, history: History, taught: Bools, random: np.random.Generator, progress: Progress
) -> None:
    """The rates hold for the first half of the work, and then fall to almost nothing."""
    shapes = {name: weights.shape for name, weights in network.weights._asdict().items()}
    shapes |= {name: (shapes[name][0], 1) for name in ("inputs", "outputs")}
    squares = Weights(**{name: np.full(shape, FIRST_SQUARES[name], np.float32) for name, shape in shapes.items()})
    dropout = ((random.random((509, WIDTH)) >= DROPOUT) / (1 - DROPOUT)).astype(np.float32)
    space, pull = workspace_for(network), np.zeros(WIDTH, np.float32)
    runs = np.concatenate([random.permutation(np.arange(0, len(taught), RUN)) for _ in range(EPOCHS)])
    steps = np.array_split(runs, min(len(runs), max(len(runs) * RUN // _TOKENS_PER_STEP, 20)))
    for step, starts in enumerate(steps):
        done = step / len(steps)
        progress("fitting weights", 0.1 + 0.9 * done)
        falling = {name: single(rate * min(1, 2.05 - 2 * done)) for name, rate in RATES.items()}
        rates = Rates(**falling, templates=_TEMPLATE_RATES)
        learn(network, squares, rates, history, taught, starts, dropout, space, pull)
