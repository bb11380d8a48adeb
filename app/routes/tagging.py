"""Tagging tokens or raw text."""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np

from wordprior.app.http.json import new_router
from wordprior.app.routes.hmm import require_at_most
from wordprior.app.routes.verbs import MODEL_ERRORS, Served, served_model, stamp, verb
from wordprior.app.schemas.hmm import MAX_ITEMS, MAX_PATHS, MAX_STEPS
from wordprior.app.schemas.tagging import TaggedSpan, Tagging, TagReply, TagRequest, TagResult, Tags
from wordprior.core.arrays import Int64s
from wordprior.core.sequence.features import Int64Matrix
from wordprior.core.sequence.tagged import flattened, named, runs
from wordprior.core.sequence.tagger import Tagger, Taggings
from wordprior.core.text.strings import Strings, strings_from
from wordprior.core.text.unicode import code_point_offsets, gather

router = new_router("Tagging")

_MAX_RAW_BYTES = 20_000_000
_MAX_RAW_TOKENS = 5_000_000


class _Batch(NamedTuple):
    lists: list[list[str]]
    tokens: Strings
    inputs: Int64s
    sentences: Int64s
    offsets: Int64Matrix | None = None
    """Of raw text: each token's start and end in code points."""


def _is_quick(tagger: Tagger, request: TagRequest) -> bool:
    return len(tagger.tags) <= 60 and request.top_k <= 10


@verb(router, "tag", example=("toy-tagger", {"texts": ["I don't know the old man."]}), quick=_is_quick)
def tag(served: Served[Tagger], request: TagRequest) -> TagReply:
    """Give each token a tag.

    Raw text is split into sentences, and into tokens as the training data was. Tags that mark spans are always
    well-formed, and the spans are listed too.
    """
    tagger, k = served.model, request.top_k
    require_at_most(len(request.texts or request.sentences or []) * k, MAX_PATHS, "The taggings in the reply")
    batch = _split(tagger, request.texts) if request.texts is not None else _given(request.sentences or [])
    require_at_most(batch.tokens.size * k, MAX_ITEMS, "The tags in the reply")
    require_at_most(batch.tokens.size * len(tagger.tags) ** 2, MAX_STEPS, "The tokens times the square of the tags")
    wholes = batch.inputs if k > 1 else batch.sentences  # only a ranking ties a text's sentences together
    found = tagger.tag(batch.tokens, wholes, batch.sentences, k, probabilities=request.confidence or k > 1)
    ranks = [named(tagger.tags.names, tags, batch.inputs) for tags in found.tags]
    results: list[TagResult] = [
        {"tokens": tokens, "tags": tags} for tokens, tags in zip(batch.lists, ranks[0], strict=True)
    ]
    if batch.offsets is not None:
        _add(results, "offsets", runs(batch.offsets, batch.inputs))
    if request.confidence:
        _add(results, "confidences", runs(found.confidences, batch.inputs))
    if tagger.tags.labels:
        _add(results, "spans", _spans(tagger, request, batch, found))
    if k > 1:
        _add(results, "taggings", list(map(_ranking, zip(*ranks, strict=True), found.logprobs.tolist())))
    return TagReply(**stamp(served), results=results)


@router.get("/models/{name}/tags", responses=MODEL_ERRORS)
async def list_tags(served: Annotated[Served[Tagger], served_model(Tagger)]) -> Tags:
    """List the tags that a tagger can give."""
    return Tags(**stamp(served), tags=served.model.tags.names, span_labels=served.model.tags.labels)


def _given(sentences: list[list[str]]) -> _Batch:
    tokens, offsets = flattened(sentences)
    return _Batch(sentences, tokens, offsets, offsets)


def _split(tagger: Tagger, texts: list[str]) -> _Batch:
    strings = strings_from(texts)
    require_at_most(len(strings.data), _MAX_RAW_BYTES, "The bytes of raw text")
    starts, ends, inputs, sentences = tagger.split(strings)
    require_at_most(len(starts), _MAX_RAW_TOKENS, "The tokens of raw text")
    tokens, positions = gather(strings.data, starts, ends), np.column_stack([starts, ends])
    offsets = code_point_offsets(strings, 2 * inputs, positions.ravel()).reshape(-1, 2)
    return _Batch(runs(tokens.to_list(), inputs), tokens, inputs, sentences, offsets)


def _add(results: list[Any], key: str, values: list[Any]) -> None:
    for result, value in zip(results, values, strict=True):
        result[key] = value


def _ranking(ranked: tuple[list[str], ...], logprobs: list[float]) -> list[Tagging]:
    pairs = zip(ranked, logprobs, strict=True)
    return [Tagging(tags=tags, logprob=score, probability=math.exp(score)) for tags, score in pairs if score > -np.inf]


def _spans(tagger: Tagger, request: TagRequest, batch: _Batch, found: Taggings) -> list[list[TaggedSpan]]:
    starts, ends, labels = tagger.tags.spans(found.tags[0], batch.sentences)
    owners = batch.inputs.searchsorted(starts, "right") - 1
    columns = owners, labels, starts - batch.inputs[owners], ends - batch.inputs[owners]
    spans: list[TaggedSpan] = [
        {
            "label": tagger.tags.labels[label],
            "text": " ".join(batch.lists[owner][first:last]),
            "token_start": first,
            "token_end": last,
        }
        for owner, label, first, last in zip(*(column.tolist() for column in columns), strict=True)
    ]
    if request.texts and batch.offsets is not None:
        places = owners.tolist(), batch.offsets[starts, 0].tolist(), batch.offsets[ends - 1, 1].tolist()
        for span, owner, start, end in zip(spans, *places, strict=True):
            span["text"], span["start"], span["end"] = request.texts[owner][start:end], start, end
    if request.confidence:
        edges = np.column_stack([starts, ends]).ravel()
        _add(spans, "confidence", np.minimum.reduceat(np.append(found.confidences, 1), edges)[::2].tolist())
    return runs(spans, starts.searchsorted(batch.inputs))
