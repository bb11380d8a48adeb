"""The exact best documents for a query, without scoring all that match."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordprior.core.arrays import Bools, Float32s, Float64Matrix, Float64s, Int32s, Int64s, offsets_of
from wordprior.core.kernels import kernel, lean_inlined, prefetch
from wordprior.core.parallel import blocks, in_parallel
from wordprior.core.retrieval.matching import last_up_to
from wordprior.core.retrieval.weighting import SPARSE, Weighting
from wordprior.core.sparse import Sparse
from wordprior.core.top import new_heap, offer, sort_heap, top_k

_POSTINGS_PER_THREAD = 500_000
_SLACK = 1.001  # keeps bounds above sums that float32 has rounded up
_CAUTION = 1.5  # waiting until the rest is well below the bar leaves far fewer candidates to look up
_BLOCK = 128  # documents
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
    """MaxScore, a term at a time: strongest first, and those with dense rows last.

    The bar is a score that enough documents have already reached. Once the remaining terms together are worth less,
    no new document can make the top, and those terms, whose lists are the longest, are only looked up for candidates.
    """
    (offsets, holders, impacts, _), _, ceilings, dense, dense_rows = weighting
    heap, items = new_heap(ranked.scores.shape[1])
    for query in range(first, last):
        terms = queries.columns[queries.offsets[query] : queries.offsets[query + 1]]
        weights = queries.values[queries.offsets[query] : queries.offsets[query + 1]]
        bounds, priorities, remaining = np.empty(len(terms)), np.empty(len(terms)), 0.0
        for slot in range(len(terms)):
            prefetch(holders, offsets[terms[slot]])
            prefetch(impacts, offsets[terms[slot]])
            bounds[slot] = weights[slot] * ceilings[terms[slot]] * _SLACK
            priorities[slot] = bounds[slot] if dense_rows[terms[slot]] == SPARSE else -1 / (1 + bounds[slot])
            remaining += bounds[slot]
        bar, count, exhaustive = 0.0, 0, False
        for slot in top_k(priorities, len(terms)):
            entries, row = slice(offsets[terms[slot]], offsets[terms[slot] + 1]), dense_rows[terms[slot]]
            if row != SPARSE and (exhaustive or remaining >= bar):
                exhaustive = True
                _add_to_all(dense[row], weights[slot], totals)
            elif row != SPARSE:
                count = _drop_below(bar / _SLACK - remaining, totals, candidates, count)
                for document in candidates[:count]:
                    totals[document] += weights[slot] * dense[row, document]
            elif remaining * _CAUTION >= bar:
                for place in range(len(heap)):
                    heap[place], items[place] = bar, -1
                count = _admit(
                    holders[entries], impacts[entries], weights[slot], totals, candidates, count, allowed, heap, items
                )
                bar = heap[0]
            else:
                count = _drop_below(bar / _SLACK - remaining, totals, candidates, count)
                _add_to_candidates(holders[entries], impacts[entries], weights[slot], totals, candidates[:count])
            remaining -= bounds[slot]
        scores, documents = ranked.scores[query], ranked.documents[query]
        if exhaustive:
            _collect_all(totals, bar, allowed, scores, documents)
        else:
            for document in candidates[:count]:
                _collect(document, totals, bar, allowed, scores, documents)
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
            entry = last_up_to(holders, 0, len(holders), document)
            if holders[entry] == document:
                totals[document] += weight * impacts[entry]


@lean_inlined
def _add_to_all(impacts: Float32s, weight: float, totals: Float32s) -> None:
    for document in range(len(totals)):
        totals[document] += weight * impacts[document]


@lean_inlined
def _collect(document: int, totals: Float32s, bar: float, allowed: Bools, heap: Float64s, items: Int64s) -> None:
    """Offers a document's total, and clears it for the next query."""
    total, totals[document] = np.float64(totals[document]), 0
    if total >= max(bar, heap[0]) and total > 0 and allowed[document]:
        offer(heap, items, total, np.int64(document))  # type: ignore[arg-type]


@lean_inlined
def _collect_all(totals: Float32s, bar: float, allowed: Bools, heap: Float64s, items: Int64s) -> None:
    """Most blocks have nothing good enough, which a loop with no branch sees many documents at a time."""
    for start in range(0, len(totals), _BLOCK):
        block, least, promising = totals[start : start + _BLOCK], np.float32(max(bar, heap[0])), False
        for place in range(len(block)):
            promising |= block[place] >= least
        for place in range(len(block) if promising else 0):
            if block[place] >= least:
                _collect(start + place, totals, bar, allowed, heap, items)
        for place in range(len(block)):
            block[place] = 0
