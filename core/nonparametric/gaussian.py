"""Clusters of points: each is a Gaussian whose mean and full covariance are integrated out.

The prior is normal-inverse-Wishart: Σ ~ IW(Ψ, ν) and μ ~ N(0, Σ/κ), with Ψ diagonal and ν = dimensions + 2,
which makes Ψ the mean of Σ.
"""

import math
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple

import numpy as np

from wordprior.core.arrays import Float64Matrix, Float64s, Int32s, Int64s, require
from wordprior.core.bundle import stored
from wordprior.core.kernels import kernel, lean_inlined
from wordprior.core.nonparametric.restaurant import slice_sample

_FIRST_CLUSTERS = 30
_LOG_SPREAD_RANGE = (math.log(1e-8), math.log(10))
_LOG_STRENGTH_RANGE = (math.log(1e-8), math.log(10))


@stored("gaussians")
class Gaussians(NamedTuple):
    """Each cluster's posterior."""

    strength: float
    """κ of the prior."""
    sizes: Int64s
    means: Float64Matrix
    inverses: Annotated[Float64s, 3]
    """Ψ⁻¹."""
    log_determinants: Float64s

    def check(self) -> None:
        clusters, width = self.means.shape
        require(self.sizes.shape == self.log_determinants.shape == (clusters,), "the number of Gaussians")
        require(self.inverses.shape == (clusters, width, width), "the Gaussians' dimensions")
        require(1e-9 < self.strength < 1e9 and (self.sizes >= 0).all(), "the Gaussians' sizes")
        require(all((np.abs(array) < 1e30).all() for array in self[1:]), "the Gaussians' values")  # type: ignore[arg-type]


class PointTables(NamedTuple):
    points: Float64Matrix
    gaussians: Gaussians
    scratch: Float64s


@lean_inlined
def _distance(tables: PointTables, item: int, cluster: int) -> float:
    """uᵀΨ⁻¹u for u = x − μ. Leaves Ψ⁻¹u in the scratch."""
    points, (_, _, means, inverses, _), scratch = tables
    distance = 0.0
    for row in range(len(scratch)):
        product = 0.0
        for column in range(len(scratch)):
            product += inverses[cluster, row, column] * (points[item, column] - means[cluster, column])
        scratch[row] = product
        distance += product * (points[item, row] - means[cluster, row])
    return max(distance, 0.0)


@lean_inlined
def move_point(tables: PointTables, item: int, cluster: int, sign: int) -> None:
    """Ψ ± κ/(κ ± 1)·uuᵀ, inverted by Sherman and Morrison's formula."""
    points, (prior_strength, sizes, means, inverses, log_determinants), scratch = tables
    strength = prior_strength + (sizes[cluster] + sign)
    weight = sign * (prior_strength + sizes[cluster]) / strength
    growth = max(1 + weight * _distance(tables, item, cluster), 1e-12)
    for row in range(len(scratch)):
        means[cluster, row] += sign * (points[item, row] - means[cluster, row]) / strength
        for column in range(len(scratch)):
            inverses[cluster, row, column] -= weight / growth * scratch[row] * scratch[column]
    log_determinants[cluster] += math.log(growth)
    sizes[cluster] += sign
    if sizes[cluster] == 0:  # back to the prior itself, kept in the last place, so that rounding does not linger
        log_determinants[cluster] = log_determinants[-1]
        for row in range(len(scratch)):
            means[cluster, row] = 0
            for column in range(len(scratch)):
                inverses[cluster, row, column] = inverses[-1, row, column]


@lean_inlined
def score_point(tables: PointTables, item: int, clusters: int, scores: Float64s) -> None:
    """The log density of Student's t with ν − dimensions + 1 degrees of freedom."""
    prior_strength, sizes, _, _, log_determinants = tables.gaussians
    width = len(tables.scratch)
    for cluster in range(clusters):
        shrink = (prior_strength + sizes[cluster]) / (prior_strength + sizes[cluster] + 1)
        power = (width + 3 + sizes[cluster]) / 2
        scores[cluster] = (
            math.lgamma(power)
            - math.lgamma(power - width / 2)
            + (width * math.log(shrink / math.pi) - log_determinants[cluster]) / 2
            - power * math.log1p(shrink * _distance(tables, item, cluster))
        )


@kernel
def _score_points(tables: PointTables, scores: Float64Matrix) -> None:
    for item in range(len(scores)):
        score_point(tables, item, scores.shape[1], scores[item])


def log_densities(gaussians: Gaussians, points: Float64Matrix) -> Float64Matrix:
    """By point, then cluster."""
    scores = np.empty((len(points), len(gaussians.sizes)))
    _score_points(PointTables(points, gaussians, np.empty(points.shape[1])), scores)
    return scores


@dataclass(frozen=True, eq=False)
class Gaussian:
    """Standardized points, with the diagonal of Ψ and κ."""

    points: Float64Matrix
    spreads: Float64s
    strength: float = 0.1

    @property
    def size(self) -> int:
        return len(self.points)

    def empty_tables(self, clusters: int) -> PointTables:
        """With one more place, which always holds the prior."""
        places, width = clusters + 1, len(self.spreads)
        inverses = np.tile(np.diag(1 / self.spreads), (places, 1, 1))
        log_determinants = np.full(places, np.log(self.spreads).sum())
        sizes, means = np.zeros(places, np.int64), np.zeros((places, width))
        return PointTables(
            self.points, Gaussians(self.strength, sizes, means, inverses, log_determinants), np.empty(width)
        )

    def first_seating(self, most: int, random: np.random.Generator) -> Int32s:
        """Each point with the nearest of a few that are picked at random."""
        anchors = random.choice(self.points, min(most, _FIRST_CLUSTERS, math.isqrt(self.size)), replace=False)
        nearness = self.points @ anchors.T - (anchors**2).sum(axis=1) / 2
        return np.asarray(nearness.argmax(axis=1), np.int32)

    def with_sampled_prior(self, seating: Int32s, random: np.random.Generator) -> "Gaussian":
        """One step of a Markov chain on κ and each spread, under log-uniform priors.

        In these, a cluster's marginal likelihood is |Ψ|^(ν/2) / |Ψ_n|^((ν + n)/2) · (κ / (κ + n))^(dimensions/2).
        """
        sizes, width = np.bincount(seating), len(self.spreads)
        groups = np.split(self.points[np.argsort(seating, kind="stable")], np.cumsum(sizes)[:-1])
        means = np.array([group.mean(axis=0) for group in groups])
        scatters = np.array([(group - mean).T @ (group - mean) for group, mean in zip(groups, means, strict=True)])
        spreads, powers = self.spreads.copy(), (width + 2 + sizes) / 2

        def scales(strength: float) -> Float64s:
            pull = strength * sizes / (strength + sizes)
            return np.asarray(np.diag(spreads) + scatters + np.einsum("k,ki,kj->kij", pull, means, means))

        def strength_density(logarithm: float) -> float:
            strength = math.exp(logarithm)
            shrinkage = width / 2 * np.log(strength / (strength + sizes)).sum()
            return float(shrinkage - powers @ np.linalg.slogdet(scales(strength)).logabsdet)

        def sample_spread(present: float, inverse: Float64s) -> float:
            def density(logarithm: float) -> float:  # adding δ to one diagonal entry scales |Ψ| by 1 + δ·Ψ⁻¹ there
                growth = np.maximum(1 + (math.exp(logarithm) - present) * inverse, 1e-300)
                return float(len(sizes) * (width + 2) / 2 * logarithm - powers @ np.log(growth))

            return math.exp(slice_sample(density, math.log(present), *_LOG_SPREAD_RANGE, random))

        strength = math.exp(slice_sample(strength_density, math.log(self.strength), *_LOG_STRENGTH_RANGE, random))
        for axis in range(width):
            spreads[axis] = sample_spread(spreads[axis], np.linalg.inv(scales(strength))[:, axis, axis])
        return replace(self, spreads=spreads, strength=strength)
