"""Trains the default mixture: its components on the corpus, and its gate on text that they have not seen."""

import numpy as np
from threadpoolctl import threadpool_limits

from wordprior.core.arrays import Float64s
from wordprior.core.corpus import Corpus
from wordprior.core.language.maxent.fitting import Recipe
from wordprior.core.language.maxent.passages import Passage, passages_of, with_joins, with_restarts
from wordprior.core.language.maxent.training import (
    Material,
    Settings,
    material_of,
    perplexity_of,
    text_metrics,
    train_members,
)
from wordprior.core.language.mixture.gate import Evidence, fit_gate
from wordprior.core.language.mixture.model import Components, MixtureModel
from wordprior.core.language.ngram import training as ngram_training
from wordprior.core.language.ngram.model import NgramModel
from wordprior.core.language.stream import split
from wordprior.core.language.training_text import TrainingText
from wordprior.core.parallel import in_parallel
from wordprior.core.training import Progress, Trained, silent, within

_ONE_MEMBER_FROM = 4_000_000  # tokens: with this much text a second maxent model adds little but time
_USUAL_CACHE_WEIGHTS = (0.02, 0.02, 0.04, 0.06, 0.1)


def train(
    corpus: Corpus, settings: Settings, progress: Progress = silent, validation: Corpus | None = None
) -> Trained[MixtureModel]:
    progress("reading the text", 0.0)
    material = material_of(corpus, settings, validation)
    ngram, unbiased_ngram = _train_ngrams(material, settings, within(progress, 0.01, 0.08))
    # Models with different word classes make different mistakes, so two together are far better than either.
    recipes = [Recipe(settings.seed), Recipe(settings.seed + 1, fineness=0.55)]
    recipes = recipes[: 1 if len(material.whole.ids) >= _ONE_MEMBER_FROM else 2]
    members = train_members(material, settings, recipes, within(progress, 0.08, 0.93))

    progress("weighing the components", 0.93)
    unbiased = Components(unbiased_ngram, tuple(members.unbiased))
    held_out = _evidence(unbiased, passages_of(material.held_out))
    sample = split(material.held_out, 0.3)[1]  # read again in short and in long contexts, whatever the corpus has
    recut = _evidence(unbiased, passages_of(with_restarts(sample, 1)) + passages_of(with_joins(sample, 1)))
    usual = np.array([0.3, *[0.6 / len(recipes)] * len(recipes), *_USUAL_CACHE_WEIGHTS])
    with threadpool_limits(1):
        gate = fit_gate(_joined([held_out, recut]), usual, settings.seed)

    model = MixtureModel(material.text.lexicon, Components(ngram, tuple(members.served)), gate)
    metrics = text_metrics(material, np.log(gate.mix(held_out))) | {"topics": model.maxent.network.topics.size}
    weights = gate.weights(held_out.signs, held_out.present)
    mean_weights: Float64s = weights.mean(axis=0) if len(weights) else usual / usual.sum()
    alone = [perplexity_of(np.log(column)) for column in held_out.probabilities.T[: 1 + len(recipes)]]
    metrics["components"] = [
        {"name": name, "weight": weight, "perplexity": alone[index] if index < len(alone) else None}
        for index, (name, weight) in enumerate(zip(unbiased.names, mean_weights.tolist(), strict=True))
    ]
    return Trained(model, metrics)


def _train_ngrams(material: Material, settings: Settings, progress: Progress) -> tuple[NgramModel, NgramModel]:
    """The model to serve, and one that has not seen the held-out text."""
    text, whole, part, held_out = material
    order = 9 if settings.tokenizer == "characters" else 5
    options = ngram_training.Settings(order, min_documents=settings.min_documents, seed=settings.seed)
    if part is whole:
        model = ngram_training.train_on_text(text, options, progress, held_out).model
        return model, model
    model = ngram_training.train_on_text(text, options, within(progress, 0, 0.5)).model
    rest = TrainingText(text.lexicon, part, part.sentences(), None)
    return model, ngram_training.train_on_text(rest, options, within(progress, 0.5, 1), held_out).model


def _evidence(components: Components, passages: list[Passage]) -> Evidence:
    signs, count = components.sign_count(), len(components.names)
    nothing = Evidence(np.zeros((0, signs), np.float32), np.zeros((0, count), bool), np.zeros((0, count)))
    return _joined([nothing, *in_parallel(components.evidence, passages)])


def _joined(parts: list[Evidence]) -> Evidence:
    return Evidence(*map(np.concatenate, zip(*parts, strict=True)))
