"""Compiles every kernel that serves an index."""

from functools import cache
from typing import Any

from wordprior.core.corpus import corpus_from
from wordprior.core.retrieval import insights
from wordprior.core.retrieval.building import build_index
from wordprior.core.retrieval.index import Index
from wordprior.core.retrieval.search import Search, search


def warm(_: Index) -> None:
    """All indexes share their kernels, so a tiny one stands in, and a large one is served without delay."""
    _warm_once()


@cache
def _warm_once() -> None:
    documents: list[dict[str, Any]] = [{"title": "Café", "text": "one two", "kind": 1}, {"text": "two three cafe"}]
    index = build_index(corpus_from(documents), dimensions=2).model
    queries = ['"one two" cafés', "threw", "café"]
    search(index, queries, Search(filter={"kind": 1}, facets=["kind"], highlight=True, explain=True))
    search(index, queries, Search(ranking="lsa"))
    insights.keywords(index, 0, 1)
