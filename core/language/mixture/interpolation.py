"""A mixture of existing models, whose vocabularies may differ, with fixed weights."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from wordprior.core.arrays import Float64Matrix, Float64s, Int32s, require, require_ids
from wordprior.core.bundle import stored
from wordprior.core.corpus import Corpus
from wordprior.core.errors import InputError
from wordprior.core.language.lexicon import Lexicon, lexicon_of
from wordprior.core.language.maxent.training import perplexity_of, validation_sample
from wordprior.core.language.mixture.model import Blend, Mixture
from wordprior.core.language.model import AnyModel, LanguageModel
from wordprior.core.language.stream import BEGIN, END, FIRST_WORD, UNKNOWN, Stream
from wordprior.core.language.training_text import encode_corpus
from wordprior.core.text.strings import strings_from_arrow
from wordprior.core.text.vocabulary import distinct, look_up
from wordprior.core.training import Progress, Trained, silent

MOST_MODELS = 16
_LEAST_WEIGHT = 1e-6
_MOST_ROUNDS = 300

States = tuple[Any, ...]


@stored("interpolated-model")
@dataclass(frozen=True, eq=False)
class Ingredient:
    """A model over the joint vocabulary: its `<unk>` is shared evenly by all the words that it lacks."""

    name: str
    model: LanguageModel  # type: ignore[type-arg]
    ids: Int32s
    """The model's own id for each word of the joint vocabulary."""

    @cached_property
    def log_share(self) -> float:
        return -float(np.log(np.count_nonzero(self.ids == UNKNOWN)))

    def logprobs(self, stream: Stream) -> Float64s:
        ids = self.ids[stream.ids]
        return self.model.logprobs(Stream(ids, stream.documents)) + self.log_share * (ids == UNKNOWN)  # type: ignore[no-any-return]

    def logprobs_after(self, state: Any, words: Int32s) -> Float64s:
        ids = self.ids[words]
        return self.model.logprobs_after(state, ids) + self.log_share * (ids == UNKNOWN)  # type: ignore[no-any-return]

    def distribution(self, state: Any) -> Float64s:
        own = np.array(self.model.distribution(state), np.float64)
        own[UNKNOWN] *= np.exp(self.log_share)
        return own.take(self.ids)

    def check(self) -> None:
        require_ids(self.ids, self.model.lexicon.size, "a component's word ids")
        specials, words = self.ids[:FIRST_WORD].tolist(), self.ids[FIRST_WORD:]
        require(specials == [UNKNOWN, BEGIN, END] and not np.isin(words, (BEGIN, END)).any(), "the special words")


@stored("interpolation")
@dataclass(frozen=True, eq=False)
class Interpolation(Mixture[States]):
    """It holds its own copies of the models, so it outlives them."""

    lexicon: Lexicon
    ingredients: tuple[Ingredient, ...]
    weights: Float64s

    def logprobs(self, stream: Stream) -> Float64s:
        return _mixed(self.weights, np.array([each.logprobs(stream) for each in self.ingredients]))

    def state(self, history: Int32s) -> States:
        return tuple(each.model.state(each.ids[history]) for each in self.ingredients)

    def advance(self, state: States, word: int) -> States:
        return tuple(
            each.model.advance(own, int(each.ids[word])) for each, own in zip(self.ingredients, state, strict=True)
        )

    def distribution(self, state: States) -> Float64s:
        mixed = np.zeros(self.lexicon.size)
        for weight, each, own in zip(self.weights, self.ingredients, state, strict=True):
            mixed += weight * each.distribution(own)
        return mixed

    def blend(self, state: States, words: Int32s) -> Blend:
        logprobs = [each.logprobs_after(own, words) for each, own in zip(self.ingredients, state, strict=True)]
        return Blend([each.name for each in self.ingredients], self.weights, np.exp(logprobs))

    def with_topic(self, topic: int) -> AnyModel:
        raise InputError("A mixture of `components` has no topics of its own. Leave `topic` out.")

    def check(self) -> None:
        require(0 < len(self.ingredients) == len(self.weights) and _models_in(self) <= MOST_MODELS, "the components")
        require(all(len(each.ids) == self.lexicon.size for each in self.ingredients), "the components' vocabularies")
        require(self.weights.min() > 0 and abs(self.weights.sum() - 1) < 1e-6, "the weights do not sum to 1")


def interpolate(
    models: dict[str, object], validation: Corpus | None, given: list[float] | None = None, progress: Progress = silent
) -> Trained[Interpolation]:
    """The weights are those given, or else the likeliest on the validation text, or else equal."""
    progress("joining the vocabularies", 0.0)
    usable = _language_models(models)
    lexicon = _joint_lexicon([model.lexicon for model in usable.values()])
    ingredients = tuple(Ingredient(name, model, _ids_in(model.lexicon, lexicon)) for name, model in usable.items())
    stream = Stream(np.zeros(0, np.int32), np.zeros(1, np.int64))
    if validation is not None:
        stream = validation_sample(encode_corpus(lexicon, validation))
    progress("weighing the components", 0.3)
    logprobs = np.array([each.logprobs(stream) for each in ingredients])
    weights = np.maximum(likeliest_weights(logprobs) if given is None else np.divide(given, sum(given)), _LEAST_WEIGHT)
    weights /= weights.sum()
    metrics = {
        "perplexity": perplexity_of(_mixed(weights, logprobs)),
        "unknown_rate": float(np.mean(stream.ids == UNKNOWN)) if len(stream.ids) else None,
        "held_out_tokens": len(stream.ids),
        "vocabulary": lexicon.size,
        "components": [
            {"name": name, "weight": weight, "perplexity": perplexity_of(row)}
            for name, weight, row in zip(usable, weights.tolist(), logprobs, strict=True)
        ],
    }
    return Trained(Interpolation(lexicon, ingredients, weights), metrics)


def likeliest_weights(logprobs: Float64Matrix) -> Float64s:
    """By EM: each weight becomes its model's mean share of the tokens' probability. A row is a model."""
    best = logprobs.max(axis=0)
    probabilities = np.exp(logprobs[:, np.isfinite(best)] - best[np.isfinite(best)])
    weights = np.full(len(logprobs), 1 / len(logprobs))
    for _ in range(_MOST_ROUNDS if probabilities.size else 0):
        before, weights = weights, weights * (probabilities / (weights @ probabilities)).mean(axis=1)
        if abs(weights - before).max() < 1e-6:
            break
    return weights


def _mixed(weights: Float64s, logprobs: Float64Matrix) -> Float64s:
    mixed: Float64s = np.logaddexp.reduce(logprobs + np.log(weights)[:, None])
    return mixed


def _models_in(model: AnyModel) -> int:
    return sum(_models_in(each.model) for each in model.ingredients) if isinstance(model, Interpolation) else 1


def _language_models(models: dict[str, object]) -> dict[str, AnyModel]:
    usable: dict[str, AnyModel] = {}
    for name, model in models.items():
        if not isinstance(model, LanguageModel):
            raise InputError(f"{name!r} is not a language model. Components must be ngram, maxent or mixture models.")
        usable[name] = model
    readings = {name: (model.lexicon.tokenizer, model.lexicon.lowercase) for name, model in usable.items()}
    if len(set(readings.values())) > 1:
        found = "; ".join(f"{name!r} has {way} and {str(lower).lower()}" for name, (way, lower) in readings.items())
        raise InputError(f"Components must agree in `tokenizer` and `lowercase`, but {found}. Retrain them alike.")
    if sum(map(_models_in, usable.values())) > MOST_MODELS:
        raise InputError(f"With those inside its components, a mixture may hold {MOST_MODELS} models. Use fewer.")
    return usable


def _joint_lexicon(lexicons: list[Lexicon]) -> Lexicon:
    """A word is written as the first model that has it writes it."""
    every = pa.concat_arrays([lexicon.words.to_arrow() for lexicon in lexicons])
    words, numbers = distinct(strings_from_arrow(every))
    counts = np.bincount(numbers, np.concatenate([lexicon.counts for lexicon in lexicons])).clip(max=2.0**62)
    joint, ids = lexicon_of(words, lexicons[0].tokenizer, lexicons[0].lowercase, counts.astype(np.int64))
    if not joint.lowercase:
        return joint
    forms = pa.concat_arrays([(each.words if each.forms is None else each.forms).to_arrow() for each in lexicons])
    return replace(joint, forms=strings_from_arrow(forms.take(np.unique(ids[numbers], return_index=True)[1])))


def _ids_in(own: Lexicon, joint: Lexicon) -> Int32s:
    ids: Int32s = np.maximum(look_up(own.vocabulary, *joint.words.spans), UNKNOWN)
    return ids
