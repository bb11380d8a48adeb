"""Why a maxent model or a mixture gives some words the probabilities that it does."""

from typing import Any, NamedTuple

import numpy as np

from wordprior.core.arrays import Float32s, Float64s, Int32s
from wordprior.core.errors import InputError
from wordprior.core.language.maxent.model import MaxentModel
from wordprior.core.language.mixture.model import Blend, Mixture, MixtureModel
from wordprior.core.language.model import AnyModel
from wordprior.core.language.prediction import likeliest, read_phrases, state_after
from wordprior.core.language.stream import BEGIN


class Explanation(NamedTuple):
    """Each array of candidates is in the same order."""

    words: Int32s
    logprobs: Float64s
    features: dict[str, Float64s]
    blend: Blend
    topic_strengths: Float32s


def maxent_in(model: AnyModel) -> MaxentModel | None:
    """The model whose topics and features speak for this one."""
    if isinstance(model, MixtureModel):
        return model.maxent
    return model if isinstance(model, MaxentModel) else None


def explain(model: MaxentModel | Mixture[Any], context: str, entries: list[str] | None, top_k: int = 5) -> Explanation:
    """Explains the entries, or without them the likeliest words."""
    state, maxent = state_after(model, context), maxent_in(model)
    ids = [word for word, _ in likeliest(model, state, top_k)] if entries is None else _single_words(model, entries)
    words = np.array(ids, np.int32)
    blend = model.blend(state, words) if isinstance(model, Mixture) else Blend([], np.zeros(0), np.zeros((0, len(ids))))
    features = maxent.breakdown(state, words) if maxent else {}
    strengths = maxent.topic_strengths(state) if maxent else np.zeros(0, np.float32)
    return Explanation(words, model.logprobs_after(state, words), features, blend, strengths)


def _single_words(model: AnyModel, entries: list[str]) -> list[int]:
    phrases = read_phrases(model.lexicon, entries).ids
    for number, phrase in enumerate(phrases):
        if len(phrase) != 1 or phrase == [BEGIN]:
            raise InputError(f"words.{number} is not one word that could come next. Explain a word at a time.")
    return [word for [word] in phrases]
