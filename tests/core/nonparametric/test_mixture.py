"""The samplers, against posteriors enumerated from marginal likelihoods in closed form."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from scipy import sparse
from scipy.special import gammaln, multigammaln, poch, softmax

from wordprior.core.nonparametric.gaussian import Gaussian
from wordprior.core.nonparametric.gibbs import Process, split_or_merge
from wordprior.core.nonparametric.mixture import Sampling, State, by_size, fit_mixture, reseated
from wordprior.core.nonparametric.multinomial import Multinomial
from wordprior.core.sparse import sparse_from
from wordprior.core.training import silent

WORDS = np.array([[1, 1, 0, 0, 0], [1, 1, 1, 0, 0], [0, 0, 1, 1, 1], [0, 0, 0, 1, 0]])
POINTS = np.array([[-1.0, -0.8], [-0.6, -0.9], [0.7, 1.0], [0.4, 0.1]])


def words_marginal(rows, prior=0.4):
    counts, mass = rows.sum(axis=0), prior * rows.shape[1]
    return (gammaln(counts + prior) - gammaln(prior)).sum() + gammaln(mass) - gammaln(mass + counts.sum())


def points_marginal(rows, spreads=(0.3, 0.5), strength=0.5):
    (size, width), mean = rows.shape, rows.mean(axis=0)
    scale = (
        np.diag(spreads) + (rows - mean).T @ (rows - mean) + strength * size / (strength + size) * np.outer(mean, mean)
    )
    before, after = (width + 2) / 2, (width + 2 + size) / 2
    return (
        multigammaln(after, width)
        - multigammaln(before, width)
        + before * np.log(spreads).sum()
        - after * np.log(np.linalg.det(scale))
        + width / 2 * (math.log(strength / (strength + size)) - size * math.log(math.pi))
    )


def canonical(seating):
    numbers = {}
    return tuple(numbers.setdefault(cluster, len(numbers)) for cluster in seating)


def posterior(data, marginal, process):
    seatings = sorted({canonical(seating) for seating in itertools.product(range(process.most), repeat=len(data))})

    def log_joint(seating):
        sizes = np.bincount(seating)
        opened = math.prod(process.concentration + table * process.discount for table in range(1, len(sizes)))
        prior = opened * poch(1 - process.discount, sizes - 1).prod()
        return math.log(prior) + sum(marginal(data[np.equal(seating, cluster)]) for cluster in range(len(sizes)))

    return dict(zip(seatings, softmax([log_joint(seating) for seating in seatings]), strict=True))


def words_family(rows=WORDS, prior=0.4):
    return Multinomial(sparse_from(sparse.csr_array(rows)), prior)


@pytest.mark.parametrize("move", ["reseat", "split or merge"])
@pytest.mark.parametrize("process", [Process(1.5, 0.0, 4), Process(0.5, 0.4, 3)])
@pytest.mark.parametrize("items", ["words", "points"])
def test_each_move_samples_the_posterior(items, process, move):
    family = words_family() if items == "words" else Gaussian(POINTS, np.array([0.3, 0.5]), 0.5)
    exact = posterior(*((WORDS, words_marginal) if items == "words" else (POINTS, points_marginal)), process)
    random, seating, seen, steps = np.random.default_rng(0), np.zeros(4, np.int32), Counter(), 8000
    scratch = family.empty_tables(3)
    for _ in range(steps):
        if move == "reseat":
            seating = reseated(State(family, process, seating), random)
        else:
            split_or_merge(scratch, process, seating, random)
        seen[canonical(seating.tolist())] += 1
    assert seen.keys() == exact.keys()
    assert sum(abs(seen[seating] / steps - exact[seating]) for seating in exact) / 2 < 0.04


def test_the_word_prior_follows_its_posterior():
    random = np.random.default_rng(0)
    rows = (random.random((12, 30)) < np.repeat(random.beta(0.3, 1, (2, 30)), 6, axis=0)).astype(int)
    grid = np.linspace(math.log(1e-3), math.log(1e2), 400)
    exact = softmax([words_marginal(rows[:6], prior) + words_marginal(rows[6:], prior) for prior in np.exp(grid)])
    family, draws = words_family(rows), []
    for _ in range(600):
        family = family.with_sampled_prior(np.repeat(np.int32([0, 1]), 6), random)
        draws.append(math.log(family.prior))
    assert np.mean(draws) == pytest.approx(exact @ grid, abs=0.06)


def test_the_gaussian_prior_follows_its_posterior():
    random = np.random.default_rng(0)
    groups = random.normal(0, 1, (6, 1, 1)) + random.normal(0, 0.3, (6, 5, 1))
    grid = np.linspace(-7, math.log(10), 30)
    joint = [[sum(points_marginal(rows, [a], b) for rows in groups) for b in np.exp(grid)] for a in np.exp(grid)]
    exact, family, draws = softmax(joint + grid[:, None] / 2), Gaussian(groups.reshape(-1, 1), np.ones(1)), []
    for _ in range(600):
        family = family.with_sampled_prior(np.repeat(np.arange(6, dtype=np.int32), 5), random)
        draws.append(np.log([family.spreads[0], family.strength]))
    assert np.mean(draws, axis=0) == pytest.approx([exact.sum(axis=1) @ grid, exact.sum(axis=0) @ grid], abs=0.15)


@pytest.mark.parametrize("clusters", [1, 3, 12])
def test_it_finds_how_many_gaussians_there_are(clusters):
    random = np.random.default_rng(clusters)
    truth = np.repeat(np.arange(clusters), 80)
    points = np.column_stack(divmod(truth, 4)) * 12 + random.normal(size=(len(truth), 2)) @ [[1, 0.8], [0, 0.6]]
    family = Gaussian((points - points.mean(axis=0)) / points.std(axis=0), np.full(2, 0.1))
    state, trace = fit_mixture(family, Sampling(discount=None), silent)
    assert canonical(state.seating) == canonical(truth)
    assert trace[0] > clusters and state.process.discount > 0


@pytest.mark.parametrize(
    ("family", "data", "marginal"),
    [(words_family(), WORDS, words_marginal), (Gaussian(POINTS, np.array([0.3, 0.5]), 0.5), POINTS, points_marginal)],
)
def test_the_loss_of_a_merge_is_that_of_the_marginal_likelihood(family, data, marginal):
    losses = family.merging_losses(family.sums(np.int32([0, 0, 1, 2])), 0)
    exact = [marginal(data[:2]) + marginal(data[[other]]) - marginal(data[[0, 1, other]]) for other in (2, 3)]
    assert losses[1:] == pytest.approx(exact)


def test_clusters_are_numbered_from_the_largest():
    assert by_size(np.int32([4, 2, 2, 7, 2, 7])).tolist() == [2, 0, 0, 1, 0, 1]
