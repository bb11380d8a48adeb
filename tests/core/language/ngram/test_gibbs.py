import itertools
import math
from collections import Counter

import numpy as np
import pytest

from tests.core.language.ngram.plain import logprobs, random_lines, trained
from wordprior.core.corpus import corpus_from
from wordprior.core.errors import InputError
from wordprior.core.language.ngram.counting import Tokens, count
from wordprior.core.language.ngram.fitting import usual_parameters
from wordprior.core.language.ngram.gibbs import TABLES, Sampler
from wordprior.core.language.ngram.lookup import suffixes_of
from wordprior.core.language.training_text import training_text

DISCOUNT, CONCENTRATION = 0.4, 0.7


def stirling(customers, tables):
    """The total weight of all ways to seat one word's customers at so many tables."""
    if customers == 0 or tables == 0:
        return float(customers == tables)
    joining = (customers - 1 - DISCOUNT * tables) * stirling(customers - 1, tables)
    return stirling(customers - 1, tables - 1) + joining


def restaurant_weight(customers, tables):
    opened = math.prod(CONCENTRATION + DISCOUNT * table for table in range(sum(tables)))
    arrived = math.prod(CONCENTRATION + customer for customer in range(sum(customers)))
    return opened / arrived * math.prod(map(stirling, customers, tables))


def enumerated_posterior():
    """For `a a a a` and `a`: of the tables of the unigrams </s> and a, then of <s> a, a </s> and a a."""
    weights = {}
    for opening, closing, repeated in itertools.product((1, 2), (1, 2), (1, 2, 3)):
        for end, word in itertools.product(range(1, closing + 1), range(1, opening + repeated + 1)):
            weights[end, word, opening, closing, repeated] = (
                restaurant_weight([2], [opening])
                * restaurant_weight([2, 3], [closing, repeated])
                * restaurant_weight([closing, opening + repeated], [end, word])
                / 3 ** (end + word)
            )
    return {tables: weight / sum(weights.values()) for tables, weight in weights.items()}


def test_sampler_draws_from_the_enumerated_posterior():
    text = training_text(corpus_from(["a a a a", "a"]), "whitespace")
    trie, counts, _ = count(Tokens(text.stream.ids, np.zeros(0, np.float32), np.zeros(0, np.int32)), 4, 2)
    sampler = Sampler(trie, suffixes_of(trie), counts, usual_parameters(2, DISCOUNT, CONCENTRATION), seed=0)
    visits, posterior = Counter(), enumerated_posterior()
    for _ in range(30_000):
        sampler.sweep()
        visits[*sampler.dishes[2:, TABLES].tolist()] += 1 / 30_000
    assert set(visits) <= set(posterior)
    assert sum(abs(visits[tables] - share) for tables, share in posterior.items()) / 2 < 0.02


def test_sampling_climbs_and_predicts_as_well_as_fitting():
    lines, other = random_lines(0, 1000), random_lines(1)
    model, metrics = trained(lines, order=3, inference="gibbs", sweeps=20, validation=other)
    trace = metrics["log_likelihood"]
    assert len(trace) == 20 and np.mean(trace[-5:]) > trace[0]
    assert logprobs(model, other).mean() > logprobs(trained(lines, order=3).model, other).mean() - 0.02


def test_seed_fixes_the_result():
    traces = [trained(random_lines(0), inference="gibbs", sweeps=3, seed=seed).metrics for seed in (1, 1, 2)]
    assert traces[0] == traces[1] != traces[2]


def test_fixed_parameters_are_not_sampled():
    metrics = trained(random_lines(0), order=2, inference="gibbs", sweeps=3, discount=0.0, concentration=4.0).metrics
    assert (metrics["discounts"], metrics["concentrations"]) == ([[0] * 4] * 2, [4, 4])


def test_too_many_customers_are_refused():
    with pytest.raises(InputError, match="expected"):
        trained([{"text": "a b", "count": 1e11}], inference="gibbs")
