"""The default ranking: the best matches by their words, reordered by five more signals."""

import numpy as np

from wordprior.core.arrays import Bools, Float32Matrix, Float32s, Float64Matrix, Float64s, Int32s, Int64s
from wordprior.core.embedding import dot_rows
from wordprior.core.kernels import fast_kernel
from wordprior.core.retrieval.index import Collection
from wordprior.core.retrieval.matching import entries_at, has_phrase, holding_any
from wordprior.core.retrieval.proximity import placement
from wordprior.core.retrieval.queries import Query
from wordprior.core.retrieval.rankings import term_scores
from wordprior.core.retrieval.weighting import tfidf
from wordprior.core.text.terms import count_terms
from wordprior.core.top import new_heap, offer, top_k

SIGNALS = ("words", "pairs", "title", "meaning", "feedback", "neighbors", "known_item")
WORDS, PAIRS, TITLE, MEANING, FEEDBACK, NEIGHBORS, KNOWN_ITEM = range(len(SIGNALS))

POOL = 200  # fixed, so that the order does not depend on the page asked for
FEW = 10  # so few documents fitting a query exactly suggests that one of them is what is sought

_PAIRS_WEIGHT, _TITLE_WEIGHT, _MEANING_WEIGHT = 0.12, 0.2, 0.25  # beside 1 for the words
_FEEDBACK_SHARE, _NEIGHBORS_SHARE = 0.4, 0.3
_FEEDBACK_DOCUMENTS, _FEEDBACK_WORDS, _FEEDBACK_TERMS, _FEEDBACK_SHARPNESS = 10, 2000, 20, 8
_NEIGHBOR_COUNT = 5


def rerank(
    collection: Collection, query: Query, matches: Int64s, scores: Float64s, allowed: Bools
) -> tuple[Int64s, Float64Matrix]:
    """Takes matches, best first by `divergence`. Gives them in their new order, with a row of scores per signal."""
    titled = np.flatnonzero(collection.titles == query.fingerprint)
    titled = titled[allowed[titled]][:POOL]
    documents, scores, pooled = _with_titled(collection, query, matches, scores, titled)
    signals = np.zeros((len(SIGNALS), len(documents)))
    signals[WORDS] = scores / scores[0]
    pool, own = documents[:pooled], signals[:, :pooled]
    own[PAIRS], own[TITLE], own[KNOWN_ITEM] = _literal_signals(collection, query, pool)
    if len(titled):
        own[KNOWN_ITEM, np.isin(pool, titled)] = 4
    directions = collection.space.directions[pool]
    own[MEANING] = _MEANING_WEIGHT * _scaled(dot_rows(directions, collection.project(query.counts)[0]))

    signals[:FEEDBACK] *= (1 - _FEEDBACK_SHARE) / own[:FEEDBACK].sum(axis=0).max()
    own[FEEDBACK] = _FEEDBACK_SHARE * _scaled(_feedback(collection, pool, own[:FEEDBACK].sum(axis=0)))
    if directions.shape[1]:
        own[NEIGHBORS] = _NEIGHBORS_SHARE * _mean_of_neighbors(directions, own[:NEIGHBORS].sum(axis=0))
        signals[:NEIGHBORS] *= 1 - _NEIGHBORS_SHARE
    # Among known items only the query's own words count: what other documents say would blur the choice.
    own[MEANING:KNOWN_ITEM] *= own[KNOWN_ITEM] == 0
    order = np.argsort(-signals.sum(axis=0), kind="stable")
    return documents[order], signals[:, order]


def _with_titled(
    collection: Collection, query: Query, matches: Int64s, scores: Float64s, titled: Int64s
) -> tuple[Int64s, Float64s, int]:
    """Moves the documents whose title is the query into the pool, and gives its size."""
    if len(titled) == 0:
        return matches, scores, min(POOL, len(matches))
    added = np.setdiff1d(titled, matches[:POOL])
    added_scores = term_scores(collection, "hybrid", query, added).sum(axis=0)
    added, added_scores = added[added_scores > 0], added_scores[added_scores > 0]
    rest = POOL + np.flatnonzero(~np.isin(matches[POOL:], added))
    documents = np.concatenate((matches[:POOL], added, matches[rest]))
    return documents, np.concatenate((scores[:POOL], added_scores, scores[rest])), len(documents) - len(rest)


def _literal_signals(collection: Collection, query: Query, pool: Int64s) -> tuple[Float32s, Float32s, Float64s]:
    """Pairs, title, and a point for each ever stricter fit to the query that few documents have."""
    completions = query.counts.columns[len(query.counts.columns) - query.completions :]
    pairs, title, in_order = placement(collection, query.sequence, completions, pool)
    complete = _holding_all(collection, query.sequence, pool)
    if query.completions:
        complete &= holding_any(collection.postings, completions)[pool]
    in_order &= complete
    verbatim = in_order & (len(query.phrase) > 1)  # stop words and all, which tells vitamin A from vitamin C
    verbatim[verbatim] = has_phrase(collection.tokens, collection.lexicon.word_terms, query.phrase, pool[verbatim])
    fit = _if_few(complete) + _if_few(in_order) + _if_few(verbatim)
    return _PAIRS_WEIGHT * (_scaled(pairs) + verbatim), _TITLE_WEIGHT * title, fit


def _holding_all(collection: Collection, terms: Int32s, documents: Int64s) -> Bools:
    holding = np.ones(len(documents), np.bool_)
    for first in range(0, len(terms), 8):  # a long query rules everything out within its first terms
        if holding.any():
            holding[holding] = entries_at(collection.postings, terms[first : first + 8], documents[holding]).all(axis=0)
    return holding


def _if_few(flags: Bools) -> Float64s:
    return np.where(flags, float(np.count_nonzero(flags) <= FEW), 0.0)


def _scaled(values: Float32s) -> Float32s:
    """From 0 to 1, unless all are no more than rounding errors."""
    return np.asarray(np.maximum(values, 0) / max(values.max(), 1e-3))


def _feedback(collection: Collection, pool: Int64s, scores: Float64s) -> Float32s:
    """Each document's score for the strongest terms of the best ones. A clear winner has the say nearly alone."""
    best = top_k(scores, _FEEDBACK_DOCUMENTS)
    lexicon, (impacts, idf, *_) = collection.lexicon, collection.divergence
    counts = count_terms(collection.words_of(pool[best], _FEEDBACK_WORDS), lexicon.size, lexicon.word_terms)
    vectors, trust = tfidf(counts, collection.content_idf), (scores[best] / scores[best[0]]) ** _FEEDBACK_SHARPNESS
    terms, repeats = np.unique(vectors.columns, return_inverse=True)
    weights = np.bincount(repeats, vectors.values * trust[vectors.rows()]).astype(np.float64)
    kept = top_k(weights, _FEEDBACK_TERMS)
    return np.asarray((weights * idf[terms])[kept].astype(np.float32) @ entries_at(impacts, terms[kept], pool))


@fast_kernel
def _mean_of_neighbors(directions: Float32Matrix, scores: Float64s) -> Float64s:
    """For each document, the mean score of those nearest to it, weighted by cosine; with none near, its own."""
    size = len(scores)
    cosines, means = np.zeros((size, size), np.float32), np.empty(size)
    for document in range(size):
        for other in range(document + 1, size):
            cosine = np.float32(0)
            for axis in range(directions.shape[1]):
                cosine += directions[document, axis] * directions[other, axis]
            cosines[document, other] = cosines[other, document] = cosine
        nearest, neighbors = new_heap(_NEIGHBOR_COUNT)
        for other in range(size):
            if cosines[document, other] > nearest[0]:
                offer(nearest, neighbors, np.float64(cosines[document, other]), other)
        weight = 1e-3
        total = weight * scores[document]
        for place in range(_NEIGHBOR_COUNT):
            if nearest[place] > 0:
                total += nearest[place] * scores[neighbors[place]]
                weight += nearest[place]
        means[document] = total / weight
    return means
