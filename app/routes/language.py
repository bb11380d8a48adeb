"""Next words and the scores of texts, from any language model."""

import math
from typing import Annotated, Any, Literal, cast

import orjson
from fastapi import Query

from wordprior.app.errors import TooLargeError
from wordprior.app.http.json import new_router
from wordprior.app.routes.verbs import MODEL_ERRORS, Served, served_model, stamp, verb
from wordprior.app.schemas.language import (
    MAX_DETAILED_BYTES,
    MAX_SLOWLY_SCORED_BYTES,
    LanguageRequest,
    Prediction,
    Predictions,
    PredictRequest,
    ProbabilityRequest,
    ScoreRequest,
    TextScore,
    TextScores,
    TokenScore,
    VocabularyPage,
)
from wordprior.core.arrays import Int64s, offsets_of
from wordprior.core.language import prediction, scoring
from wordprior.core.language.model import AnyModel, LanguageModel
from wordprior.core.language.stream import UNKNOWN
from wordprior.core.text.json_rows import json_rows
from wordprior.core.text.strings import strings_from

router = new_router("Language models")


def model_for(served: Served[AnyModel], request: LanguageRequest) -> AnyModel:
    return served.model if request.topic is None else served.model.with_topic(request.topic)


def is_quick(model: AnyModel, request: object) -> bool:
    return model.reach is not None


def _predicts_quickly(model: AnyModel, request: PredictRequest) -> bool:
    return model.reach is not None and request.top_k <= 100 and not request.entropy


@verb(router, "predict", example=("python", {"context": "the value of", "top_k": 5}), quick=_predicts_quickly)
def predict(served: Served[AnyModel], request: PredictRequest) -> Predictions:
    """Predict the next word.

    The exact top k after a context, with their probabilities.
    """
    model = model_for(served, request)
    state, words = prediction.state_after(model, request.context), model.lexicon.spellings
    ranking = prediction.likeliest(model, state, request.top_k, request.prefix, request.special, request.punctuation)
    predictions: list[Prediction] = [
        {"word": words[word], "probability": math.exp(logprob), "logprob": logprob} for word, logprob in ranking
    ]
    reply: Predictions = {"model": served.name, "version": served.version, "predictions": predictions}
    if request.entropy:
        reply["entropy"] = prediction.entropy(model, state)
    return reply


@verb(router, "probability", example=("python", {"context": "the value of", "words": ["the", "zebra"]}), quick=is_quick)
def probability(served: Served[AnyModel], request: ProbabilityRequest) -> Predictions:
    """Give the probabilities of chosen words.

    How likely each entry is to come next after the context.
    """
    logprobs, unknown = prediction.probability(model_for(served, request), request.context, request.words)
    predictions: list[Prediction] = [
        {"word": word, "probability": math.exp(logprob), "logprob": logprob, "unknown": count > 0}
        for word, logprob, count in zip(request.words, logprobs.tolist(), unknown.tolist(), strict=True)
    ]
    return Predictions(model=served.name, version=served.version, predictions=predictions)


@verb(router, "score", example=("python", {"texts": ["The value is returned.", "Value the is."]}), quick=is_quick)
def score(served: Served[AnyModel], request: ScoreRequest) -> TextScores:
    """Score texts.

    Each text is one document of any number of sentences. Nothing carries over from one text to the next.
    """
    model, texts = model_for(served, request), strings_from(request.texts)
    if request.details and len(texts.data) > MAX_DETAILED_BYTES:
        raise TooLargeError(f"With `details`, texts may total {MAX_DETAILED_BYTES:,} bytes. Send fewer at a time.")
    if model.reach is None and len(texts.data) > MAX_SLOWLY_SCORED_BYTES:
        raise TooLargeError(
            f"With this model, texts may total {MAX_SLOWLY_SCORED_BYTES:,} bytes. Send fewer at a time."
        )
    scores, details = scoring.score_in_detail(model, texts) if request.details else (scoring.score(model, texts), None)
    columns: list[Any] = [*scores[:3], scores.perplexity(), scores.bits_per_byte()]
    results: list[TextScore] = [
        {"logprob": logprob, "tokens": tokens, "unknown": unknown, "perplexity": perplexity, "bits_per_byte": bits}
        for logprob, tokens, unknown, perplexity, bits in zip(*(column.tolist() for column in columns), strict=True)
    ]
    if details is not None:
        for result, encoded in zip(results, _token_scores(details, offsets_of(scores.tokens)), strict=True):
            result["details"] = cast(list[TokenScore], orjson.Fragment(encoded))
    total = scores.total()
    return TextScores(
        **stamp(served),
        results=results,
        perplexity=total.perplexity().item(),
        bits_per_byte=total.bits_per_byte().item(),
    )


def _token_scores(details: scoring.Details, texts: Int64s) -> list[bytes]:
    columns = {
        "word": details.words,
        "logprob": details.logprobs,
        "surprisal": details.logprobs / -math.log(2),
        "start": details.starts,
        "end": details.ends,
        "unknown": details.ids == UNKNOWN,
        "context_length": [None] * len(details.ids) if details.matched is None else details.matched,
    }
    return json_rows(columns, texts)


@router.get("/models/{name}/vocabulary", summary="List a language model's words", responses=MODEL_ERRORS)
def list_vocabulary(
    served: Annotated[Served[AnyModel], served_model(LanguageModel)],
    prefix: Annotated[str, Query(max_length=1000, description="Only words that start with this.")] = "",
    sort: Annotated[Literal["count", "word"], Query(description="Commonest first, or in spelling order.")] = "count",
    offset: Annotated[int, Query(ge=0, lt=2**31, description="How many words to skip.")] = 0,
    limit: Annotated[int, Query(ge=1, le=100_000, description="How many words to return.")] = 100,
) -> VocabularyPage:
    """A page of the words that the model knows, with their counts. `<unk>`, `<s>` and `</s>` are not among them."""
    lexicon = served.model.lexicon
    ids = prediction.listed_words(lexicon, prefix, by_count=sort == "count")
    page = ids[offset : offset + limit]
    entries = zip(lexicon.words.pick(page), lexicon.counts[page].tolist(), strict=True)
    return VocabularyPage(
        **stamp(served), words=[{"word": word, "count": count} for word, count in entries], total=len(ids)
    )
