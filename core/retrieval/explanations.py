"""Why a document has its score."""

from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Float64Matrix, Float64s, Int64s
from wordprior.core.retrieval.hybrid import SIGNALS, WORDS
from wordprior.core.retrieval.index import Index
from wordprior.core.retrieval.matching import entries_at
from wordprior.core.retrieval.queries import Query
from wordprior.core.retrieval.rankings import Ranking, term_scores, weighting_of
from wordprior.core.top import top_k

MOST_EXPLAINED = 64  # terms of one hit


class TermScore(NamedTuple):
    term: str
    tf: int
    idf: float
    score: float
    share: float


class Explanation(NamedTuple):
    terms: list[TermScore]
    signals: dict[str, float]


def explain(
    index: Index, ranking: Ranking, query: Query, documents: Int64s, scores: Float64s, signals: Float64Matrix | None
) -> list[Explanation]:
    """The signals of a hit sum to its score, and its terms to the signal `words`."""
    collection, counts = index.collection, query.counts
    names, idf = index.names(counts.columns), weighting_of(collection, ranking).idf[counts.columns].tolist()
    frequencies = entries_at(collection.postings, counts.columns, documents)
    parts = term_scores(collection, ranking, query, documents)
    explanations = []
    for hit, score in enumerate(scores.tolist()):
        named = (
            {SIGNALS[WORDS]: score} if signals is None else dict(zip(SIGNALS, signals[:, hit].tolist(), strict=True))
        )
        own = parts[:, hit].astype(np.float64)
        own *= named[SIGNALS[WORDS]] / (own.sum() or 1)
        terms = [
            TermScore(names[term], int(frequencies[term, hit]), idf[term], float(own[term]), float(own[term] / score))
            for term in top_k(np.abs(own), MOST_EXPLAINED)
            if own[term]
        ]
        explanations.append(Explanation(terms, named))
    return explanations
