"""Customers and tables, and the back-off model that they fold into.

With c customers and t tables in a context u, and u′ the context less its earliest word (Teh 2006):

    P(w | u) = (c_uw − d·t_uw + (θ + Σ_v d·t_uv) · P(w | u′)) / (θ + c_u)

The tables in u are customers in u′. Each order has a concentration θ, and a discount d for each class of c_uw.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Bools, Float32s, Float64Matrix, Float64s, Int32s
from wordprior.core.bundle import stored
from wordprior.core.kernels import lean_inlined, lean_kernel, prefetch
from wordprior.core.language.ngram.lookup import chunks
from wordprior.core.language.ngram.trie import Trie, as_stored
from wordprior.core.language.stream import BEGIN
from wordprior.core.parallel import in_parallel
from wordprior.core.text.vocabulary import ABSENT

TABLE_POWER = 0.3
"""Expected inference takes c customers to sit at c^0.3 tables."""
CLASS_FLOORS = (1.0, 1.1, 2.0, 3.0)
"""The fewest customers of each class that has a discount of its own."""
CLASSES = len(CLASS_FLOORS)
NEVER = -99 * float(np.log(10))
"""The logprob of `<s>`, as ARPA has it."""


@stored("ngram-parameters")
class Parameters(NamedTuple):
    """A row for each order."""

    discounts: Float64Matrix
    concentrations: Float64s


class Seating(NamedTuple):
    """For each node uw: c_uw and t_uw."""

    customers: Float32s
    tables: Float32s


@lean_inlined
def class_of(customers: float) -> int:
    return (customers >= CLASS_FLOORS[1]) + (customers >= CLASS_FLOORS[2]) + (customers >= CLASS_FLOORS[3])


def inner_nodes(trie: Trie) -> list[slice]:
    """The n-grams whose customers are the tables of longer ones: those below the top order that `<s>` does not open."""
    ranges, (first, last) = [], (BEGIN, BEGIN + 1)
    for order in range(1, trie.order):
        ranges += [slice(trie.level(order).start, first), slice(last, trie.level(order).stop)]
        first, last = trie.nodes.firsts[[first, last]].tolist()
    return ranges


def seat(trie: Trie, suffixes: Int32s, seating: Seating, *, sampled: bool = False, pruned: Bools | None = None) -> None:
    """Works out a seating in place, from the customers that the text itself sends, which are its counts.

    If the tables were `sampled`, they stay. A `pruned` n-gram has no table to share, so it sends all its customers on.
    """
    customers, tables = seating

    def lay_tables(chunk: tuple[int, int]) -> None:
        nodes = slice(*chunk)
        if not sampled:
            np.power(customers[nodes], np.float32(TABLE_POWER), out=tables[nodes])
        if pruned is not None:
            np.copyto(tables[nodes], customers[nodes], where=pruned[nodes])

    for nodes in inner_nodes(trie):
        customers[nodes] = 0
    for order in range(trie.order, 0, -1):
        level = trie.level(order)
        in_parallel(lay_tables, chunks(level))
        if order > 1:
            _send_on(tables[level], suffixes[level], customers)


@lean_kernel
def _send_on(tables: Float32s, suffixes: Int32s, customers: Float32s) -> None:
    for node in range(len(tables)):
        prefetch(customers, suffixes[min(node + 32, len(tables) - 1)])
        customers[suffixes[node]] += tables[node]


def fold(trie: Trie, suffixes: Int32s, seating: Seating, parameters: Parameters, pruned: Bools | None = None) -> None:
    """Writes the model into the trie: P(w | u) for each node uw, and (θ + Σ d·t) / (θ + c_u) as u's back-off weight."""
    _, logprobs, firsts, backoffs, _ = trie.nodes
    uniform, dropped = uniform_probability(trie), np.zeros(0, np.bool_) if pruned is None else pruned

    def fold_contexts(order: int, cuts: Int32s) -> Float32s:
        """Leaves plain probabilities in `logprobs`, for the next order to build on."""
        weights = np.empty(len(cuts) - 1, np.float32)
        discounts, concentration = parameters.discounts[order - 1], parameters.concentrations[order - 1]
        _fold(cuts, suffixes, seating, dropped, discounts, concentration, uniform, logprobs, weights)
        return weights

    def fold_chunk(order: int, chunk: tuple[int, int]) -> None:
        backoffs[slice(*chunk)] = _logarithms(fold_contexts(order, firsts[chunk[0] : chunk[1] + 1].copy()))

    def take_logarithms(chunk: tuple[int, int]) -> None:
        logprobs[slice(*chunk)] = as_stored(_logarithms(logprobs[slice(*chunk)]))

    fold_contexts(1, trie.levels[:2].astype(np.int32))
    for order in range(2, trie.order + 1):
        in_parallel(partial(fold_chunk, order), chunks(trie.level(order - 1)))
    in_parallel(take_logarithms, chunks(slice(0, trie.size)))
    logprobs[BEGIN] = NEVER


def uniform_probability(trie: Trie) -> float:
    """What the empty context backs off to: every word but `<s>` is as likely."""
    return 1 / (int(trie.levels[1]) - 1)


def _logarithms(probabilities: Float32s) -> Float32s:
    return np.log(np.maximum(probabilities, np.finfo(np.float32).tiny))


@lean_kernel
def _fold(
    cuts: Int32s,
    suffixes: Int32s,
    seating: Seating,
    pruned: Bools,
    discounts: Float64s,
    concentration: float,
    uniform: float,
    probabilities: Float32s,
    weights: Float32s,
) -> None:
    customers, tables = seating
    for context in range(len(weights)):
        total = shared = concentration
        for node in range(cuts[context], cuts[context + 1]):
            prefetch(probabilities, suffixes[min(node + 32, len(suffixes) - 1)])
            discount = 1.0 if len(pruned) and pruned[node] else discounts[class_of(customers[node])]
            probabilities[node] = max(customers[node] - discount * tables[node], 0.0)
            total += customers[node]
            shared += discount * tables[node]
        weights[context] = shared / total if total > 0 else 1.0
        for node in range(cuts[context], cuts[context + 1]):
            own = probabilities[node] / total if total > 0 else 0.0
            shorter = uniform if suffixes[node] == ABSENT else probabilities[suffixes[node]]
            probabilities[node] = own + weights[context] * shorter
