"""Trains an n-gram model: count, seat, fit, prune and fold."""

import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from wordprior.core.arrays import Bools, Float32s, Float64s, Int32s
from wordprior.core.bundle import flatten
from wordprior.core.corpus import Corpus
from wordprior.core.errors import InputError
from wordprior.core.language.lexicon import Lexicon
from wordprior.core.language.ngram.counting import Tokens, count
from wordprior.core.language.ngram.fitting import evidence_of, fit, log_likelihood, usual_parameters
from wordprior.core.language.ngram.gibbs import Sampler, sample
from wordprior.core.language.ngram.lookup import paths_of, suffixes_of
from wordprior.core.language.ngram.model import NgramModel, shape_of
from wordprior.core.language.ngram.pruning import least_useful, too_rare, without
from wordprior.core.language.ngram.ranking import peaks_of
from wordprior.core.language.ngram.record import record_of
from wordprior.core.language.ngram.seating import Seating, fold, seat
from wordprior.core.language.ngram.trie import Trie
from wordprior.core.language.stream import UNKNOWN, Stream, split
from wordprior.core.language.training_text import TrainingText, encode_corpus, training_text
from wordprior.core.parallel import Map, in_parallel
from wordprior.core.text.tokenizers import TokenizerName
from wordprior.core.training import Progress, Trained, silent, within

HELD_OUT_SHARE = 0.1
HELD_OUT_TOKENS = 100_000
MANIFEST_BYTES = 16_384
"""Set aside under `max_bytes` for what a model's file holds besides its arrays."""


@dataclass(frozen=True)
class Settings:
    order: int = 5
    inference: Literal["expected", "gibbs"] = "expected"
    discount: float | None = None
    concentration: float | None = None
    sweeps: int = 30
    min_counts: tuple[int, ...] = (1,)
    """For the bigrams, the trigrams and so on; the last holds for all higher orders."""
    min_documents: int = 1
    max_bytes: int | None = None
    seed: int = 0


class HeldOut(NamedTuple):
    """Whole sentences, and how many times each token counts."""

    ids: Int32s
    weights: Float64s


def train(
    corpus: Corpus,
    settings: Settings,
    progress: Progress = silent,
    *,
    tokenizer: TokenizerName = "words",
    lowercase: bool = False,
    validation: Corpus | None = None,
    map_shards: Map = in_parallel,
) -> Trained[NgramModel]:
    progress("reading the text", 0.0)
    text = training_text(corpus, tokenizer, lowercase, settings.min_documents)
    held_out = None if validation is None else encode_corpus(text.lexicon, validation)
    if held_out is not None and len(held_out.ids) == 0:
        raise InputError("The validation corpus holds no words. Add some text to it, or leave `validation` out.")
    del corpus, validation  # their memory is better spent on n-grams
    return train_on_text(text, settings, within(progress, 0.15, 1), held_out, map_shards)


def train_on_stream(
    lexicon: Lexicon, stream: Stream, settings: Settings, progress: Progress = silent, validation: Stream | None = None
) -> Trained[NgramModel]:
    """For `min_documents`, the stream's documents are the documents."""
    return train_on_text(TrainingText(lexicon, stream, stream.documents, None), settings, progress, validation)


def train_on_text(
    text: TrainingText,
    settings: Settings,
    progress: Progress = silent,
    validation: Stream | None = None,
    map_shards: Map = in_parallel,
) -> Trained[NgramModel]:
    """The model has the text's own lexicon, whose words need not all occur."""
    if settings.discount == 0 and settings.concentration == 0:
        raise InputError("With discount 0 and concentration 0 an unseen word is impossible. Raise one of them.")
    progress("counting n-grams", 0.0)
    counts = count(_tokens(text, settings.min_documents), text.lexicon.size, settings.order, map_shards)
    progress("linking n-grams", 0.35)
    trie, suffixes = counts.trie, suffixes_of(counts.trie)
    prunes = settings.min_documents > 1 or max(settings.min_counts) > 1
    pruned = too_rare(counts, suffixes, settings.min_counts, settings.min_documents) if prunes else None

    estimator = _Estimator(trie, suffixes, counts.occurrences, settings)
    del counts
    if validation is not None and len(validation.ids):
        estimator.fit_on_validation(_sample_of(validation), within(progress, 0.5, 0.8))
    else:
        validation = None
        estimator.fit_on_own_text(_held_out(text, settings.seed), within(progress, 0.5, 0.8))

    progress("computing probabilities", 0.8)
    estimator.fold(pruned)
    record = None if prunes else record_of(estimator.seating, estimator.parameters, sampled=estimator.sampled)
    model = NgramModel(text.lexicon, trie, peaks_of(trie), record)
    if settings.max_bytes is not None and _bytes(model) > settings.max_bytes:
        progress("pruning", 0.9)
        pruned = np.zeros(trie.size, np.bool_) if pruned is None else pruned
        pruned = least_useful(trie, suffixes, estimator.seating, pruned, settings.max_bytes, _bytes(text.lexicon))
        estimator.fold(pruned)
    if pruned is not None:
        smaller = without(trie, pruned)
        model = NgramModel(text.lexicon, smaller, peaks_of(smaller))
    return Trained(model, _metrics(model, estimator, validation))


def _bytes(part: object) -> int:
    return MANIFEST_BYTES + sum(array.nbytes for array in flatten(part)[1])


def _tokens(text: TrainingText, min_documents: int) -> Tokens:
    lengths, weights, documents = np.diff(text.rows), np.zeros(0, np.float32), np.zeros(0, np.int32)
    if text.weights is not None:
        weights = np.repeat(text.weights.astype(np.float32), lengths)
    if min_documents > 1:
        documents = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    return Tokens(text.stream.ids, weights, documents)


def _sample_of(validation: Stream) -> HeldOut:
    """A few dozen parameters need no more than this, however long the validation text."""
    most = 2 * HELD_OUT_TOKENS
    ids = split(validation, 1.0, most)[1].ids if len(validation.ids) > 2 * most else validation.ids
    ids = ids if len(ids) else validation.ids[:most]
    return HeldOut(ids, np.ones(len(ids)))


def _held_out(text: TrainingText, seed: int) -> HeldOut:
    """Blocks of running text. From a frequency list it is a share of the occurrences, as its next users would send."""
    if text.weights is None:
        ids = split(text.stream, HELD_OUT_SHARE, HELD_OUT_TOKENS)[1].ids
        return HeldOut(ids, np.ones(len(ids)))
    lengths = np.diff(text.rows)
    share = min(HELD_OUT_SHARE, HELD_OUT_TOKENS / float(text.weights.astype(np.float64) @ lengths))
    times = np.repeat(np.random.default_rng(seed).binomial(text.weights, share), lengths)
    return HeldOut(text.stream.ids[times > 0], times[times > 0].astype(np.float64))


class _Estimator:
    """The seating and the parameters, as training improves them."""

    def __init__(self, trie: Trie, suffixes: Int32s, counts: Float32s, settings: Settings) -> None:
        self.trie, self.suffixes, self.settings = trie, suffixes, settings
        self.seating = Seating(counts, np.empty_like(counts))
        self.sampled = settings.inference == "gibbs"
        self.fixed = {
            "fix_discounts": settings.discount is not None,
            "fix_concentrations": settings.concentration is not None,
        }
        self.parameters = usual_parameters(trie.order, settings.discount, settings.concentration)
        self.metrics: dict[str, Any] = {"perplexity": None, "unknown_rate": None, "held_out_tokens": 0}

    def fit_on_validation(self, held_out: HeldOut, progress: Progress) -> None:
        """Sampled parameters are not fitted, so then the held-out text only measures the model."""
        self._seat(within(progress, 0, 0.9))
        progress("measuring held-out text" if self.sampled else "fitting discounts", 0.9)
        ids, weights = held_out
        evidence = evidence_of(self.trie, self.seating, paths_of(self.trie, ids), weights)
        if not self.sampled:
            self.parameters = fit(evidence, self.parameters, **self.fixed)
        unknown = (ids == UNKNOWN) | (self.seating.customers[ids] == 0)
        self.metrics |= _quality(log_likelihood(evidence, self.parameters)[0], weights[unknown].sum(), weights.sum())

    def fit_on_own_text(self, held_out: HeldOut, progress: Progress) -> None:
        """Takes the held-out tokens out of the counts for a while, which is far quicker than counting twice."""
        if len(held_out.ids):
            counts, longest = self.seating.customers, paths_of(self.trie, held_out.ids).ngrams.max(axis=0)
            whole = counts[longest]
            np.subtract.at(counts, longest, held_out.weights.astype(np.float32))
            self.fit_on_validation(held_out, within(progress, 0, 0.5))
            counts[longest] = whole
        self._seat(within(progress, 0.5, 1))

    def fold(self, pruned: Bools | None) -> None:
        if pruned is not None:
            seat(self.trie, self.suffixes, self.seating, sampled=self.sampled, pruned=pruned)
        fold(self.trie, self.suffixes, self.seating, self.parameters, pruned)

    def _seat(self, progress: Progress) -> None:
        progress("seating customers", 0.0)
        if self.sampled:
            sampler = Sampler(self.trie, self.suffixes, self.seating.customers, self.parameters, self.settings.seed)
            self.seating.tables[:], self.parameters, trace = sample(
                sampler, self.settings.sweeps, progress, **self.fixed
            )
            self.metrics["log_likelihood"] = trace
        seat(self.trie, self.suffixes, self.seating, sampled=self.sampled)


def _quality(logprob: float, unknown: float, tokens: float) -> dict[str, Any]:
    perplexity = math.exp(min(-logprob / tokens, 700))
    return {"perplexity": perplexity, "unknown_rate": float(unknown / tokens), "held_out_tokens": int(tokens)}


def _metrics(model: NgramModel, estimator: _Estimator, validation: Stream | None) -> dict[str, Any]:
    metrics = {**estimator.metrics, **shape_of(model)}
    metrics |= {name: values.tolist() for name, values in estimator.parameters._asdict().items()}
    metrics["tokens"] = int(model.lexicon.counts.sum(dtype=np.float64))
    if model.record is None:
        metrics["pruned_ngrams"] = estimator.trie.size - model.trie.size
        # The pruned model has seen the text held out from its own corpus, so only a validation corpus can measure it.
        metrics["unpruned_perplexity"], metrics["perplexity"] = metrics["perplexity"], None
    if validation is not None:
        unknown = int(np.count_nonzero(validation.ids == UNKNOWN))
        metrics |= _quality(float(model.logprobs(validation).sum()), unknown, len(validation.ids))
    return metrics
