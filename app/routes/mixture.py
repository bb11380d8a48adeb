"""The topics of maxent models and mixtures, and the reasons for their predictions."""

import math
from typing import Annotated, Any

import numpy as np
from fastapi import Query

from wordprior.app.http.json import new_router
from wordprior.app.routes.verbs import MODEL_ERRORS, Served, served_model, stamp, verb
from wordprior.app.schemas.mixture import (
    ExplainedPrediction,
    ExplainedPredictions,
    ExplainRequest,
    LanguageTopic,
    LanguageTopics,
    PresentTopic,
)
from wordprior.core.language.maxent.model import MaxentModel
from wordprior.core.language.mixture import explanation
from wordprior.core.language.mixture.model import Mixture
from wordprior.core.language.stream import UNKNOWN

router = new_router("Language models")

_TOPICS_SHOWN = 5
_WORDS_SHOWN = 6


@router.get("/models/{name}/language-topics", summary="List a language model's topics", responses=MODEL_ERRORS)
def list_language_topics(
    served: Annotated[Served[MaxentModel | Mixture[Any]], served_model(MaxentModel, Mixture)],
    words: Annotated[int, Query(ge=1, le=200, description="How many words to list for each topic.")] = 10,
) -> LanguageTopics:
    """The topics that a maxent model or a mixture found in its corpus, with the words that signal each."""
    topics: list[LanguageTopic] = []
    if model := explanation.maxent_in(served.model):
        shares = enumerate(model.network.topics.shares.tolist())
        topics = [{"topic": topic, "share": share, "words": model.topic_words(topic, words)} for topic, share in shares]
    return LanguageTopics(**stamp(served), topics=topics)


@verb(router, "explain", example=("python-maxent", {"context": "The exception is", "top_k": 2}))
def explain(served: Served[Any], request: ExplainRequest) -> ExplainedPredictions:
    """Break a prediction down.

    What each kind of feature and each component of a mixture does for a word, and the topics that the context suggests.
    """
    model = served.model if request.topic is None else served.model.with_topic(request.topic)
    words, logprobs, features, blend, strengths = explanation.explain(
        model, request.context, request.words, request.top_k
    )
    predictions: list[ExplainedPrediction] = [
        {
            "word": word,
            "probability": math.exp(logprobs[index]),
            "logprob": float(logprobs[index]),
            "unknown": bool(words[index] == UNKNOWN),
            "features": [{"feature": name, "logprob": float(row[index])} for name, row in features.items()],
            "components": [
                {"component": name, "weight": float(weight), "probability": float(row[index])}
                for name, weight, row in zip(*blend, strict=True)
            ],
        }
        for index, word in enumerate(request.words or model.lexicon.words.pick(words))
    ]
    topics: list[PresentTopic] = [
        {"topic": topic, "strength": float(strengths[topic]), "words": maxent.topic_words(topic, _WORDS_SHOWN)}
        for topic in np.argsort(-strengths, kind="stable")[:_TOPICS_SHOWN].tolist()
        if strengths[topic] > 0 and (maxent := explanation.maxent_in(model))
    ]
    return ExplainedPredictions(**stamp(served), predictions=predictions, topics=topics)
