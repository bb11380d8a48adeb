"""Clusters of sets of words: each cluster is a multinomial, integrated out under a Dirichlet prior."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Float32Matrix, Float64Matrix, Float64s, Int32Matrix, Int32s, Int64s
from wordprior.core.kernels import kernel, lean_inlined, prefetch
from wordprior.core.nonparametric.restaurant import slice_sample
from wordprior.core.sparse import Sparse, sparse_from

_LOG_PRIOR_RANGE = (math.log(1e-3), math.log(1e2))


class WordTables(NamedTuple):
    """The items, and what the sampler knows of the words seated in each cluster."""

    offsets: Int64s
    words: Int32s
    prior: float
    counts: Int32Matrix
    """By word, then cluster."""
    gains: Float32Matrix
    """log(1 + count / prior), kept so that scoring an item only adds up rows."""
    totals: Int64s


@lean_inlined
def move_words(tables: WordTables, item: int, cluster: int, sign: int) -> None:
    offsets, words, prior, counts, gains, totals = tables
    for entry in range(offsets[item], offsets[item + 1]):
        word = np.uint32(words[entry])
        counts[word, cluster] += sign
        gains[word, cluster] = math.log(1 + counts[word, cluster] / prior)
    totals[cluster] += sign * (offsets[item + 1] - offsets[item])


@lean_inlined
def _log_share(total: float, length: int, prior: float, width: int) -> float:
    """log β^n / (N + Vβ)(N + Vβ + 1)…: the probability of n distinct words that a cluster of N words lacks."""
    mass = total + prior * width
    return length * math.log(prior) + math.lgamma(mass) - math.lgamma(mass + length)


@lean_inlined
def score_words(tables: WordTables, item: int, clusters: int, scores: Float64s) -> None:
    """log Π (count + β) / (N + Vβ)(N + Vβ + 1)…, over the item's words."""
    offsets, words, prior, _, gains, totals = tables
    start, end = offsets[item], offsets[item + 1]
    for entry in range(start, end):
        prefetch(gains, words[entry])
    for cluster in range(clusters):
        scores[cluster] = _log_share(totals[cluster], end - start, prior, len(gains))
    for entry in range(start, end):
        word = np.uint32(words[entry])
        for cluster in range(clusters):
            scores[cluster] += gains[word, cluster]


@kernel
def _score_items(items: Sparse, counts: Sparse, totals: Float64s, prior: float, scores: Float64Matrix) -> None:
    for item in range(len(scores)):
        start, end = items.offsets[item], items.offsets[item + 1]
        for cluster in range(len(totals)):
            scores[item, cluster] = _log_share(totals[cluster], end - start, prior, items.width)
        for word in items.columns[start:end]:
            for entry in range(counts.offsets[word], counts.offsets[word + 1]):
                scores[item, counts.columns[entry]] += math.log(1 + counts.values[entry] / prior)


def log_probabilities(items: Sparse, counts: Sparse, totals: Float64s, prior: float) -> Float64Matrix:
    """What `score_words` gives, by item and then cluster, from the sparse counts of a finished model."""
    scores = np.empty((items.height, len(totals)))
    _score_items(items, counts, totals, prior, scores)
    return scores


@dataclass(frozen=True, eq=False)
class Multinomial:
    """Items as rows of distinct words, under a symmetric prior of β pseudo-counts a word."""

    items: Sparse
    prior: float = 0.1

    @property
    def size(self) -> int:
        return self.items.height

    def empty_tables(self, clusters: int) -> WordTables:
        shape = (self.items.width, clusters)
        counts, gains, totals = np.zeros(shape, np.int32), np.zeros(shape, np.float32), np.zeros(clusters, np.int64)
        return WordTables(self.items.offsets, self.items.columns, self.prior, counts, gains, totals)

    def first_seating(self, most: int, random: np.random.Generator) -> Int32s:
        return random.integers(min(most, self.size // 2 + 1), size=self.size, dtype=np.int32)

    def counts(self, seating: Int32s) -> Sparse:
        """How many items of each cluster (a column) hold each word (a row)."""
        from scipy.sparse import coo_array

        places = (self.items.columns, seating[self.items.rows()])
        ones = np.ones(len(self.items.columns), np.float32)
        return sparse_from(coo_array((ones, places), (self.items.width, seating.max() + 1)))

    def sums(self, seating: Int32s) -> Int32Matrix:
        """What adds up when clusters merge: the dense counts, and then a row of their totals."""
        counts = self.counts(seating).to_scipy().astype(np.int32).toarray()
        return np.vstack((counts, counts.sum(axis=0, dtype=np.int32)))

    def merging_losses(self, sums: Int32Matrix, cluster: int) -> Float64s:
        """For each other cluster, log P(the two apart) − log P(the two merged). Only shared words tell."""
        from scipy.special import gammaln

        shared, totals, mass = sums[:-1][sums[:-1, cluster] > 0], sums[-1], self.prior * self.items.width
        own, rising = shared[:, cluster, None], self._log_rising
        by_word = (rising[own] + rising[shared] - rising[shared + own]).sum(axis=0)
        apart = gammaln(mass + totals[cluster]) + gammaln(mass + totals)
        return np.asarray(by_word + gammaln(mass) + gammaln(mass + totals[cluster] + totals) - apart)

    @cached_property
    def _log_rising(self) -> Float64s:
        """log β(β + 1)…(β + n − 1), for each count n."""
        return np.concatenate(([0.0], np.cumsum(np.log(self.prior + np.arange(2 * self.size)))))

    def with_sampled_prior(self, seating: Int32s, random: np.random.Generator) -> "Multinomial":
        """One step of a Markov chain on β's posterior, under a log-uniform prior."""
        from scipy.special import gammaln

        times = np.bincount(self.counts(seating).values.astype(np.int64))
        counts = np.flatnonzero(times)
        totals = np.bincount(seating, np.diff(self.items.offsets))

        def log_density(logarithm: float) -> float:
            prior = math.exp(logarithm)
            mass = prior * self.items.width
            by_word = times[counts] @ (gammaln(counts + prior) - gammaln(prior))
            return float(by_word + (gammaln(mass) - gammaln(mass + totals)).sum())

        return replace(self, prior=math.exp(slice_sample(log_density, math.log(self.prior), *_LOG_PRIOR_RANGE, random)))
