"""Stretches of a stream, each with as much of the text before it as any feature or cache can see."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Float64s, Int32s
from wordprior.core.language.stream import UNKNOWN, Stream
from wordprior.core.parallel import in_parallel

LOOK_BACK = 8192
"""How far a cache reaches."""
_KEPT = LOOK_BACK + 32  # a match at the far end of a cache is followed a little further back
_PASSAGE = 1 << 15


class Passage(NamedTuple):
    words: Int32s
    ages: Int32s
    """How many tokens of its own document come before each position, within the passage."""
    start: int
    """The tokens before this are only context."""

    @property
    def size(self) -> int:
        return len(self.words) - self.start


def passage_of(stream: Stream, start: int = 0, end: int | None = None) -> Passage:
    end = len(stream.ids) if end is None else end
    document = int(np.searchsorted(stream.documents, start, "right")) - 1
    first = max(int(stream.documents[document]), start - _KEPT)
    edges = np.clip(stream.documents[document : np.searchsorted(stream.documents, end) + 1], first, end) - first
    ages = np.arange(end - first, dtype=np.int32) - np.repeat(edges[:-1].astype(np.int32), np.diff(edges))
    return Passage(stream.ids[first:end], ages, start - first)


def remembered(history: Int32s) -> Int32s:
    """The part of a document so far that can still matter."""
    return history[-_KEPT:]


def passage_after(history: Int32s, word: int = UNKNOWN) -> Passage:
    """A document so far as the context of one more token."""
    words = np.append(history, np.int32(word))
    return Passage(words, np.arange(len(words), dtype=np.int32), len(history))


def passages_of(stream: Stream) -> list[Passage]:
    total = len(stream.ids)
    return [passage_of(stream, start, min(start + _PASSAGE, total)) for start in range(0, total, _PASSAGE)]


def logprobs_by_passage(probabilities: Callable[[Passage], Float64s], stream: Stream) -> Float64s:
    """Callers share documents out among threads, so only a lone document gets threads here."""
    passages = passages_of(stream)
    parts = in_parallel(probabilities, passages) if len(stream.documents) == 2 else list(map(probabilities, passages))
    logprobs: Float64s = np.log(np.concatenate([np.ones(0), *parts]))
    return logprobs


def with_restarts(stream: Stream, share: float) -> Stream:
    """The stream with a share of it cut into documents of a few sentences, as short as users' contexts often are."""
    edges, random = stream.sentences(), np.random.default_rng(0)
    stretches = random.random(len(stream.ids) // 256 + 1) < share
    restarts = edges[stretches[edges // 256] & (random.random(len(edges)) < 0.5)]
    return Stream(stream.ids, np.union1d(stream.documents, restarts))


def with_joins(stream: Stream, share: float) -> Stream:
    """The stream with a share of its documents run together, for contexts may be far longer than any of them."""
    stretches = np.arange(len(stream.ids) // 1024 + 1) % round(1 / share) == 0
    joined = stretches[stream.documents // 1024] & (stream.documents > 0) & (stream.documents < len(stream.ids))
    return Stream(stream.ids, stream.documents[~joined])
