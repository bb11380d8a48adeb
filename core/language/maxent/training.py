"""Trains maxent models, and gives the mixture's trainer the steps that the two share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from wordprior.core.arrays import Float64s
from wordprior.core.corpus import Corpus
from wordprior.core.errors import InputError
from wordprior.core.language.maxent.calibration import best_factors, scaled
from wordprior.core.language.maxent.fitting import Recipe, fit_network
from wordprior.core.language.maxent.model import MaxentModel
from wordprior.core.language.maxent.network import Network
from wordprior.core.language.maxent.privacy import Privacy
from wordprior.core.language.maxent.topics import find_topics
from wordprior.core.language.stream import END, UNKNOWN, Stream, split
from wordprior.core.language.training_text import TrainingText, encode_corpus, training_text
from wordprior.core.parallel import in_parallel
from wordprior.core.text.tokenizers import TokenizerName
from wordprior.core.training import Progress, Trained, silent, within

TOPICS = 48
_HELD_OUT_SHARE = 0.1
_HELD_OUT_TOKENS = 40_000
_NEGLIGIBLE_SHARE = 0.02


@dataclass(frozen=True)
class Settings:
    tokenizer: TokenizerName = "words"
    lowercase: bool = False
    topics: int = TOPICS
    """At most this many. With `min_documents` there are none, since a topic could be one document's own."""
    min_documents: int = 1
    seed: int = 0


class Material(NamedTuple):
    text: TrainingText
    whole: Stream
    part: Stream
    """The whole, less what was held out of it."""
    held_out: Stream
    """It is empty if the corpus is too small to spare any."""


class Members(NamedTuple):
    served: list[MaxentModel]
    unbiased: list[MaxentModel]
    """Made as those were, but never shown the held-out text. Often they are the same ones."""


def train(
    corpus: Corpus, settings: Settings, progress: Progress = silent, validation: Corpus | None = None
) -> Trained[MaxentModel]:
    progress("reading the text", 0.0)
    material = material_of(corpus, settings, validation)
    [model], [unbiased] = train_members(material, settings, [Recipe(settings.seed)], within(progress, 0.02, 0.98))
    progress("measuring", 0.98)
    network = model.network
    metrics = {
        "classes": network.tree.classes,
        "topics": network.topics.size,
        "features": len(network.contexts.choices),
    }
    return Trained(model, text_metrics(material, unbiased.logprobs(material.held_out)) | metrics)


def material_of(corpus: Corpus, settings: Settings, validation: Corpus | None) -> Material:
    text = training_text(corpus, settings.tokenizer, settings.lowercase, settings.min_documents)
    whole = text.repeated()
    if validation is not None:
        return Material(text, whole, whole, validation_sample(encode_corpus(text.lexicon, validation)))
    part, held_out = split(whole, _HELD_OUT_SHARE, _HELD_OUT_TOKENS)
    # To a model of the rest, a word that only the held-out text has is unknown.
    known = np.bincount(part.ids, minlength=text.lexicon.size) > 0
    held_out = held_out._replace(ids=np.where(known[held_out.ids], held_out.ids, np.int32(UNKNOWN)))
    return Material(text, whole, part if len(held_out.ids) else whole, held_out)


def validation_sample(validation: Stream, most: int = 150_000) -> Stream:
    if len(validation.ids) == 0:
        raise InputError("The validation corpus holds no words. Add some text to it, or leave `validation` out.")
    sample = split(validation, 1.0, most)[1] if len(validation.ids) > 2 * most else validation
    return (
        sample if len(sample.ids) else Stream(np.append(validation.ids[:most], np.int32(END)), np.array([0, most + 1]))
    )


def train_members(material: Material, settings: Settings, recipes: Sequence[Recipe], progress: Progress) -> Members:
    """A model for each recipe. If much of the corpus was held out, each is made twice: without that, and with it."""
    text, whole, part, held_out = material
    lexicon, private = text.lexicon, settings.min_documents > 1
    privacy = Privacy(Stream(text.stream.ids, text.rows), settings.min_documents) if private else None
    streams = [part] if len(part.ids) >= (1 - _NEGLIGIBLE_SHARE) * len(whole.ids) else [part, whole]
    progress("finding topics", 0.0)
    with threadpool_limits(1):  # the same sums in the same order on any machine
        topics = [
            find_topics(each.ids, lexicon.size, 0 if private else settings.topics, settings.seed) for each in streams
        ]
    jobs = [(stream, found, recipe) for stream, found in zip(streams, topics, strict=True) for recipe in recipes]
    shares = [0.0] * len(jobs)

    def make(job: int) -> Network:
        def report(stage: str, done: float) -> None:
            shares[job] = done
            progress(stage, 0.95 * sum(shares) / len(shares))

        stream, found, recipe = jobs[job]
        return fit_network(stream, lexicon.size, found, privacy, recipe, report)

    networks = in_parallel(make, range(len(jobs)))
    progress("calibrating", 0.95)
    factors = in_parallel(lambda network: best_factors(network, held_out), networks[: len(recipes)]) * len(streams)
    models = [MaxentModel(lexicon, scaled(*pair)) for pair in zip(networks, factors, strict=True)]
    return Members(served=models[-len(recipes) :], unbiased=models[: len(recipes)])


def perplexity_of(logprobs: Float64s) -> float | None:
    return math.exp(min(-float(logprobs.mean()), 700)) if len(logprobs) else None


def text_metrics(material: Material, held_out_logprobs: Float64s) -> dict[str, Any]:
    lexicon, ids = material.text.lexicon, material.held_out.ids
    return {
        "perplexity": perplexity_of(held_out_logprobs),
        "unknown_rate": float(np.mean(ids == UNKNOWN)) if len(ids) else None,
        "held_out_tokens": len(ids),
        "tokens": int(lexicon.counts.sum(dtype=np.float64)),
        "vocabulary": lexicon.size,
    }
