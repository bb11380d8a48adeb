"""Lays vectors out on a plane, with neighbours kept together: exact t-SNE (van der Maaten and Hinton 2008)."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordprior.core.arrays import Float32Matrix, Int64s, require, require_ids
from wordprior.core.bundle import stored
from wordprior.core.kernels import lean_kernel

MAP_SIZE = 1000
_PERPLEXITY = 30
_STEPS, _EARLY_STEPS, _EXAGGERATION = 300, 80, 8.0


@stored("map")
class Map(NamedTuple):
    """Some items of a model, and an x and a y for each."""

    items: Int64s
    places: Float32Matrix

    def check(self) -> None:
        require(self.places.shape == (len(self.items), 2) and np.isfinite(self.places).all(), "the map's places")

    def rounded(self, positions: Int64s) -> list[list[float]]:
        places: list[list[float]] = self.places[positions].astype(np.float64).round(4).tolist()
        return places

    def require_within(self, items: int) -> None:
        require_ids(self.items, items, "the map's items")


def lay_out(vectors: NDArray[np.floating[Any]], seed: int) -> Float32Matrix:
    """A place in [−1, 1]² for each of up to a few thousand rows. Only nearness means anything."""
    size = len(vectors)
    if size < 2:
        return np.zeros((size, 2), np.float32)
    affinities = _affinities(vectors.astype(np.float64))
    places = np.random.default_rng(seed).normal(0, 1e-2, (2, size)).astype(np.float32)
    velocity, pulls, pushes = np.zeros_like(places), np.empty_like(places), np.empty_like(places)
    for step in range(_STEPS):
        total = _forces(affinities, places, pulls, pushes)
        velocity *= 0.5 if step < _EARLY_STEPS else 0.85
        velocity += size * (pushes / total / (_EXAGGERATION if step < _EARLY_STEPS else 1) - pulls) / 2
        places += velocity
    places -= (places.max(axis=1, keepdims=True) + places.min(axis=1, keepdims=True)) / 2
    return np.ascontiguousarray(places.T / max(np.abs(places).max(), np.float32(1e-9)))


def _affinities(vectors: NDArray[np.float64]) -> Float32Matrix:
    """Each row's nearest, in proportion to a Gaussian whose width gives them the set perplexity; then symmetric."""
    size = len(vectors)
    squares = (vectors**2).sum(axis=1)
    distances = squares[:, None] + squares - 2 * vectors @ vectors.T
    np.fill_diagonal(distances, np.inf)
    nearest = np.argsort(distances, axis=1)[:, : min(3 * _PERPLEXITY, size - 1)]
    gaps = np.take_along_axis(distances, nearest, axis=1)
    gaps -= gaps[:, :1]
    entropy, log_precisions = np.log(max(1, nearest.shape[1] / 3)), np.zeros((size, 1))
    for halving in range(16):
        shares = np.exp(-gaps * np.exp(log_precisions))
        shares /= shares.sum(axis=1, keepdims=True)
        too_wide = -(shares * np.log(shares + 1e-300)).sum(axis=1, keepdims=True) > entropy
        log_precisions += np.where(too_wide, 1, -1) * 10 / 2**halving
    affinities = np.zeros((size, size), np.float32)
    np.put_along_axis(affinities, nearest, shares / (2 * size), axis=1)
    return affinities + affinities.T


@lean_kernel
def _forces(affinities: Float32Matrix, places: Float32Matrix, pulls: Float32Matrix, pushes: Float32Matrix) -> float:
    """With q = 1 / (1 + distance²): pulls are Σ p·q·offset and pushes Σ q²·offset. Returns Σ q over distinct pairs."""
    total = 0.0
    for item in range(len(affinities)):
        near = pull_x = pull_y = push_x = push_y = np.float32(0)
        for other in range(len(affinities)):
            x, y = places[0, item] - places[0, other], places[1, item] - places[1, other]
            closeness = np.float32(1) / (np.float32(1) + x * x + y * y)
            near += closeness
            pull_x += affinities[item, other] * closeness * x
            pull_y += affinities[item, other] * closeness * y
            push_x += closeness * closeness * x
            push_y += closeness * closeness * y
        pulls[0, item], pulls[1, item], pushes[0, item], pushes[1, item] = pull_x, pull_y, push_x, push_y
        total += float(near) - 1
    return max(total, 1e-9)
