"""The `hmm`, `hmm-tagger` and `crf-tagger` kinds."""

from dataclasses import replace
from functools import partial

from wordprior.app.kinds.kind import Demo, Inputs, Kind
from wordprior.app.schemas.hmm import HmmOptions
from wordprior.app.schemas.tagging import CrfTaggerOptions, HmmTaggerOptions
from wordprior.core.sequence.crf_tagger import SCHEDULE, CrfTagger, fit_crf_tagger
from wordprior.core.sequence.hmm import HiddenMarkovModel
from wordprior.core.sequence.hmm_tagger import HmmTagger
from wordprior.core.sequence.hmm_tagger_training import fit_hmm_tagger
from wordprior.core.sequence.hmm_training import Settings, baum_welch, count_hmm, given_hmm
from wordprior.core.sequence.tagged import has_tags
from wordprior.core.sequence.tagger import Tagger
from wordprior.core.sequence.tagger_training import train_tagger
from wordprior.core.text.strings import strings_from
from wordprior.core.text.tokenizers import tokenize
from wordprior.core.text.unicode import code_point_offsets, gather
from wordprior.core.training import Progress, Trained

_WEATHER = {
    "states": ["sunny", "cloudy", "rainy"],
    "symbols": ["walk", "shop", "clean", "read"],
    "start": [0.5, 0.3, 0.2],
    "transitions": [[0.7, 0.2, 0.1], [0.3, 0.4, 0.3], [0.1, 0.3, 0.6]],
    "emissions": [[0.6, 0.25, 0.05, 0.1], [0.25, 0.4, 0.15, 0.2], [0.05, 0.1, 0.45, 0.4]],
}


def _train_hmm(options: HmmOptions, inputs: Inputs, progress: Progress) -> Trained[HiddenMarkovModel]:
    model, metrics = _fit_hmm(options, inputs, progress)
    return Trained(replace(model, tokenizer=options.tokenizer), metrics)


def _fit_hmm(options: HmmOptions, inputs: Inputs, progress: Progress) -> Trained[HiddenMarkovModel]:
    given = options.parameters()
    if options.corpus is None:
        return given_hmm(given)
    corpus = inputs.corpus(options.corpus)
    hidden = isinstance(options.states, int) or options.start or options.transitions or options.emissions
    if options.method == "counting" or (options.method == "auto" and not hidden and has_tags(corpus)):
        return count_hmm(corpus, given, options.smoothing)
    settings = Settings(**{name: getattr(options, name) for name in Settings._fields})
    return baum_welch(corpus, given, settings, progress)


def _warm_hmm(model: HiddenMarkovModel) -> None:
    texts = strings_from(["a"])
    spans = tokenize(texts, model.tokenizer)
    observed, sequences = model.encode(texts.data, spans.starts, spans.ends), spans.text_tokens
    model.decode(observed, sequences)
    model.posteriors(observed, sequences)
    model.sample(1, 1, 0)


def _train_hmm_tagger(options: HmmTaggerOptions, inputs: Inputs, progress: Progress) -> Trained[HmmTagger]:
    validation = inputs.corpus(options.validation) if options.validation else None
    fit = partial(fit_hmm_tagger, seed=options.seed)
    return train_tagger(inputs.corpus(options.corpus), validation, fit, options.seed, progress)


def _train_crf_tagger(options: CrfTaggerOptions, inputs: Inputs, progress: Progress) -> Trained[CrfTagger]:
    validation = inputs.corpus(options.validation) if options.validation else None
    schedule = SCHEDULE._replace(dropout=options.dropout)
    if options.epochs:
        schedule = schedule._replace(epochs=options.epochs, most_epochs=options.epochs)
    fit = partial(fit_crf_tagger, schedule=schedule, seed=options.seed)
    return train_tagger(inputs.corpus(options.corpus), validation, fit, options.seed, progress)


def _warm_tagger(tagger: Tagger) -> None:
    texts = strings_from(["a b"])
    starts, ends, inputs, sentences = tagger.split(texts)
    code_point_offsets(texts, inputs, starts)
    tagger.tag(gather(texts.data, starts, ends), inputs, sentences, probabilities=True)


KINDS = (
    Kind(
        name="hmm",
        summary="Finds the hidden states behind sequences of symbols. Give its probabilities, or let it learn them.",
        options=HmmOptions,
        model=HiddenMarkovModel,
        train=_train_hmm,
        verbs=("decode", "likelihood", "sample"),
        warm=_warm_hmm,
        demos=(Demo("weather", _WEATHER),),
    ),
    Kind(
        name="hmm-tagger",
        summary="Tags each word, as your tagged sentences do. The quickest tagger to train.",
        options=HmmTaggerOptions,
        model=HmmTagger,
        train=_train_hmm_tagger,
        verbs=("tag",),
        warm=_warm_tagger,
        demos=(Demo("toy-hmm-tagger", {"corpus": "toy-tags"}),),
    ),
    Kind(
        name="crf-tagger",
        summary="Tags parts of speech, names or chunks, as your tagged sentences do. The most accurate tagger.",
        options=CrfTaggerOptions,
        model=CrfTagger,
        train=_train_crf_tagger,
        verbs=("tag",),
        warm=_warm_tagger,
        demos=(Demo("toy-tagger", {"corpus": "toy-tags"}),),
    ),
)
