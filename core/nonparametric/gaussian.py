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
_LOG_SPREAD_RANGE = (math.log(1e-9), math.log(10))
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
        require(all((np.abs(array) < 1e30).all() for array in self[1:]), "the Gaussians' values")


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

    def sums(self, seating: Int32s) -> Float64s:
        """What adds up when clusters merge: Σ yyᵀ for y = (x, 1), with the clusters along the last axis."""
        extended = np.column_stack((self.points, np.ones(self.size)))[np.argsort(seating, kind="stable")]
        return np.dstack([group.T @ group for group in np.split(extended, np.cumsum(np.bincount(seating))[:-1])])

    def merging_losses(self, sums: Float64s, cluster: int) -> Float64s:
        """For each other cluster, log P(the two apart) − log P(the two merged)."""
        apart = self._log_marginals(sums)
        return np.asarray(apart + apart[cluster] - self._log_marginals(sums + sums[..., cluster, None]))

    def with_sampled_prior(self, seating: Int32s, random: np.random.Generator) -> "Gaussian":
        """One step of a Markov chain on κ, whose logarithm is uniform, and on each spread, whose root is."""
        sums, freedom = self.sums(seating), len(self.spreads) + 2

        def strength_density(logarithm: float) -> float:
            return float(replace(self, strength=math.exp(logarithm))._log_marginals(sums).sum())

        def sample_spread(present: float, inverses: Float64s) -> float:
            def density(logarithm: float) -> float:  # adding δ to one diagonal entry scales |Ψ| by 1 + δ·Ψ⁻¹ there
                growth = np.maximum(1 + (math.exp(logarithm) - present) * inverses, 1e-300)
                return float((1 + len(growth) * freedom) * logarithm - (freedom + sums[-1, -1]) @ np.log(growth)) / 2

            return math.exp(slice_sample(density, math.log(present), *_LOG_SPREAD_RANGE, random))

        strength = math.exp(slice_sample(strength_density, math.log(self.strength), *_LOG_STRENGTH_RANGE, random))
        sampled = Gaussian(self.points, self.spreads.copy(), strength)
        for axis, spread in enumerate(self.spreads):
            inverses = np.asarray(np.linalg.inv(sampled._scales(sums)), np.float64)
            sampled.spreads[axis] = sample_spread(spread, inverses[:, axis, axis])
        return sampled

    def _scales(self, sums: Float64s) -> Float64s:
        """Each cluster's Ψ_n = Ψ + Σ xxᵀ − (Σ x)(Σ x)ᵀ / (κ + n)."""
        totals = sums[:-1, -1]
        scatters = sums[:-1, :-1] - totals[:, None] * totals / (self.strength + sums[-1, -1])
        return np.asarray(np.diag(self.spreads) + scatters.T)

    def _log_marginals(self, sums: Float64s) -> Float64s:
        """log Γ_d(ν_n/2) / Γ_d(ν/2) · |Ψ|^(ν/2) / |Ψ_n|^(ν_n/2) · (κ/κ_n)^(d/2), less a constant for each point."""
        from scipy.special import multigammaln

        sizes, width = sums[-1, -1], len(self.spreads)
        before, after = (width + 2) / 2, (width + 2 + sizes) / 2
        return np.asarray(
            multigammaln(after, width)
            - multigammaln(before, width)
            + before * np.log(self.spreads).sum()
            - after * np.linalg.slogdet(self._scales(sums)).logabsdet
            + width / 2 * np.log(self.strength / (self.strength + sizes))
        )
