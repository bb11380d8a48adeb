import math
from collections import Counter

import numpy as np
import pytest
from scipy import special, stats

from wordprior.core.errors import InputError
from wordprior.core.nonparametric import processes

PARAMETERS = [(1.0, 0.0), (5.0, 0.3), (-0.4, 0.6)]


@pytest.mark.parametrize(("concentration", "discount"), PARAMETERS)
def test_breaks_follow_their_beta_distributions(concentration, discount):
    random = np.random.default_rng(0)
    draws = [processes.break_sticks(4, concentration, discount, random) for _ in range(3000)]
    for k in range(1, 5):
        beta = stats.beta(1 - discount, concentration + k * discount)
        assert stats.kstest([draw.fractions[k - 1] for draw in draws], beta.cdf).pvalue > 1e-3
    means = np.mean([draw.weights for draw in draws], axis=0)
    assert means == pytest.approx(processes.expected_weights(4, concentration, discount), abs=0.02)
    assert [draw.weights.sum() + draw.remainder for draw in draws] == pytest.approx([1] * len(draws))


@pytest.mark.parametrize(("concentration", "discount"), PARAMETERS)
def test_seatings_follow_the_partition_formula(concentration, discount):
    random, draws = np.random.default_rng(0), 10_000
    seen = Counter(tuple(processes.seat_customers(4, concentration, discount, random)) for _ in range(draws))

    def probability(seating):
        sizes = np.bincount(seating)
        opened = math.prod(concentration + table * discount for table in range(1, len(sizes)))
        return opened * special.poch(1 - discount, sizes - 1).prod() / special.poch(concentration + 1, 3)

    assert len(seen) == 15
    assert stats.chisquare(list(seen.values()), [draws * probability(seating) for seating in seen]).pvalue > 1e-3


def test_expected_tables_match_the_closed_forms():
    dirichlet = 3 * (special.digamma(3 + 500) - special.digamma(3))
    assert processes.expected_tables(500, 3, 0)[-1] == pytest.approx(dirichlet)
    assert processes.expected_tables(500, 3, 1e-14)[-1] == pytest.approx(dirichlet)
    ratio = math.exp(math.lgamma(3.5 + 500) - math.lgamma(3.5) - math.lgamma(3 + 500) + math.lgamma(3))
    assert processes.expected_tables(500, 3, 0.5)[-1] == pytest.approx(3 / 0.5 * (ratio - 1))


def test_samples_suffer_no_truncation():
    random = np.random.default_rng(0)
    draws = [processes.draw_distribution(random.random, 2, 30, 4, 0.4, random) for _ in range(2000)]
    distinct = np.mean([len(set(draw.samples)) for draw in draws])
    assert distinct == pytest.approx(processes.expected_tables(30, 4, 0.4)[-1], abs=0.3)


def test_a_draw_over_values_is_a_dirichlet():
    random = np.random.default_rng(0)
    firsts = [processes.draw_over_values(np.array([1.0, 3.0]), 200, 0, 6, 0, random).weights[0] for _ in range(1000)]
    assert stats.kstest(firsts, stats.beta(1.5, 4.5).cdf).pvalue > 1e-3


@pytest.mark.parametrize(("concentration", "discount"), [(0, 0), (-0.5, 0.5), (1, 1), (1, -0.1)])
def test_parameters_out_of_range_are_refused(concentration, discount):
    with pytest.raises(InputError):
        processes.break_sticks(3, concentration, discount, np.random.default_rng(0))
