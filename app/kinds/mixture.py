"""The `maxent` and `mixture` kinds."""

from typing import Any

from wordprior.app.kinds.kind import Demo, Inputs, Kind
from wordprior.app.schemas.mixture import MaxentOptions, MixtureOptions
from wordprior.core.errors import InputError
from wordprior.core.language.maxent import training as maxent
from wordprior.core.language.maxent.model import MaxentModel
from wordprior.core.language.mixture import training as mixture
from wordprior.core.language.mixture.explanation import explain, maxent_in
from wordprior.core.language.mixture.interpolation import interpolate
from wordprior.core.language.mixture.model import Mixture
from wordprior.core.language.verbs import LANGUAGE_VERBS, warm
from wordprior.core.training import Progress, Trained


def _train_maxent(options: MaxentOptions, inputs: Inputs, progress: Progress) -> Trained[MaxentModel]:
    topics = maxent.TOPICS if options.topics is None else options.topics
    settings = maxent.Settings(options.tokenizer, options.lowercase, topics, options.min_documents, options.seed)
    validation = inputs.corpus(options.validation) if options.validation else None
    return maxent.train(inputs.corpus(options.corpus), settings, progress, validation)


def _train_mixture(options: MixtureOptions, inputs: Inputs, progress: Progress) -> Trained[Mixture[Any]]:
    validation = inputs.corpus(options.validation) if options.validation else None
    if options.corpus is None:
        models = {name: inputs.model(name) for name in options.models()}
        trained = interpolate(models, validation, options.weights, progress)
        lexicon = trained.model.lexicon
        if options.tokenizer not in ("words", lexicon.tokenizer) or options.lowercase > lexicon.lowercase:
            raise InputError("A mixture reads text as its components do. Leave out `tokenizer` and `lowercase`.")
        return trained
    settings = maxent.Settings(options.tokenizer, options.lowercase, maxent.TOPICS, options.min_documents, options.seed)
    return mixture.train(inputs.corpus(options.corpus), settings, progress, validation)


def _warm(model: MaxentModel | Mixture[Any]) -> None:
    warm(model)
    explain(model, "a", ["a"])
    if (topical := maxent_in(model)) and topical.network.topics.size:
        topical.topic_words(0, 1)


KINDS = (
    Kind(
        name="maxent",
        summary="Predicts and scores text from its last words, its topic and what it has said before, and can say why.",
        options=MaxentOptions,
        model=MaxentModel,
        train=_train_maxent,
        verbs=(*LANGUAGE_VERBS, "explain"),
        warm=_warm,
        demos=(Demo("python-maxent", {"corpus": "python-reference", "topics": 12}),),
    ),
    Kind(
        name="mixture",
        summary="The most accurate language model, which adapts as it reads; or a blend of your own models.",
        options=MixtureOptions,
        model=Mixture,  # type: ignore[type-abstract]
        train=_train_mixture,
        verbs=(*LANGUAGE_VERBS, "explain"),
        warm=_warm,
        demos=(Demo("python-mixture", {"corpus": "python-reference"}),),
    ),
)
