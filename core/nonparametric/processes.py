"""Draws from the Pitman-Yor process with concentration α and discount d. Discount 0 is the Dirichlet process."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordprior.core.arrays import Float64s, Int64s
from wordprior.core.errors import InputError


class Sticks(NamedTuple):
    fractions: Float64s
    weights: Float64s
    remainder: float


class Draw(NamedTuple):
    """A random distribution, given by its first atoms, and samples from the whole of it."""

    atoms: NDArray[Any]
    weights: Float64s
    remainder: float
    samples: NDArray[Any]


def _require_valid(concentration: float, discount: float) -> None:
    if not 0 <= discount < 1:
        raise InputError(f"The discount is {discount}; it must be at least 0 and below 1.")
    if not concentration > -discount:
        raise InputError(f"The concentration is {concentration}; it must be above {0 - discount}, minus the discount.")


def break_sticks(count: int, concentration: float, discount: float, random: np.random.Generator) -> Sticks:
    """V_k ~ Beta(1 − d, α + kd), and weight k is V_k of what the earlier breaks left."""
    _require_valid(concentration, discount)
    fractions = random.beta(1 - discount, concentration + discount * np.arange(1, count + 1))
    left = np.concatenate(([1.0], np.cumprod(1 - fractions)))
    return Sticks(fractions, fractions * left[:-1], float(left[-1]))


def expected_weights(count: int, concentration: float, discount: float) -> Float64s:
    """The breaks are independent, so a weight's mean follows from E V_k = (1 − d) / (1 + α + (k − 1)d)."""
    fractions = (1 - discount) / (1 + concentration + discount * np.arange(count))
    return fractions * np.concatenate(([1.0], np.cumprod(1 - fractions)[:-1]))


def seat_customers(customers: int, concentration: float, discount: float, random: np.random.Generator) -> Int64s:
    """Each customer's table, numbered in order of opening.

    A table's weight s − d is 1 − d for its first customer and 1 for each who joined, so no step searches the tables.
    """
    _require_valid(concentration, discount)
    seating: list[int] = []
    joined: list[int] = []
    tables = 0
    for seated, uniform in enumerate(random.random(customers).tolist()):
        draw = uniform * (seated + concentration)
        if seated == 0 or draw >= seated - discount * tables:
            seating.append(tables)
            tables += 1
            continue
        past_joiners = draw - len(joined)
        table = joined[int(draw)] if past_joiners < 0 else min(int(past_joiners / (1 - discount)), tables - 1)
        seating.append(table)
        joined.append(table)
    return np.array(seating, np.int64)


def expected_tables(customers: int, concentration: float, discount: float) -> Float64s:
    """After each customer: E t_(n+1) = E t_n + (α + d·E t_n) / (α + n), which stays exact as d nears 0."""
    expected = [1.0]
    for seated in range(1, customers):
        expected.append(expected[-1] + (concentration + discount * expected[-1]) / (concentration + seated))
    return np.array(expected[:customers])


def draw_distribution(
    base: Callable[[int], NDArray[Any]],
    atoms: int,
    samples: int,
    concentration: float,
    discount: float,
    random: np.random.Generator,
) -> Draw:
    """G = Σ weight_k·δ(atom_k), with atoms from `base`.

    The samples suffer no truncation: what is left after k breaks is itself a process, of concentration α + kd,
    so those that fall there are seated in its restaurant.
    """
    sticks = break_sticks(atoms, concentration, discount, random)
    places = base(atoms)
    chosen = np.searchsorted(np.cumsum(sticks.weights), random.random(samples), side="right")
    beyond = chosen == atoms
    tables = seat_customers(int(beyond.sum()), concentration + atoms * discount, discount, random)
    chosen[beyond] += tables
    further = base(int(tables.max(initial=-1)) + 1)
    return Draw(places, sticks.weights, sticks.remainder, np.concatenate((places, further))[chosen])


def draw_over_values(
    weights: Float64s, atoms: int, samples: int, concentration: float, discount: float, random: np.random.Generator
) -> Draw:
    """The same over the positions of `weights`, with the atoms that fall on one position added up."""

    def base(count: int) -> Int64s:
        return random.choice(len(weights), count, p=weights / weights.sum())

    draw = draw_distribution(base, atoms, samples, concentration, discount, random)
    masses = np.bincount(draw.atoms, draw.weights, len(weights)).astype(np.float64)
    return draw._replace(atoms=np.arange(len(weights)), weights=masses)
