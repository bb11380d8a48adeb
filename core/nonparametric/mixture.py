"""Fits a Pitman-Yor mixture by collapsed Gibbs sampling, with its concentration, discount and priors."""

from collections.abc import Iterator
from itertools import count
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from wordprior.core.arrays import Int32s
from wordprior.core.nonparametric.gaussian import Gaussian
from wordprior.core.nonparametric.gibbs import Process, fill, split_or_merge, sweep
from wordprior.core.nonparametric.multinomial import Multinomial
from wordprior.core.nonparametric.restaurant import census_of, sample_concentration, sample_discount
from wordprior.core.training import Progress

Family = TypeVar("Family", Multinomial, Gaussian)

_PROPOSALS = (3, 50)  # the fewest and most splits and merges to try in a sweep
_ITEMS_FOR_PROPOSALS = 50_000
_WARM_UP = 5  # sweeps before the priors are inferred: the first seating would teach them that clusters are all alike


class Sampling(NamedTuple):
    sweeps: int = 30
    most: int = 200
    concentration: float | None = None
    """Inferred if None, as is the discount."""
    discount: float | None = 0.0
    seed: int = 0


class State(NamedTuple, Generic[Family]):
    family: Family
    process: Process
    seating: Int32s
    """Clusters are numbered from the largest."""


def by_size(seating: Int32s) -> Int32s:
    """The same clusters, numbered from the largest."""
    ranks = np.argsort(np.argsort(-np.bincount(seating), kind="stable"))
    return ranks.astype(np.int32)[seating]


def reseated(state: State[Family], random: np.random.Generator, *, greedy: bool = False) -> Int32s:
    """The seating after one sweep. A greedy one moves each item to its likeliest cluster."""
    family, process, seating = state.family, state.process, state.seating.copy()
    tables = family.empty_tables(process.most)
    fill(tables, seating)
    uniforms = np.full(family.size, -1.0) if greedy else random.random(family.size)
    sweep(tables, process, seating, random.permutation(family.size), uniforms)
    return by_size(seating)


def _with_sampled_process(
    process: Process, seating: Int32s, sampling: Sampling, random: np.random.Generator
) -> Process:
    sizes = np.bincount(seating)
    census = census_of(sizes, np.array([len(seating)]), np.array([len(sizes)]))
    concentration, discount, most = process
    if sampling.concentration is None:
        concentration = sample_concentration(census, discount, concentration, random)
    if sampling.discount is None:
        discount = sample_discount(census, discount, concentration, random)
    return Process(concentration, discount, most)


def chain(family: Family, sampling: Sampling, random: np.random.Generator) -> Iterator[State[Family]]:
    """The state after each sweep, without end. It starts from many clusters, which die more easily than they form."""
    process = Process(
        float(sampling.concentration or 1), float(sampling.discount or 0), min(sampling.most, family.size)
    )
    seating = by_size(family.first_seating(process.most, random))
    proposals = min(int(np.clip(_ITEMS_FOR_PROPOSALS // family.size, *_PROPOSALS)), family.size - 1)
    for done in count():
        seating = reseated(State(family, process, seating), random)
        if done >= _WARM_UP:
            scratch = family.empty_tables(3)
            for _ in range(proposals):
                split_or_merge(scratch, process, seating, random)
            family = family.with_sampled_prior(seating, random)
            process = _with_sampled_process(process, seating, sampling, random)
        yield State(family, process, by_size(seating))


def fit_mixture(family: Family, sampling: Sampling, progress: Progress) -> tuple[State[Family], list[int]]:
    """The last state, with each item then moved to its likeliest cluster, and the number of clusters by sweep."""
    random = np.random.default_rng(sampling.seed)
    states, trace = chain(family, sampling, random), []
    for done in range(sampling.sweeps):
        progress("Sampling the clusters", done / sampling.sweeps)
        state = next(states)
        trace.append(int(state.seating.max()) + 1)
    return State(state.family, state.process, reseated(state, random, greedy=True)), trace
