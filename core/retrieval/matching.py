"""Finds documents in the postings: the best for a query, and those that hold a phrase."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordprior.core.arrays import Bools, Float32Matrix, Float32s, Float64Matrix, Float64s, Int32s, Int64s, offsets_of
from wordprior.core.kernels import kernel, lean_inlined, lean_kernel, prefetch
from wordprior.core.parallel import blocks, in_parallel
from wordprior.core.retrieval.weighting import Weighting
from wordprior.core.sparse import Sparse
from wordprior.core.text.terms import Tokens
from wordprior.core.top import new_heap, offer, sort_heap, top_k

_POSTINGS_PER_THREAD = 500_000
_SLACK = 1.001  # keeps bounds above sums that float32 has rounded up
_CAUTION = 1.5  # waiting until the rest is well below the bar leaves far fewer candidates to look up
_STEPS_PER_SEARCH = 12  # postings that can be scanned in the time of one binary search

_Candidates = NDArray[np.uint32]  # unsigned, so that indexing by one needs no test for a negative


class Ranked(NamedTuple):
    """A row for each query, best first. A row that runs out of matches is filled with document −1."""

    documents: Int64s
    scores: Float64Matrix


def unranked(queries: int, depth: int) -> Ranked:
    return Ranked(np.full((queries, depth), -1, np.int64), np.full((queries, depth), -np.inf))


def best_documents(weighting: Weighting, queries: Sparse, allowed: Bools, depth: int) -> Ranked:
    """The exact top documents by Σ weight × impact, for queries that are rows of positive weights."""
    ranked, offsets = unranked(queries.height, depth), weighting.impacts.offsets
    work = offsets_of(offsets[queries.columns + 1] - offsets[queries.columns])[queries.offsets]

    def rank(share: tuple[int, int]) -> None:
        totals, candidates = np.zeros(len(allowed), np.float32), np.empty(len(allowed) + 1, np.uint32)
        _rank(weighting, queries, *share, allowed, totals, candidates, ranked)

    in_parallel(rank, blocks(work, _POSTINGS_PER_THREAD))
    return ranked


def best_completed(weighting: Weighting, query: Sparse, completions: int, allowed: Bools, depth: int) -> Ranked:
    """For one query, whose last terms are alternatives of which the best counts."""
    totals, best = np.zeros((2, len(allowed)), np.float32)
    for slot, (term, weight) in enumerate(zip(query.columns, query.values, strict=True)):
        holders, impacts = weighting.impacts.row(term)
        if slot < len(query.columns) - completions:
            np.add.at(totals, holders, weight * impacts)
        else:
            np.maximum.at(best, holders, weight * impacts)
    totals += best
    matches = np.flatnonzero((totals > 0) & allowed)
    top, ranked = matches[top_k(totals[matches], depth)], unranked(1, depth)
    ranked.documents[0, : len(top)], ranked.scores[0, : len(top)] = top, totals[top]
    return ranked


def holding_any(postings: Sparse, terms: Int32s) -> Bools:
    holding = np.zeros(postings.width, np.bool_)
    for term in terms.tolist():
        holding[postings.row(term)[0]] = True
    return holding


def holding_phrase(postings: Sparse, tokens: Tokens, word_terms: Int32s, phrase: Int32s) -> Bools:
    """Which documents have these terms side by side, in the title or in the text."""
    holding = np.zeros(postings.width, np.bool_)
    if phrase.min() >= 0:
        rarest = phrase[np.argmin(postings.offsets[phrase + 1] - postings.offsets[phrase])]
        candidates = postings.row(rarest)[0].astype(np.int64)
        holding[candidates] = has_phrase(tokens, word_terms, phrase, candidates)
    return holding


def has_phrase(tokens: Tokens, word_terms: Int32s, phrase: Int32s, documents: Int64s) -> Bools:
    holding = np.zeros(len(documents), np.bool_)
    if len(documents):
        _mark_phrase(tokens, word_terms, phrase, _fallbacks(phrase.tolist()), documents, holding)
    return holding


@kernel
def entries_at(postings: Sparse, terms: Int32s, documents: Int64s) -> Float32Matrix:
    """The postings' value for each term (a row) in each document (a column), or 0."""
    offsets, holders, values, _ = postings
    found = np.zeros((len(terms), len(documents)), np.float32)
    for row in range(len(terms)):
        start, end = offsets[terms[row]], offsets[terms[row] + 1]
        for column in range(len(documents)):
            entry = _last_up_to(holders, start, end, documents[column])
            if holders[entry] == documents[column]:
                found[row, column] = values[entry]
    return found


@lean_inlined
def _last_up_to(holders: Int32s, start: int, end: int, document: int) -> int:
    """A binary search with no branch to mispredict, in a list that is not empty."""
    length = end - start
    while length > 1:
        half = length >> 1
        start += half * (holders[np.uint64(start + half)] <= document)
        length -= half
    return start


@kernel
def _rank(
    weighting: Weighting,
    queries: Sparse,
    first: int,
    last: int,
    allowed: Bools,
    totals: Float32s,
    candidates: _Candidates,
    ranked: Ranked,
) -> None:
    """MaxScore, a term at a time, strongest first.

    The bar is a score that enough documents have already reached. Once the remaining terms together are worth less,
    no new document can make the top, and those terms, whose lists are the longest, are only looked up for candidates.
    """
    (offsets, holders, impacts, _), _, ceilings = weighting
    heap, items = new_heap(ranked.scores.shape[1])
    for query in range(first, last):
        terms = queries.columns[queries.offsets[query] : queries.offsets[query + 1]]
        weights = queries.values[queries.offsets[query] : queries.offsets[query + 1]]
        bounds, remaining = np.empty(len(terms)), 0.0
        for slot in range(len(terms)):
            prefetch(holders, offsets[terms[slot]])
            prefetch(impacts, offsets[terms[slot]])
            bounds[slot] = weights[slot] * ceilings[terms[slot]] * _SLACK
            remaining += bounds[slot]
        bar, count = 0.0, 0
        for slot in top_k(bounds, len(terms)):
            start, end, weight = offsets[terms[slot]], offsets[terms[slot] + 1], weights[slot]
            if remaining * _CAUTION >= bar:
                for place in range(len(heap)):
                    heap[place], items[place] = bar, -1
                count = _admit(
                    holders[start:end], impacts[start:end], weight, totals, candidates, count, allowed, heap, items
                )
                bar = heap[0]
            else:
                count = _drop_below(bar / _SLACK - remaining, totals, candidates, count)
                _add_to_candidates(holders[start:end], impacts[start:end], weight, totals, candidates[:count])
            remaining -= bounds[slot]
        scores, documents = ranked.scores[query], ranked.documents[query]
        for candidate in range(count):
            document = candidates[candidate]
            if totals[document] >= bar and allowed[document]:
                offer(scores, documents, np.float64(totals[document]), np.int64(document))  # type: ignore[arg-type]
            totals[document] = 0
        sort_heap(scores, documents)


@lean_inlined
def _admit(
    holders: Int32s,
    impacts: Float32s,
    weight: float,
    totals: Float32s,
    candidates: _Candidates,
    count: int,
    allowed: Bools,
    heap: Float64s,
    items: Int64s,
) -> int:
    """Adds a term to every document that holds it, and raises the heap's bar. Returns the number of candidates."""
    bar = np.float32(heap[0])
    for entry in range(len(holders)):
        document = np.uint32(holders[entry])
        before = totals[document]
        total = totals[document] = before + weight * impacts[entry]
        candidates[np.uint64(count)] = document
        count += (before == 0) & (total > 0)
        if total > bar and allowed[document]:
            offer(heap, items, np.float64(total), np.int64(document))  # type: ignore[arg-type]
            bar = np.float32(heap[0])
    return count


@lean_inlined
def _drop_below(least: float, totals: Float32s, candidates: _Candidates, count: int) -> int:
    kept = 0
    for candidate in range(count):
        document = candidates[candidate]
        stays = totals[document] >= least
        totals[document] *= np.float32(stays)
        candidates[np.uint64(kept)] = document
        kept += stays
    return kept


@lean_inlined
def _add_to_candidates(
    holders: Int32s, impacts: Float32s, weight: float, totals: Float32s, candidates: _Candidates
) -> None:
    if len(candidates) * _STEPS_PER_SEARCH > len(holders):
        for entry in range(len(holders)):
            document = np.uint32(holders[entry])
            totals[document] += weight * impacts[entry] * np.float32(totals[document] > 0)
    else:
        for candidate in range(len(candidates)):
            document = candidates[candidate]
            entry = _last_up_to(holders, 0, len(holders), document)
            if holders[entry] == document:
                totals[document] += weight * impacts[entry]


def _fallbacks(phrase: list[int]) -> Int64s:
    """Knuth-Morris-Pratt: how much of the phrase is still matched when the word after its first i fails."""
    fallbacks = [-1]
    for term in phrase:
        matched = fallbacks[-1]
        while matched >= 0 and phrase[matched] != term:
            matched = fallbacks[matched]
        fallbacks.append(matched + 1)
    return np.array(fallbacks, np.int64)


@lean_kernel
def _mark_phrase(
    tokens: Tokens, word_terms: Int32s, phrase: Int32s, fallbacks: Int64s, documents: Int64s, holding: Bools
) -> None:
    words, offsets = tokens
    for row in range(len(documents)):
        for passage in range(2 * documents[row], 2 * documents[row] + 2):
            matched = 0
            for position in range(offsets[passage], offsets[passage + 1]):
                while matched >= 0 and phrase[matched] != word_terms[words[position]]:
                    matched = fallbacks[matched]
                matched += 1
                if matched == len(phrase):
                    holding[row] = True
                    break
