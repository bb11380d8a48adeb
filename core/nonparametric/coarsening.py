"""Merges clusters of texts that differ only in ways that nobody would call a topic.

No topic is truly a multinomial, so with enough text the posterior keeps adding clusters for wording and style.
A coarsened posterior (Miller and Dunson 2019) raises the likelihood to a power below 1, and keeps only what a few
words of each text would show.
"""

import numpy as np

from wordprior.core.arrays import Float64s, Int32s
from wordprior.core.nonparametric.gibbs import Process
from wordprior.core.nonparametric.mixture import State, by_size, reseated
from wordprior.core.nonparametric.multinomial import Multinomial

_USUAL_EVIDENCE = 5.0
_SHORTEST = 8  # words; the clusters of shorter texts need merging too
_SWALLOWED = 0.75
_STAGES = (1.65, 1.35, 1.15, 1.0)
_SETTLING_SWEEPS = 3


def coarsen(state: State[Multinomial], evidence: float | None, random: np.random.Generator) -> tuple[Int32s, float]:
    """The seating when an average item counts as `evidence` words, and that number.

    By default it is 5, raised for as long as one cluster swallows a corpus that is all on one broad subject.
    """
    length = max(len(state.family.items.columns) / state.family.size, _SHORTEST)
    words = evidence or _USUAL_EVIDENCE
    while True:
        seating = _coarsened(state, words / length, random)
        if evidence or words >= length or np.mean(seating == 0) <= _SWALLOWED:
            return seating, words
        words *= 1.25


def _coarsened(state: State[Multinomial], power: float, random: np.random.Generator) -> Int32s:
    """The power falls in stages, and the items resettle after each."""
    family, (concentration, discount, _), seating = state
    for stage in _STAGES:
        seating = merge_clusters(State(family, state.process, seating), min(1.0, power * stage))
        for _ in range(_SETTLING_SWEEPS):
            process = Process(concentration, discount, int(seating.max()) + 1)
            seating = reseated(State(family, process, seating), random, greedy=True)
    return seating


def merge_clusters(state: State[Multinomial], power: float) -> Int32s:
    """Merges while that raises prior·likelihood^power, first the pair that the lowest likelihood would hold apart."""
    from scipy.special import gammaln

    family, (_, discount, _), seating = state.family, state.process, state.seating.copy()
    counts = family.counts(seating).to_scipy().astype(np.int32).toarray()
    sizes, totals = np.bincount(seating).astype(np.float64), counts.sum(axis=0)
    by_count = gammaln(np.arange(family.size * 2 + 1) + family.prior) - gammaln(family.prior)
    mass, alive = family.prior * family.items.width, np.ones(len(sizes), np.bool_)

    def strains(cluster: int) -> Float64s:
        """For merging with each other: the log likelihood lost, over the log prior gained."""
        rows = counts[counts[:, cluster] > 0]
        own, size, total = rows[:, cluster, None], sizes[cluster], totals[cluster]
        lost = (by_count[own] + by_count[rows] - by_count[rows + own]).sum(axis=0)
        lost += gammaln(mass) + gammaln(mass + total + totals) - gammaln(mass + total) - gammaln(mass + totals)
        gained = gammaln(size + sizes - discount) - gammaln(size - discount) - gammaln(sizes - discount)
        return np.where(alive & (np.arange(len(sizes)) != cluster), lost / np.maximum(gained, 1), np.inf)

    pairs = np.array([strains(cluster) for cluster in range(len(sizes))])
    while pairs.min() * power < 1:
        kept, gone = sorted(divmod(int(pairs.argmin()), len(sizes)))
        seating[seating == gone], alive[gone] = kept, False
        counts[:, kept] += counts[:, gone]
        sizes[kept], totals[kept] = sizes[kept] + sizes[gone], totals[kept] + totals[gone]
        pairs[gone] = pairs[:, gone] = np.inf
        pairs[kept] = pairs[:, kept] = strains(kept)
    return by_size(seating)
