"""Samples the seating of the whole hierarchy of restaurants, and each order's discount and concentration."""

from typing import Any, NamedTuple

import numpy as np

from wordprior.core.arrays import Float32s, Float64s, Int32s, offsets_of
from wordprior.core.errors import InputError
from wordprior.core.kernels import kernel, lean_inlined, prefetch
from wordprior.core.language.ngram.seating import CLASSES, Parameters, inner_nodes, uniform_probability
from wordprior.core.language.ngram.trie import MAX_ORDER, Trie
from wordprior.core.nonparametric.restaurant import (
    Census,
    census_of,
    log_likelihood,
    sample_concentration,
    sample_discount,
    seat,
    unseat,
)
from wordprior.core.text.vocabulary import ABSENT
from wordprior.core.training import Progress

MAX_SEATS = 1_000_000_000
# The columns of a dish, which is an n-gram uw, and of a restaurant, which is a context u.
CUSTOMERS, TABLES, SUFFIX, RESTAURANT, FIRST_TABLE = range(5)


class Sampler:
    """A Markov chain over seatings. The last restaurant is that of the empty context."""

    def __init__(self, trie: Trie, suffixes: Int32s, counts: Float32s, start: Parameters, seed: int) -> None:
        self.trie, self.random = trie, np.random.default_rng(seed)
        self.discounts, self.concentrations = start.discounts[:, 0].copy(), start.concentrations.copy()
        arrivals = counts.astype(np.int64)
        for nodes in inner_nodes(trie):
            arrivals[nodes] = 0
        if arrivals.sum(dtype=np.float64) * trie.order > MAX_SEATS:
            raise InputError(
                f"Gibbs sampling seats each token once per order, up to {MAX_SEATS:,} in all; "
                'use "inference": "expected", or a lower order.'
            )
        room = arrivals.copy()
        for order in range(trie.order, 1, -1):
            np.add.at(room, suffixes[trie.level(order)], room[trie.level(order)].copy())
        self.first_tables = offsets_of(room)
        self.leaves = np.flatnonzero(arrivals).astype(np.int32)
        self.arrivals = arrivals[self.leaves].astype(np.int32)
        self.sizes = np.zeros(self.first_tables[-1], np.int32)
        contexts = len(trie.contexts) - 1
        self.restaurants = np.zeros((contexts + 1, 2), np.int32)
        self.dishes = np.zeros((trie.size, 5), np.int32)
        self.dishes[:, SUFFIX], self.dishes[:, FIRST_TABLE] = suffixes, self.first_tables[:-1]
        self.dishes[:, RESTAURANT] = np.concatenate(
            [np.full(trie.levels[1], contexts), *map(trie.parents, range(2, trie.order + 1))]
        )
        self.uniform = uniform_probability(trie)
        self._sweep(seated=False)

    def sweep(self) -> None:
        """Takes every token from its table and seats it anew."""
        self._sweep(seated=True)

    def _sweep(self, *, seated: bool) -> None:
        state = (self.dishes, self.restaurants, self.sizes, self.discounts, self.concentrations)
        scratch = np.empty(MAX_ORDER, np.int64), np.empty(MAX_ORDER + 1)
        _sweep(*state, self.leaves, self.arrivals, self.uniform, seated, self.random, *scratch)

    def census(self, order: int) -> Census:
        level = self.trie.level(order)
        restaurants = self.restaurants[self.trie.level(order - 1) if order > 1 else slice(-1, None)]
        sizes = self.sizes[self.first_tables[level.start] : self.first_tables[level.stop]]
        return census_of(sizes, restaurants[:, CUSTOMERS], restaurants[:, TABLES])

    def sample_parameters(self, *, fix_discounts: bool, fix_concentrations: bool) -> float:
        """Returns the log-likelihood of the text and its seating under the new ones."""
        total = float(self.restaurants[-1, TABLES] * np.log(self.uniform))
        for depth in range(self.trie.order):
            census = self.census(depth + 1)
            discount, concentration = float(self.discounts[depth]), float(self.concentrations[depth])
            if not fix_discounts:
                discount = sample_discount(census, discount, concentration, self.random)
            if not fix_concentrations:
                concentration = sample_concentration(census, discount, concentration, self.random)
            self.discounts[depth], self.concentrations[depth] = discount, concentration
            total += log_likelihood(census, discount, concentration)
        return total


@lean_inlined
def _opening_weight(restaurants: Any, restaurant: int, discount: float, concentration: float) -> float:
    return float(concentration + discount * restaurants[restaurant, TABLES])


@kernel
def _sweep(
    dishes: Any,
    restaurants: Any,
    sizes: Int32s,
    discounts: Float64s,
    concentrations: Float64s,
    leaves: Int32s,
    arrivals: Int32s,
    uniform: float,
    seated: bool,
    random: np.random.Generator,
    path: Any,
    below: Float64s,
) -> None:
    """`path` is a token's dishes, longest first, and `below[step]` its probability in the next restaurant on."""
    for leaf in range(len(leaves)):
        prefetch(dishes, dishes[leaves[min(leaf + 8, len(leaves) - 1)], SUFFIX])
        length, dish = 0, leaves[leaf]
        while dish != ABSENT:
            path[length], length, dish = dish, length + 1, dishes[dish, SUFFIX]
        for _ in range(arrivals[leaf]):
            for step in range(length if seated else 0):
                dish = path[step]
                customer = int(random.random() * dishes[dish, CUSTOMERS])
                closed = unseat(sizes, dishes[dish, FIRST_TABLE], dishes[dish, TABLES], customer)
                _record(dishes, restaurants, dish, -1, -int(closed))
                if not closed:
                    break
            below[length - 1] = uniform
            for step in range(length - 1, 0, -1):
                dish, depth = path[step], length - 1 - step
                restaurant, discount, concentration = dishes[dish, RESTAURANT], discounts[depth], concentrations[depth]
                opening = _opening_weight(restaurants, restaurant, discount, concentration) * below[step]
                own, guests = (
                    dishes[dish, CUSTOMERS] - discount * dishes[dish, TABLES],
                    restaurants[restaurant, CUSTOMERS],
                )
                below[step - 1] = (own + opening) / (concentration + guests) if guests else below[step]
            for step in range(length):
                dish, depth = path[step], length - 1 - step
                discount, tables = discounts[depth], dishes[dish, TABLES]
                opening = _opening_weight(restaurants, dishes[dish, RESTAURANT], discount, concentrations[depth])
                draw = random.random() * (dishes[dish, CUSTOMERS] - discount * tables + opening * below[step])
                opened = seat(sizes, dishes[dish, FIRST_TABLE], tables, discount, draw)
                _record(dishes, restaurants, dish, 1, int(opened))
                if not opened:
                    break


@lean_inlined
def _record(dishes: Any, restaurants: Any, dish: int, customers: int, tables: int) -> None:
    dishes[dish, CUSTOMERS] += customers
    dishes[dish, TABLES] += tables
    restaurants[dishes[dish, RESTAURANT], CUSTOMERS] += customers
    restaurants[dishes[dish, RESTAURANT], TABLES] += tables


class Posterior(NamedTuple):
    """Means over the sweeps after burn-in, and the log-likelihood after each sweep."""

    tables: Float32s
    parameters: Parameters
    trace: list[float]


def sample(sampler: Sampler, sweeps: int, progress: Progress, **fixed: bool) -> Posterior:
    """The first third of the sweeps is burn-in."""
    order, kept, trace = sampler.trie.order, sweeps - sweeps // 3, []
    sums, discounts, concentrations = np.zeros(sampler.trie.size), np.zeros(order), np.zeros(order)
    for sweep in range(sweeps):
        progress("sampling", sweep / sweeps)
        sampler.sweep()
        trace.append(sampler.sample_parameters(**fixed))
        if sweep >= sweeps - kept:
            sums += sampler.dishes[:, TABLES]
            discounts += sampler.discounts
            concentrations += sampler.concentrations
    parameters = Parameters(np.repeat(discounts[:, None] / kept, CLASSES, axis=1), concentrations / kept)
    return Posterior((sums / kept).astype(np.float32), parameters, trace)
