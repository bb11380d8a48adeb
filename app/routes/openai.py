"""The same models, for OpenAI's SDKs and the tools that are built on them."""

import base64
import time
import uuid
from collections.abc import Iterator
from itertools import accumulate
from typing import Annotated, Any

import numpy as np
from fastapi import Body, Request
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from wordprior.app.errors import ServiceError, TooLargeError
from wordprior.app.http.access import beyond_the_key, may_reach
from wordprior.app.http.json import event_stream, json_response, new_router
from wordprior.app.http.problems import errors
from wordprior.app.kinds import all_kinds
from wordprior.app.routes.language_writing import require_few_draws
from wordprior.app.routes.verbs import ModelName, Served, find_model, lacking
from wordprior.app.schemas.openai import (
    MAX_REQUEST_TOKENS,
    Choice,
    ChoiceLogprobs,
    CompletionRequest,
    EmbeddingRequest,
    OpenAICompletion,
    OpenAIEmbedding,
    OpenAIEmbeddings,
    OpenAIModel,
    OpenAIModels,
    Usage,
    as_list,
)
from wordprior.app.service import Service, TheService
from wordprior.app.store.catalogue import Row
from wordprior.core.embedding import Embedder
from wordprior.core.errors import InputError
from wordprior.core.language.generation import FinishReason, Generation, Sampling, Token, echo
from wordprior.core.language.model import AnyModel
from wordprior.core.text.strings import strings_from

router = new_router("OpenAI-compatible", "/openai/v1")

_ERRORS = errors(400, 404, 409, 424)
_SLOW_MODEL_TOKENS = 20_000


@router.get("/models", summary="List models, for OpenAI clients")
async def openai_list_models(service: TheService, request: Request) -> OpenAIModels:
    """The language models, which complete, and the models that embed."""
    listing = service.shelf.listing
    rows = [listing.versions[entry] for entry in sorted(listing.current.items()) if may_reach(request.scope, entry[0])]
    usable = [row for row in rows if {"generate", "embed"} & set(all_kinds()[row.kind].verbs)]
    return OpenAIModels(object="list", data=[_described(row) for row in usable])


@router.get("/models/{name}", summary="Describe a model, for OpenAI clients", responses=errors(404, 409))
async def openai_get_model(service: TheService, request: Request, name: ModelName) -> OpenAIModel:
    """One entry of the list."""
    if not may_reach(request.scope, name):
        raise beyond_the_key()
    return _described(service.shelf.row(name, None))


@router.post(
    "/completions",
    summary="Continue or score prompts, for OpenAI clients",
    response_model=OpenAICompletion,
    responses=_ERRORS | {200: {"content": {"text/event-stream": {}}}},
)
async def openai_create_completion(
    service: TheService,
    request: Request,
    body: Annotated[CompletionRequest, Body(examples=[{"model": "python", "prompt": "A class", "max_tokens": 12}])],
) -> Response:
    """Generates with a language model. `echo` with `max_tokens` 0 and `logprobs` scores the prompt instead."""
    served = await _model_with(service, request, body.model, "generate")
    return await run_in_threadpool(lambda: _Completer(served, body).respond())


@router.post(
    "/embeddings", summary="Embed texts, for OpenAI clients", response_model=OpenAIEmbeddings, responses=_ERRORS
)
async def openai_create_embeddings(
    service: TheService,
    request: Request,
    body: Annotated[EmbeddingRequest, Body(examples=[{"model": "python-search", "input": "sort a list"}])],
) -> Response:
    """Vectors from an `index` or `vectors` model."""
    return await run_in_threadpool(_embed, await _model_with(service, request, body.model, "embed"), body)


def _described(row: Row) -> OpenAIModel:
    return OpenAIModel(id=row.model, object="model", created=int(row.created_at), owned_by="wordprior")


async def _model_with(service: Service, request: Request, name: str, verb: str) -> Served[Any]:
    try:
        served = await find_model(service, request.scope, name)
    except ServiceError as error:
        if error.status == 409:  # the SDK would retry in vain: a first training outlasts its patience
            raise ServiceError(404, error.code, str(error)) from error
        raise
    if verb not in served.kind.verbs:
        raise lacking(served, f"verb {verb!r}")
    return served


def _embed(served: Served[Embedder], body: EmbeddingRequest) -> Response:
    if body.dimensions not in (None, served.model.dimensions):
        raise InputError(
            f"`dimensions` is fixed in training, at {served.model.dimensions} for this model. Leave it out."
        )
    vectors, words = served.model.embed(strings_from(as_list(body.input)))
    rows: list[Any] = list(np.ascontiguousarray(vectors, "<f4"))
    if body.encoding_format == "base64":
        rows = [base64.b64encode(row).decode() for row in rows]
    data = [OpenAIEmbedding(object="embedding", index=index, embedding=row) for index, row in enumerate(rows)]
    usage = Usage(prompt_tokens=int(words.sum()), total_tokens=int(words.sum()))
    return json_response(OpenAIEmbeddings(object="list", data=data, model=served.name, usage=usage))


class _Completer:
    """Answers one completion request, whole or as a stream of chunks."""

    def __init__(self, served: Served[AnyModel], body: CompletionRequest) -> None:
        self.served, self.body, self.prompts = served, body, as_list(body.prompt)
        self.id, self.created, self.generated = f"cmpl-{uuid.uuid4().hex}", int(time.time()), 0
        lengths = np.diff(served.model.lexicon.encode(strings_from(self.prompts)).documents)
        self.prompt_tokens = int(np.maximum(lengths - 1, 0).sum())
        steps = len(self.prompts) * body.n * body.max_tokens + self.prompt_tokens * bool(body.echo and body.logprobs)
        if steps > (most := _SLOW_MODEL_TOKENS if served.model.reach is None else MAX_REQUEST_TOKENS):
            raise TooLargeError(f"This model generates or ranks up to {most:,} tokens a request. Ask for fewer.")
        require_few_draws(served.model, len(self.prompts) * body.n * body.max_tokens)

    def respond(self) -> Response:
        if self.body.stream:
            return event_stream(self._chunks())
        choices = []
        for index, prompt, echoed, generation in self._choices():
            tokens = list(generation)
            self.generated += len(tokens)
            text = prompt * self.body.echo + "".join(token.text for token in tokens)
            offset = 0 if echoed else len(prompt)
            choices.append(self._choice(index, text, echoed + tokens, offset, generation.finish_reason))
        return json_response(self._reply(choices, self._usage()))

    def _chunks(self) -> Iterator[OpenAICompletion]:
        for index, prompt, echoed, generation in self._choices():
            if self.body.echo:
                yield self._reply([self._choice(index, prompt, echoed, 0, None)])
            offset = len(prompt)
            for token in generation:
                yield self._reply([self._choice(index, token.text, [token], offset, None)])
                offset, self.generated = offset + len(token.text), self.generated + 1
            yield self._reply([self._choice(index, "", [], offset, generation.finish_reason)])
        if self.body.stream_options and self.body.stream_options.include_usage:
            yield self._reply([], self._usage())

    def _choices(self) -> Iterator[tuple[int, str, list[Token], Generation]]:
        """Each choice's index, its prompt, the prompt's tokens if they are to be reported, and what follows."""
        body, model, alternatives = self.body, self.served.model, self.body.logprobs or 0
        stops = tuple(as_list(body.stop))
        sampling = Sampling(body.max_tokens, body.temperature, None, body.top_p, stops, None, alternatives)
        for place, prompt in enumerate(self.prompts):
            echoed = echo(model, prompt, alternatives) if body.echo and body.logprobs is not None else []
            for choice in range(body.n):
                # The first choice is what `generate` gives for the same seed, wherever the prompt is in its batch.
                random = np.random.default_rng(None if body.seed is None else body.seed % 2**64 + (choice << 64))
                yield place * body.n + choice, prompt, echoed, Generation(model, prompt, sampling, random)

    def _choice(self, index: int, text: str, tokens: list[Token], offset: int, reason: FinishReason | None) -> Choice:
        logprobs = ChoiceLogprobs(
            tokens=[token.text for token in tokens],
            token_logprobs=[token.logprob for token in tokens],
            top_logprobs=[token.alternatives for token in tokens],
            text_offset=list(accumulate((len(token.text) for token in tokens), initial=offset))[:-1],
        )
        return Choice(
            text=text, index=index, logprobs=None if self.body.logprobs is None else logprobs, finish_reason=reason
        )

    def _usage(self) -> Usage:
        total = self.prompt_tokens + self.generated
        return Usage(prompt_tokens=self.prompt_tokens, completion_tokens=self.generated, total_tokens=total)

    def _reply(self, choices: list[Choice], usage: Usage | None = None) -> OpenAICompletion:
        return OpenAICompletion(
            id=self.id,
            object="text_completion",
            created=self.created,
            model=self.served.name,
            system_fingerprint=f"version-{self.served.version}",
            choices=choices,
            usage=usage,
        )
