"""Answers queries: filters, ranks, pages, and says what was asked about the matches."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Bools, Float64Matrix, Float64s, Int64s
from wordprior.core.errors import InputError
from wordprior.core.retrieval.columns import Condition, Value
from wordprior.core.retrieval.explanations import Explanation, explain
from wordprior.core.retrieval.highlights import Highlights, highlight
from wordprior.core.retrieval.hybrid import POOL, rerank
from wordprior.core.retrieval.index import Index
from wordprior.core.retrieval.queries import Correction, Queries, operators_in, read_queries, read_query, satisfying
from wordprior.core.retrieval.rankings import Ranking, matching, top_documents

MAX_HIGHLIGHTED = 1 << 26  # bytes of text in one request
_QUERIES_AT_ONCE = 4096


@dataclass(frozen=True)
class Search:
    """What is asked of every query in a batch."""

    ranking: Ranking = "hybrid"
    top_k: int = 10
    offset: int = 0
    filter: Mapping[str, Condition] | None = None
    operators: bool = True
    prefix: bool = False
    typos: bool = True
    count: bool = False
    facets: Sequence[str] = ()
    facet_size: int = 10
    highlight: bool = False
    explain: bool = False


@dataclass
class Details:
    """What was asked for beyond the hits, and the corrections made."""

    corrections: list[Correction] = field(default_factory=list)
    total: int | None = None
    facets: dict[str, list[tuple[Value, int]]] = field(default_factory=dict)
    highlights: list[Highlights] = field(default_factory=list)
    explanations: list[Explanation] = field(default_factory=list)


class Results(NamedTuple):
    """A row of `top_k` for each query, filled up with document −1, and details for the queries that have any."""

    documents: Int64s
    scores: Float64Matrix
    details: dict[int, Details]


class _Page(NamedTuple):
    documents: Int64s
    scores: Float64s
    signals: Float64Matrix | None = None


def search(index: Index, texts: list[str], asked: Search) -> Results:
    results = Results(np.full((len(texts), asked.top_k), -1, np.int64), np.zeros((len(texts), asked.top_k)), {})
    depth = max(asked.offset + asked.top_k, POOL if asked.ranking == "hybrid" else 1)
    wants_details = asked.count or asked.facets or asked.highlight or asked.explain
    one_by_one = wants_details or asked.ranking == "hybrid" or asked.filter is not None
    highlighted = 0
    for numbers, queries, allowed in _groups(index, texts, asked):
        documents, scores = top_documents(index, asked.ranking, queries.counts, allowed, depth, queries.completions)
        if not one_by_one:
            results.documents[numbers], results.scores[numbers] = (a[:, asked.offset :] for a in (documents, scores))
        for row, number in enumerate(numbers if one_by_one else ()):
            page = _page(index, queries, row, _Page(documents[row], scores[row]), allowed, asked)
            results.documents[number, : len(page.documents)] = page.documents
            results.scores[number, : len(page.documents)] = page.scores
            highlighted += asked.highlight and index.collection.documents.bytes_of(page.documents, with_text=True)
            if highlighted > MAX_HIGHLIGHTED:
                raise InputError(f"The hits hold over {MAX_HIGHLIGHTED >> 20} MB of text to highlight. Ask for fewer.")
            if wants_details:
                results.details[number] = _details(index, queries, row, page, allowed, asked)
        for row, corrections in queries.corrections.items():
            results.details.setdefault(numbers[row], Details()).corrections = corrections
    return results


def passing(index: Index, conditions: Mapping[str, Condition] | None) -> Bools:
    """The documents that are not deleted and meet every condition."""
    allowed = index.visible
    for name, condition in (conditions or {}).items():
        allowed = allowed & index.collection.documents.column(name).passing(condition)
    return allowed


def _groups(index: Index, texts: list[str], asked: Search) -> Iterator[tuple[list[int], Queries, Bools]]:
    """Queries that are ranked together, with their places in the batch and the documents that they may find."""
    allowed, plain = passing(index, asked.filter), []
    for number, text in enumerate(texts):
        operators = operators_in(index, text) if asked.operators else None
        if operators or asked.prefix:
            query = read_query(index, text, operators, typos=asked.typos, prefix=asked.prefix)
            yield [number], query, satisfying(index, operators, allowed) if operators else allowed
        else:
            plain.append(number)
    for first in range(0, len(plain), _QUERIES_AT_ONCE):
        numbers = plain[first : first + _QUERIES_AT_ONCE]
        yield numbers, read_queries(index, [texts[number] for number in numbers], typos=asked.typos), allowed


def _browses(queries: Queries, row: int, asked: Search) -> bool:
    """With a filter and no words, the filter alone says what matches."""
    return asked.filter is not None and queries.words.offsets[row] == queries.words.offsets[row + 1]


def _page(index: Index, queries: Queries, row: int, top: _Page, allowed: Bools, asked: Search) -> _Page:
    shown = slice(asked.offset, asked.offset + asked.top_k)
    if _browses(queries, row, asked):
        documents = np.flatnonzero(allowed)[shown]
        return _Page(documents, np.zeros(len(documents)))
    found = np.count_nonzero(top.documents >= 0)
    documents, scores = top.documents[:found], top.scores[:found]
    if asked.ranking != "hybrid" or found == 0:
        return _Page(documents[shown], scores[shown])
    documents, signals = rerank(index.collection, queries.one(row), documents, scores, allowed)
    return _Page(documents[shown], signals[:, shown].sum(axis=0), signals[:, shown])


def _details(index: Index, queries: Queries, row: int, page: _Page, allowed: Bools, asked: Search) -> Details:
    details, counts, collection = Details(), queries.counts.between(row, row + 1), index.collection
    if asked.count or asked.facets:
        matches = allowed if _browses(queries, row, asked) else allowed & matching(index, asked.ranking, counts)
        details.total = int(np.count_nonzero(matches))
        for name in asked.facets:
            details.facets[name] = collection.documents.column(name).facet(matches, asked.facet_size)
    if asked.highlight:
        details.highlights = highlight(collection, counts.columns, page.documents)
    if asked.explain:
        details.explanations = explain(index, asked.ranking, queries.one(row), *page)
    return details
