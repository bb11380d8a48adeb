"""Queries to an index."""

from itertools import pairwise

import numpy as np

from wordprior.app.errors import TooLargeError
from wordprior.app.http.json import new_router
from wordprior.app.routes.verbs import Served, stamp, verb
from wordprior.app.schemas.search import (
    MAX_DOCUMENT_BYTES,
    FieldHighlight,
    Hit,
    IndexReply,
    Matches,
    SearchBatchReply,
    SearchBatchRequest,
    SearchOptions,
    SearchReply,
    SearchRequest,
)
from wordprior.core.arrays import Float64s, Int64s, offsets_of
from wordprior.core.retrieval.highlights import Highlights
from wordprior.core.retrieval.index import Index
from wordprior.core.retrieval.search import Details, Search, search

router = new_router("Search")

_PASSED_ON = [option for option in SearchOptions.model_fields if option not in ("fields", "filter")]


@verb(
    router,
    "search",
    example=("python-search", {"query": "read a compressed file", "top_k": 3, "facets": ["label"], "highlight": True}),
)
def search_one(served: Served[Index], request: SearchRequest) -> SearchReply:
    """Find the documents that best match a query.

    A document matches if its title or text holds any of the query's words. `"A phrase"` is required, and `-word` or
    `-"a phrase"` is excluded. No query is a syntax error.
    """
    return {**index_stamp(served), **_answers(served.model, [request.query], request)[0]}


@verb(router, "search-batch", example=("python-search", {"queries": ["parse a date", "sort a list"], "fields": []}))
def search_batch(served: Served[Index], request: SearchBatchRequest) -> SearchBatchReply:
    """Search for many queries at once.

    It takes the options of `search`, but counts the matches only if asked.
    """
    return {**index_stamp(served), "results": _answers(served.model, request.queries, request)}


def index_stamp(served: Served[Index]) -> IndexReply:
    return {**stamp(served), "behind": served.behind}


def hits_of(index: Index, documents: Int64s, scores: Float64s, fields: list[str] | None) -> list[Hit]:
    stored = index.collection.documents
    pairs = zip(stored.ids.words.pick(documents), scores.tolist(), strict=True)
    hits: list[Hit] = [{"id": name, "score": score} for name, score in pairs]
    if fields != []:
        if stored.bytes_of(documents, with_text=fields is None or "text" in fields) > MAX_DOCUMENT_BYTES:
            raise TooLargeError(
                f"The hits come to over {MAX_DOCUMENT_BYTES >> 20} MB. Ask for fewer, or fewer `fields`."
            )
        for hit, document in zip(hits, stored.read(documents, fields), strict=True):
            hit["document"] = document
    return hits


def _answers(index: Index, queries: list[str], request: SearchOptions) -> list[Matches]:
    asked = Search(filter=request.conditions(), **{option: getattr(request, option) for option in _PASSED_ON})
    documents, scores, details = search(index, queries, asked)
    found = documents >= 0
    hits = hits_of(index, documents[found], scores[found], request.fields)
    bounds = offsets_of(np.count_nonzero(found, axis=1)).tolist()
    answers: list[Matches] = [{"hits": hits[first:last]} for first, last in pairwise(bounds)]
    for number, own in details.items():
        _add_details(answers[number], own)
    return answers


def _add_details(answer: Matches, details: Details) -> None:
    if details.total is not None:
        answer["total"] = details.total
    if details.facets:
        answer["facets"] = {
            column: [{"value": value, "count": count} for value, count in values if value is not None]
            for column, values in details.facets.items()
        }
    if details.corrections:
        answer["corrections"] = [{"original": typed, "replacement": meant} for typed, meant in details.corrections]
    for hit, highlights in zip(answer["hits"], details.highlights, strict=False):
        _add_highlights(hit, highlights)
    for hit, (terms, signals) in zip(answer["hits"], details.explanations, strict=False):
        hit["explanation"] = {
            "terms": [
                {"term": term, "tf": tf, "idf": idf, "score": score, "share": share}
                for term, tf, idf, score, share in terms
            ],
            "signals": signals,
        }


def _add_highlights(hit: Hit, highlights: Highlights) -> None:
    in_title, in_text, snippet, first = highlights
    last = first + len(snippet)
    marks: list[FieldHighlight] = [{"field": "title", "start": start, "end": end} for start, end, _ in in_title]
    hit["highlights"] = marks + [{"field": "text", "start": start, "end": end} for start, end, _ in in_text]
    hit["snippet"] = {
        "text": snippet,
        "start": first,
        "end": last,
        "highlights": [
            {"start": max(start, first) - first, "end": min(end, last) - first}
            for start, end, _ in in_text
            if start < last and end > first
        ],
    }
