"""The term-weighting formulas. Under each, a document scores Σ count in the query × idf × impact."""

from typing import Any, NamedTuple

import numpy as np

from wordprior.core.arrays import Float32Matrix, Float32s, Int32s, Int64s
from wordprior.core.kernels import lean_kernel
from wordprior.core.sparse import Sparse

K1, B = 1.5, 0.75
SPARSE = -1
_DENSE_SHARE = 1 / 16  # of the documents


class Weighting(NamedTuple):
    impacts: Sparse
    """A row for each term, of what it is worth in each document that holds it."""
    idf: Float32s
    ceilings: Float32s
    """Each term's highest impact."""
    dense: Float32Matrix
    """The commonest terms' rows again, in full, which are quicker to add up and to look into."""
    dense_rows: Int32s
    """Each term's row there, or SPARSE."""


def bm25(postings: Sparse, lengths: Float32s) -> Weighting:
    """idf = ln(1 + (N − df + ½) / (df + ½)); impact = tf / (tf + k1·(1 − b + b·length / mean length))."""
    holders = np.diff(postings.offsets)
    idf = np.log1p((postings.width - holders + 0.5) / (holders + 0.5))
    return _weighting(_saturated(postings, K1 * (1 - B + B * lengths / lengths.mean())), idf)


def divergence(postings: Sparse, lengths: Float32s, occurrences: Int64s) -> Weighting:
    """Divergence from randomness, model In_expB2 (Amati and van Rijsbergen, 2002), which has no constant to tune.

    With F occurrences spread at random, n = N·(1 − (1 − 1/N)^F) documents would hold the term.
    idf = log₂((N + 1) / (n + ½))·(F + 1) / df; impact = t / (t + 1), where t = tf·log₂(1 + mean length / length).
    """
    documents = postings.width
    expected = documents * (1 - (1 - 1 / documents) ** occurrences)
    idf = np.log2((documents + 1) / (expected + 0.5)) * (occurrences + 1) / np.diff(postings.offsets)
    return _weighting(_saturated(postings, 1 / np.log2(1 + lengths.mean() / lengths)), idf)


def cosine(postings: Sparse) -> Weighting:
    """An impact is an entry of the document's TF-IDF vector of length 1."""
    idf = smooth_idf(postings)
    weights = (1 + np.log(postings.values)) * np.repeat(idf, np.diff(postings.offsets))
    lengths = np.sqrt(np.bincount(postings.columns, weights * weights, postings.width), dtype=np.float32)
    return _weighting(postings.with_values(weights / lengths[postings.columns]), idf)


def smooth_idf(postings: Sparse) -> Float32s:
    """1 + ln((N + 1) / (df + 1)), which leaves some weight to a term that is in every document."""
    return np.asarray(1 + np.log((postings.width + 1) / (np.diff(postings.offsets) + 1)), np.float32)


def tfidf(counts: Sparse, idf: Float32s) -> Sparse:
    """Rows of (1 + ln tf)·idf, scaled to length 1. A count below 1 is taken as it is."""
    damped = np.minimum(counts.values, 1) + np.log(np.maximum(counts.values, 1))
    return counts.with_values(damped * idf[counts.columns]).normalized()


def _weighting(impacts: Sparse, idf: Any) -> Weighting:
    holders = np.diff(impacts.offsets)
    common = np.flatnonzero(holders >= _DENSE_SHARE * impacts.width)
    # No more of them than take as much memory as the postings do.
    common = common[np.argsort(-holders[common], kind="stable")][: 2 * len(impacts.values) // impacts.width]
    dense, dense_rows = np.zeros((len(common), impacts.width), np.float32), np.full(impacts.height, SPARSE, np.int32)
    for row, term in enumerate(common.tolist()):
        dense[row].put(*impacts.row(term))
        dense_rows[term] = row
    ceilings = np.maximum.reduceat(impacts.values, impacts.offsets[:-1])
    return Weighting(impacts, idf.astype(np.float32), ceilings, dense, dense_rows)


def _saturated(postings: Sparse, halfway: Any) -> Sparse:
    impacts = np.empty_like(postings.values)
    _saturate(postings, halfway.astype(np.float32), impacts)
    return postings.with_values(impacts)


@lean_kernel
def _saturate(postings: Sparse, halfway: Float32s, impacts: Float32s) -> None:
    _, documents, counts, _ = postings
    for entry in range(len(counts)):
        impacts[entry] = counts[entry] / (counts[entry] + halfway[np.uint32(documents[entry])])
