from collections import Counter
from copy import deepcopy
from itertools import pairwise
from math import log

import numpy as np
import pytest

from tests.core.language.mixture.texts import THEMES, documents, stream_of
from wordprior.core.corpus import corpus_from
from wordprior.core.errors import InputError
from wordprior.core.language.maxent.classes import word_classes
from wordprior.core.language.maxent.contexts import TEMPLATE_COUNT
from wordprior.core.language.maxent.history import history_of
from wordprior.core.language.maxent.learning import Rates, learn
from wordprior.core.language.maxent.network import WIDTH, Weights, softmax, workspace_for
from wordprior.core.language.maxent.passages import passage_of
from wordprior.core.language.maxent.scoring import token_probabilities
from wordprior.core.language.maxent.training import Settings, train
from wordprior.core.language.maxent.tree import tree_of
from wordprior.core.language.prediction import likeliest, state_after


@pytest.mark.parametrize("family", Weights._fields)
def test_the_gradient_matches_finite_differences(family):
    random = np.random.default_rng(0)
    corpus = corpus_from([" ".join(random.choice(list("abcdef" if n % 2 else "efghij"), 160)) for n in range(20)])
    model = train(corpus, Settings("whitespace", topics=2), validation=corpus).model
    # Large inputs keep the hidden units clear of the rectifier's kink, and small outputs keep every error large.
    spreads = Weights(biases=0.05, contexts=0.05, recency=0.05, topics=0.05, inputs=0.5, outputs=0.005)
    shapes = [part.shape for part in model.network.weights]
    weights = Weights(*(random.normal(0, *pair).astype(np.float32) for pair in zip(spreads, shapes, strict=True)))
    network, position = model.network._replace(weights=weights), 50
    passage = passage_of(stream_of(model, [corpus.texts().get(0)]))

    # With sums of squares of 1e8 and a rate of 1e4, Adagrad's step is the gradient itself.
    squares = Weights(*(np.full(shape, 1e8, np.float32) for shape in shapes))
    alike = np.ones(TEMPLATE_COUNT, np.float32)
    rates = Rates(**{name: np.float32(1e4 * (name == family)) for name in Weights._fields}, templates=alike)
    stepped, taught = network._replace(weights=deepcopy(weights)), np.arange(passage.size) == position
    no_dropout, pull = np.ones((1, WIDTH), np.float32), np.zeros(WIDTH, np.float32)
    history, starts = history_of(passage, network.tree), np.array([position])
    learn(stepped, squares, rates, history, taught, starts, no_dropout, workspace_for(network), pull)
    gradient = getattr(stepped.weights, family) - getattr(weights, family)

    # Every weight moves, so a missing term would show; those with a gradient move uphill, so none cancel.
    direction = (random.random(gradient.shape) * np.where(gradient < 0, -1, 1)).astype(np.float32)

    def logprob(distance):
        moved = weights._replace(**{family: getattr(weights, family) + np.float32(distance) * direction})
        return log(token_probabilities(network._replace(weights=moved), passage)[position])

    expected = (logprob(3e-4) - logprob(-3e-4)) / 6e-4
    assert expected > 0.1
    assert (gradient * direction).sum() == pytest.approx(expected, rel=0.02)


def test_the_series_for_exp_is_as_good_as_float32():
    values = np.linspace(-45, 4, 200, dtype=np.float32)
    expected = np.exp(values.astype(float)) / np.exp(values.astype(float)).sum()
    softmax(values, len(values))
    assert values == pytest.approx(expected, rel=1e-5, abs=0)


def test_no_move_of_one_word_improves_the_classes():
    ids = np.random.default_rng(0).zipf(1.5, 3000).clip(max=14).astype(np.int32) - 1

    def likelihood(classes):
        pairs, singles = Counter(pairwise(classes[ids])), Counter(classes[ids])
        return sum(n * log(n) for n in pairs.values()) - 2 * sum(n * log(n) for n in singles.values())

    classes = word_classes(ids, 14, 4)
    moves = [np.where(np.arange(14) == word, group, classes) for word in range(14) for group in range(4)]
    assert max(map(likelihood, moves)) == pytest.approx(likelihood(classes))


def test_a_crowded_class_gets_a_third_level():
    counts = np.random.default_rng(0).random(100_000) + 1
    tree = tree_of((np.arange(100_000) > 4).astype(np.int32), counts)
    tree.check()
    assert len(np.unique(tree.paths.max(axis=1))) == 100_000
    assert np.diff(tree.children).max() < 500


def theme_of(maxent, topic):
    """The one theme of a topic's words, or None if it is only about names."""
    [theme] = {word.rstrip("0123456789") for word in maxent.topic_words(topic, 15)} & set(THEMES) or {None}
    return theme


@pytest.mark.parametrize("theme", THEMES)
def test_a_theme_is_a_topic_that_is_inferred_or_given(maxent, theme):
    context = " ".join(f"the {theme}{number} verb1" for number in range(8))
    topic = maxent.topic_strengths(state_after(maxent, context)).argmax()
    assert theme_of(maxent, topic) == theme
    given = maxent.with_topic(topic).distribution(state_after(maxent, "the"))
    assert given[slice(*maxent.lexicon.starting_with(theme))].sum() > 3 / len(THEMES)


def test_a_topic_past_the_last_is_refused(maxent):
    with pytest.raises(InputError, match="numbered from 0"):
        maxent.with_topic(maxent.network.topics.size)


def test_the_breakdown_adds_up(maxent):
    state, words = state_after(maxent, "the sea1 verb2 a sea3\nthe"), maxent.lexicon.vocabulary.ids(["sea7", "farm7"])
    parts = maxent.breakdown(state, words)
    assert sum(parts.values()) == pytest.approx(np.log(maxent.distribution(state)[words]))
    assert parts["topic"][0] > 0 > parts["topic"][1]


def test_held_out_text_is_learnt_in_the_end():
    trained = train(corpus_from([*documents(20), *["alpha bravo charlie"] * 30]), Settings("whitespace"))
    [(word, _)] = likeliest(trained.model, state_after(trained.model, "alpha bravo"), 1)
    assert trained.model.lexicon.words.get(word) == "charlie"
    assert trained.metrics["unknown_rate"] > 0
