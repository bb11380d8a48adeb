"""Where a query's terms stand in a hit, in code points. Nothing is marked up, so text stays text."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Int32s, Int64s
from wordprior.core.retrieval.index import Collection
from wordprior.core.text.folding import split_words
from wordprior.core.text.strings import Strings
from wordprior.core.text.unicode import code_point_offsets

SNIPPET_LENGTH = 200
MOST_HIGHLIGHTS = 1000  # in one title or text

_SPACE = re.compile(r"\s+")


class Span(NamedTuple):
    start: int
    end: int
    term: int


class Highlights(NamedTuple):
    title: list[Span]
    text: list[Span]
    snippet: str
    snippet_start: int


def highlight(collection: Collection, terms: Int32s, documents: Int64s) -> list[Highlights]:
    passages = collection.documents.passages.take((2 * documents[:, None] + (0, 1)).ravel())
    spans = _spans(collection, terms, passages)
    return [
        Highlights(spans[text - 1], spans[text], *_snippet(passages.get(text), spans[text]))
        for text in range(1, passages.size, 2)
    ]


def _spans(collection: Collection, terms: Int32s, passages: Strings) -> list[list[Span]]:
    words, stop = split_words(passages), collection.lexicon.stop
    found = collection.lexicon.identify(words)[1]
    matched = np.isin(found, terms)
    if not stop[terms].all():  # a stop word is here for a phrase, so it is marked only beside another match
        beside = np.pad(matched, 1)
        matched &= ~stop[found] | beside[:-2] | beside[2:]
    chosen = np.flatnonzero(matched)
    bounds = np.searchsorted(chosen, words.offsets)
    starts, ends = (code_point_offsets(passages, bounds, edges[chosen]) for edges in (words.starts, words.ends))
    rows = np.column_stack((starts, ends, found[chosen]))
    return [_merged(own[:MOST_HIGHLIGHTS].tolist()) for own in np.split(rows, bounds[1:-1])]


def _merged(rows: list[list[int]]) -> list[Span]:
    """The pairs of characters in unspaced text overlap."""
    spans: list[Span] = []
    for start, end, term in rows:
        if spans and start < spans[-1].end:
            spans[-1] = spans[-1]._replace(end=end)
        else:
            spans.append(Span(start, end, term))
    return spans


def _snippet(text: str, spans: list[Span]) -> tuple[str, int]:
    """The first stretch with the most distinct terms, centred on them and cut at spaces, and where it starts."""
    inside: Counter[int] = Counter()
    most, first, left, right = 0, 0, 0, 0
    for last, span in enumerate(spans):
        inside[span.term] += 1
        while first < last and span.end - spans[first].start > SNIPPET_LENGTH:
            inside -= Counter([spans[first].term])
            first += 1
        if len(inside) > most:
            most, left, right = len(inside), spans[first].start, span.end
    start = max(0, min(left, (left + right - SNIPPET_LENGTH) // 2, len(text) - SNIPPET_LENGTH))
    end = start + SNIPPET_LENGTH
    if start and (space := _SPACE.search(text, start - 1, left)):
        start = space.end()
    if end < len(text):
        end = max((space.start() for space in _SPACE.finditer(text, right, end + 1)), default=end)
    return text[start:end], start
