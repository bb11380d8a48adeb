"""Completions and generated text, from any language model."""

import math
from collections.abc import Iterator

import numpy as np
from starlette.responses import Response

from wordprior.app.errors import TooLargeError
from wordprior.app.http.json import event_stream, new_router
from wordprior.app.routes.language import model_for
from wordprior.app.routes.verbs import Served, stamp, verb
from wordprior.app.schemas.language_writing import (
    MAX_WEIGHED_WORDS,
    CompleteRequest,
    Continuation,
    Continuations,
    Generated,
    GenerateRequest,
)
from wordprior.core.language import completion
from wordprior.core.language.generation import FinishReason, Generation, Sampling, Token
from wordprior.core.language.model import AnyModel

router = new_router("Language models")


def require_few_draws(model: AnyModel, tokens: int) -> None:
    """Drawing a token weighs every word of the vocabulary."""
    if tokens > (most := MAX_WEIGHED_WORDS // model.lexicon.size):
        raise TooLargeError(
            f"With {model.lexicon.size:,} words in the model, generate up to {most:,} tokens at a time."
        )


def _completes_quickly(model: AnyModel, request: CompleteRequest) -> bool:
    is_small = request.top_k <= 10 and request.max_words <= 4
    return is_small and model.reach is not None and model.lexicon.tokenizer != "characters"


@verb(router, "complete", example=("python", {"context": "The return val"}), quick=_completes_quickly)
def complete(served: Served[AnyModel], request: CompleteRequest) -> Continuations:
    """Complete what is being typed.

    The best few continuations of several words from a half-typed word, for a keyboard or a search box.
    """
    model, context, prefix = model_for(served, request), request.context, request.prefix
    if prefix is None:
        prefix = completion.half_typed(model.lexicon, context)
        context = context.removesuffix(prefix)
    found = completion.complete(model, context, prefix, request.top_k, request.max_words, request.punctuation)
    completions = [
        Continuation(text=text, probability=math.exp(logprob), logprob=logprob, ends_sentence=ends_sentence)
        for text, logprob, ends_sentence in found
    ]
    return Continuations(**stamp(served), prefix=prefix, completions=completions)


@verb(router, "generate", example=("python", {"context": "A class", "max_tokens": 20, "seed": 1}))
def generate(served: Served[AnyModel], request: GenerateRequest) -> Generated | Response:
    """Generate text.

    Samples a continuation of the context, a token at a time. It never writes `<unk>`.
    """
    require_few_draws(served.model, request.max_tokens)
    sampling = Sampling(
        request.max_tokens,
        request.temperature,
        request.top_k,
        request.top_p,
        tuple(request.stop),
        request.max_sentences,
    )
    generation = Generation(model_for(served, request), request.context, sampling, np.random.default_rng(request.seed))

    def reply(tokens: list[Token], finish_reason: FinishReason | None) -> Generated:
        text, logprob = "".join(token.text for token in tokens), math.fsum(token.logprob for token in tokens)
        return Generated(**stamp(served), text=text, tokens=len(tokens), logprob=logprob, finish_reason=finish_reason)

    def events() -> Iterator[Generated]:
        for token in generation:
            yield reply([token], None)
        yield reply([], generation.finish_reason)

    return event_stream(events()) if request.stream else reply(list(generation), generation.finish_reason)
