import math

import numpy as np
import pytest

from wordprior.core.nonparametric.restaurant import census_of, log_likelihood, sample_concentration, sample_discount

RESTAURANTS = [[5, 2, 1, 1], [3], [9, 4, 1, 1, 1, 2]]
CENSUS = census_of(
    np.concatenate(RESTAURANTS), np.array([*map(sum, RESTAURANTS), 0]), np.array([*map(len, RESTAURANTS), 0])
)


@pytest.mark.parametrize(("discount", "concentration"), [(0, 1.5), (0.6, 0), (0.3, 8), (1e-12, 2)])
def test_likelihood_is_that_of_customers_arriving_in_turn(discount, concentration):
    expected = 0.0
    for sizes in RESTAURANTS:
        weights = []
        for table, size in enumerate(sizes):
            weights += [concentration + discount * table, *(seated - discount for seated in range(1, size))]
        expected += sum(math.log(weights[n] / (concentration + n)) for n in range(1, len(weights)))
    assert log_likelihood(CENSUS, discount, concentration) == pytest.approx(expected)


def test_parameters_are_drawn_from_their_posterior():
    grid = np.meshgrid(np.arange(0.0125, 1, 0.025), np.arange(0.05, 10, 0.1))
    density = np.exp(np.vectorize(lambda *point: log_likelihood(CENSUS, *point))(*grid) - grid[1])
    random, discount, concentration, draws = np.random.default_rng(0), 0.5, 1.0, []
    for _ in range(2000):
        discount = sample_discount(CENSUS, discount, concentration, random)
        concentration = sample_concentration(CENSUS, discount, concentration, random)
        draws.append((discount, concentration))
    assert np.mean(draws, axis=0) == pytest.approx([np.average(axis, weights=density) for axis in grid], rel=0.07)
