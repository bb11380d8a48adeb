"""The Chinese restaurant of a Pitman-Yor process with discount d and concentration θ (Teh 2006).

A customer joins a table of size s with weight s − d, or opens one with weight θ + d·t, where t tables are open.
Discount 0 is the Dirichlet process.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordprior.core.arrays import Int32s, Int64s
from wordprior.core.kernels import lean_inlined

LOG_CONCENTRATION_RANGE = (-10.0, 20.0)


@lean_inlined
def seat(sizes: Int32s, first: int, tables: int, discount: float, draw: float) -> bool:
    """Seats a customer among the tables `sizes[first:first + tables]`, and tells whether they opened the next one.

    `draw` is uniform up to the weight of these tables plus that of a new one.
    """
    for table in range(first, first + tables):
        draw -= sizes[table] - discount
        if draw < 0:
            sizes[table] += 1
            return False
    sizes[first + tables] = 1
    return True


@lean_inlined
def unseat(sizes: Int32s, first: int, tables: int, customer: int) -> bool:
    """Removes a customer, numbered across the tables, and tells whether that closed one: the last takes its place."""
    table = first
    while customer >= sizes[table]:
        customer -= sizes[table]
        table += 1
    sizes[table] -= 1
    if sizes[table] > 0:
        return False
    sizes[table], sizes[first + tables - 1] = sizes[first + tables - 1], 0
    return True


class Tally(NamedTuple):
    """The distinct positive values of an array, and how often each occurs."""

    values: Int64s
    times: Int64s


class Census(NamedTuple):
    """All that the likelihood needs to know of restaurants that share a discount and a concentration."""

    sizes: Tally
    customers: Tally
    tables: Tally


def census_of(
    sizes: NDArray[np.integer[Any]], customers: NDArray[np.integer[Any]], tables: NDArray[np.integer[Any]]
) -> Census:
    """From the size of each table, and the customers and tables of each restaurant. Zeros are ignored."""

    def tally(numbers: NDArray[np.integer[Any]]) -> Tally:
        times = np.bincount(numbers)
        values = np.flatnonzero(times[1:]) + 1
        return Tally(values, times[values])

    return Census(tally(sizes), tally(customers), tally(tables))


def log_likelihood(census: Census, discount: float, concentration: float) -> float:
    """Of the seating: Π (θ + d)…(θ + (t − 1)d) / (θ + 1)…(θ + c − 1) by restaurant, Π (1 − d)…(s − 1 − d) by table."""
    return (
        _log_rising(census.tables, concentration + discount, discount)
        - _log_rising(census.customers, concentration + 1, 1)
        + _log_rising(census.sizes, 1 - discount, 1)
    )


def _log_rising(tally: Tally, start: float, step: float) -> float:
    """The sum over the values n of log start·(start + step)·…, a product of n − 1 factors."""
    from scipy.special import gammaln

    factors = tally.values - 1
    if step < 1e-9 * start:
        return float(tally.times @ factors) * math.log(start)
    return float(tally.times @ (factors * math.log(step) + gammaln(start / step + factors) - gammaln(start / step)))


def sample_discount(census: Census, discount: float, concentration: float, random: np.random.Generator) -> float:
    """One step of a Markov chain on the discount's posterior, under a uniform prior."""
    return slice_sample(lambda value: log_likelihood(census, value, concentration), discount, 0, 1, random)


def sample_concentration(census: Census, discount: float, concentration: float, random: np.random.Generator) -> float:
    """One step of a Markov chain on the concentration's posterior, under a Gamma(1, 1) prior."""

    def log_density(logarithm: float) -> float:
        value = math.exp(logarithm)
        return log_likelihood(census, discount, value) - value + logarithm

    return math.exp(slice_sample(log_density, math.log(concentration), *LOG_CONCENTRATION_RANGE, random))


def slice_sample(
    log_density: Callable[[float], float], present: float, low: float, high: float, random: np.random.Generator
) -> float:
    """Draws under the density's graph, from an interval that shrinks toward the present point (Neal 2003)."""
    height = log_density(present) - random.exponential()
    while True:
        proposal = random.uniform(low, high)
        if log_density(proposal) >= height:
            return proposal
        low, high = (proposal, high) if proposal < present else (low, proposal)
