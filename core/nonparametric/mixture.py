"""Fits a Pitman-Yor mixture by collapsed Gibbs sampling, with its concentration, discount and priors."""

from collections.abc import Iterator
from itertools import count
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from wordprior.core.arrays import Float64s, Int32s
from wordprior.core.nonparametric.gaussian import Gaussian
from wordprior.core.nonparametric.gibbs import Process, fill, split_or_merge, sweep
from wordprior.core.nonparametric.multinomial import Multinomial
from wordprior.core.nonparametric.restaurant import census_of, sample_concentration, sample_discount
from wordprior.core.training import Progress

Family = TypeVar("Family", Multinomial, Gaussian)

_PROPOSALS = (3, 50)  # the fewest and most splits and merges to try in a sweep
_ITEMS_FOR_PROPOSALS = 50_000
_SETTLING_SWEEPS = 3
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
    """A mode of the posterior near the chain's last state, and the number of clusters after each sweep."""
    random = np.random.default_rng(sampling.seed)
    states, trace = chain(family, sampling, random), []
    for done in range(sampling.sweeps):
        progress("Sampling the clusters", done / sampling.sweeps)
        state = next(states)
        trace.append(int(state.seating.max()) + 1)
    return settled(state, 1.0, random), trace


def settled(state: State[Family], power: float, random: np.random.Generator) -> State[Family]:
    """Merges clusters while that raises prior·likelihood^power, then moves items to their likeliest clusters."""
    seating = _merged(state, power)
    for _ in range(_SETTLING_SWEEPS):
        process = state.process._replace(most=int(seating.max()) + 1)
        seating = reseated(State(state.family, process, seating), random, greedy=True)
    return State(state.family, state.process, seating)


def _merged(state: State[Family], power: float) -> Int32s:
    from scipy.special import gammaln

    family, (concentration, discount, _), seating = state.family, state.process, state.seating.copy()
    sums, sizes = family.sums(seating), np.bincount(seating)
    alive, opening = np.ones(len(sizes), np.bool_), np.log(concentration + discount * (len(sizes) - 1))

    def strains(cluster: int) -> Float64s:
        """For merging with each other cluster: the log likelihood lost, over the log prior gained."""
        size = sizes[cluster]
        gained = gammaln(size + sizes - discount) - gammaln(size - discount) - gammaln(sizes - discount)
        gained += gammaln(1 - discount) - opening
        others = alive & (np.arange(len(sizes)) != cluster)
        return np.where(others, family.merging_losses(sums, cluster) / np.maximum(gained, 1), np.inf)

    pairs = np.array([strains(cluster) for cluster in range(len(sizes))])
    while pairs.min() * power < 1:
        kept, gone = divmod(int(pairs.argmin()), len(sizes))
        seating[seating == gone], alive[gone] = kept, False
        sums[..., kept] += sums[..., gone]
        sizes[kept] += sizes[gone]
        pairs[gone] = pairs[:, gone] = np.inf
        pairs[kept] = pairs[:, kept] = strains(kept)
    return by_size(seating)
