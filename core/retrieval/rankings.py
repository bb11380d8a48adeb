"""The four rankings, as ways to score rows of term counts."""

from typing import Literal

import numpy as np

from wordprior.core.arrays import Bools, Float32Matrix, Int64s
from wordprior.core.embedding import dot_rows
from wordprior.core.retrieval.index import Collection, Index
from wordprior.core.retrieval.matching import entries_at, holding_any
from wordprior.core.retrieval.maxscore import Ranked, best_completed, best_documents, unranked
from wordprior.core.retrieval.queries import Query
from wordprior.core.retrieval.weighting import Weighting, tfidf
from wordprior.core.sparse import Sparse
from wordprior.core.top import top_k

Ranking = Literal["hybrid", "bm25", "tfidf", "lsa"]

LEAST_COSINE = 1e-3  # anything lower may be a rounding error
_COSINES_AT_ONCE = 1 << 23


def weighting_of(collection: Collection, ranking: Ranking) -> Weighting:
    if ranking == "hybrid":
        return collection.divergence
    return collection.bm25 if ranking == "bm25" else collection.cosine


def top_documents(
    index: Index, ranking: Ranking, counts: Sparse, allowed: Bools, depth: int, completions: int = 0
) -> Ranked:
    """Under `hybrid`, by the words alone."""
    collection = index.collection
    if ranking != "lsa":
        weighting, weights = weighting_of(collection, ranking), _weighted(collection, ranking, counts)
        if completions:
            return best_completed(weighting, weights, completions, allowed, depth)
        return best_documents(weighting, weights, allowed, depth)
    directions, queries = index.require_space().directions, collection.project(counts)
    ranked, step = unranked(counts.height, depth), max(1, _COSINES_AT_ONCE // len(directions))
    barred = np.flatnonzero(~allowed)
    for first in range(0, len(queries), step):
        block = queries[first : first + step]
        products = block @ directions.T if len(block) > 1 else [dot_rows(directions, block[0])]
        for query, cosines in enumerate(products, first):
            cosines[barred] = -np.inf
            best = top_k(cosines, depth)
            best = best[cosines[best] >= LEAST_COSINE]
            ranked.documents[query, : len(best)], ranked.scores[query, : len(best)] = best, np.minimum(cosines[best], 1)
    return ranked


def matching(index: Index, ranking: Ranking, counts: Sparse) -> Bools:
    """Every document that has a score for one query."""
    collection = index.collection
    if ranking == "lsa":
        return dot_rows(collection.space.directions, collection.project(counts)[0]) >= LEAST_COSINE
    return holding_any(collection.postings, counts.columns)


def term_scores(collection: Collection, ranking: Ranking, query: Query, documents: Int64s) -> Float32Matrix:
    """What each term of one query (a row) gives each document (a column)."""
    counts = query.counts
    if ranking == "lsa":
        weights = tfidf(counts, collection.content_idf).values
        impacts = collection.space.terms[counts.columns] @ collection.space.directions[documents].T
    else:
        weights = _weighted(collection, ranking, counts).values
        impacts = entries_at(weighting_of(collection, ranking).impacts, counts.columns, documents)
    scores: Float32Matrix = weights[:, None] * impacts
    if query.completions and ranking != "lsa":
        alternatives = scores[-query.completions :]
        alternatives *= np.arange(query.completions)[:, None] == alternatives.argmax(axis=0)
    return scores


def _weighted(collection: Collection, ranking: Ranking, counts: Sparse) -> Sparse:
    idf = weighting_of(collection, ranking).idf
    return tfidf(counts, idf) if ranking == "tfidf" else counts.with_values(counts.values * idf[counts.columns])
