"""Trains a classifier: cross-validation picks its regularization, calibrates it and measures it."""

from collections import defaultdict
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
import orjson
import pyarrow.compute as pc

from wordprior.core.arrays import Bools, Float64Matrix, Int32s, Int64s, UInt64s, offsets_of
from wordprior.core.categories.classifier import Classifier, runners_up
from wordprior.core.categories.evaluation import evaluate
from wordprior.core.categories.features import Weighting, learn_features, learn_weighting, table_of
from wordprior.core.categories.linear import Linear, calibrate, fit_maxent, fit_naive_bayes
from wordprior.core.corpus import Corpus
from wordprior.core.errors import InputError
from wordprior.core.parallel import in_parallel
from wordprior.core.sparse import Sparse
from wordprior.core.text.strings import Strings
from wordprior.core.training import Progress, Trained, within

Method = Literal["maxent", "naive-bayes"]
Fit = Callable[[Sparse, Int32s, float], Linear]

MAX_LABELS = 1000
_MOST_WEIGHTS = 1 << 25
_MOST_DUALS = 1 << 28
_FOLDS = 5
_ENOUGH_HELD_OUT = 5000
_SETTINGS = {"maxent": (30.0, 4.0), "naive-bayes": (0.3, 0.03, 0.003)}  # the prior's variance; the smoothing
_TELLING_WORDS, _TELLING_SAMPLE = 10, 200


class _Examples(NamedTuple):
    keys: UInt64s
    counts: Sparse
    tokens: Int64s
    labels: Int32s

    def only(self, kept: Bools) -> "_Examples":
        lengths = np.diff(self.counts.offsets)
        entries = np.repeat(kept, lengths)
        columns, values = self.counts.columns[entries], self.counts.values[entries]
        counts = Sparse(offsets_of(lengths[kept]), columns, values, self.counts.width)
        return _Examples(self.keys, counts, self.tokens[kept], self.labels[kept])

    def weighted(self, weighting: Weighting) -> Sparse:
        """With a column for each feature that the weighting keeps."""
        kept = weighting.scales > 0
        texts = weighting.apply(self.counts, self.tokens).where(kept[self.counts.columns])
        return texts._replace(columns=(np.cumsum(kept, dtype=np.int32) - 1)[texts.columns], width=int(kept.sum()))


def train_classifier(
    corpus: Corpus, progress: Progress, *, method: Method = "maxent", label_field: str = "label", seed: int = 0
) -> Trained[Classifier]:
    names, rows, labels = _read_labels(corpus, label_field)
    progress("Finding features", 0.0)
    texts = corpus.texts().take(rows)
    examples = _Examples(*learn_features(texts), labels)
    if not len(examples.keys):
        raise InputError("Every labelled document is empty. Check which column holds the text.")

    def fit(weighted: Sparse, targets: Int32s, setting: float) -> Linear:
        if method == "naive-bayes":
            return fit_naive_bayes(weighted, targets, len(names), setting)
        return fit_maxent(weighted, targets, len(names), setting, np.random.default_rng(seed))

    most, settings = _MOST_WEIGHTS // len(names), _SETTINGS[method]
    folds = _deal_folds(texts, labels, np.random.default_rng(seed))
    truth, scores = _cross_validate(examples, folds, fit, settings, len(names), within(progress, 0.1, 0.8))
    calibrations = [calibrate(candidate, truth) for candidate in scores]
    best = min(range(len(settings)), key=lambda candidate: calibrations[candidate].loss)

    progress("Training on every document", 0.8)
    weighting = learn_weighting(examples.keys, examples.counts, most)
    linear = calibrations[best].folded_into(fit(examples.weighted(weighting), labels, settings[best]))
    kept = weighting.scales > 0
    weighting = Weighting(weighting.keys[kept], weighting.scales[kept], weighting.unknown)
    model = Classifier(names, table_of(weighting.keys), weighting, *linear)

    metrics = evaluate(calibrations[best].probabilities(scores[best]), truth, names, np.bincount(labels))
    for entry, words in zip(metrics["labels"], _telling_words(model, texts, labels), strict=True):
        entry["words"] = words
    counts = {"documents": len(rows), "unlabelled": len(corpus) - len(rows), "features": len(weighting.keys)}
    return Trained(model, counts | metrics)


def _label_of(value: object, field: str) -> str:
    if isinstance(value, list) and len(value) <= 1:
        value = next(iter(value), None)
    if isinstance(value, list | dict):
        raise InputError(f"A document has several values in `{field}`; a classifier needs one label for each.")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value.strip() if isinstance(value, str) else "" if value is None else orjson.dumps(value).decode()


def _read_labels(corpus: Corpus, field: str) -> tuple[list[str], Int64s, Int32s]:
    """The distinct labels in order, the rows that have one, and which each has."""
    written = [_label_of(value, field) for value in corpus.values(field)]
    names = sorted(set(written) - {""})
    if not names:
        columns = ", ".join(corpus.columns[:50]) or "none besides the text"
        raise InputError(
            f"No document has a `{field}`. Name the labels' column with `label_field`; columns: {columns}."
        )
    if len(names) == 1:
        raise InputError(f"Every labelled document has the same `{field}`; a classifier needs at least two labels.")
    if len(names) > MAX_LABELS:
        raise InputError(f"`{field}` has {len(names):,} labels; the limit is {MAX_LABELS:,}. Is it the right column?")
    numbers = {name: number for number, name in enumerate(names)}
    labels = np.array([numbers.get(name, -1) for name in written], np.int32)
    rows = np.flatnonzero(labels >= 0)
    if len(rows) * len(names) > _MOST_DUALS:
        raise InputError(
            f"With {len(names)} labels the limit is {_MOST_DUALS // len(names):,} documents; use a sample."
        )
    return names, rows, labels[rows]


def _deal_folds(texts: Strings, labels: Int32s, random: np.random.Generator) -> Int64s:
    """Spreads each label evenly over the folds. Copies of a text share a fold, or they would flatter the metrics.

    A label's only text is never held out, since nothing could then be learnt of it.
    """
    copies = pc.dictionary_encode(texts.to_arrow()).indices.to_numpy()
    distinct = labels[np.unique(copies, return_index=True)[1]]
    folds = np.empty(len(distinct), np.int64)
    folds[np.lexsort((random.random(len(distinct)), distinct))] = np.arange(len(distinct)) % _FOLDS
    folds[np.bincount(distinct)[distinct] == 1] = -1
    dealt: Int64s = folds[copies]
    return dealt


def _cross_validate(
    examples: _Examples, folds: Int64s, fit: Fit, settings: tuple[float, ...], count: int, progress: Progress
) -> tuple[Int32s, list[Float64Matrix]]:
    """The labels of held-out texts, and their scores under each setting. A large corpus needs only one fold."""

    def scores_of(held: Bools) -> list[Float64Matrix]:
        training = examples.only(~held)
        weighting = learn_weighting(training.keys, training.counts, _MOST_WEIGHTS // count)
        seen, unseen = training.weighted(weighting), examples.only(held).weighted(weighting)
        return in_parallel(lambda setting: fit(seen, training.labels, setting).scores(unseen), settings)

    needed = min(_FOLDS, -(-_ENOUGH_HELD_OUT * _FOLDS // len(folds)))
    truth, scores = [np.zeros(0, np.int32)], [[np.zeros((0, count))] * len(settings)]
    for fold in range(needed):
        progress("Cross-validating", fold / needed)
        if (held := folds == fold).any():
            truth.append(examples.labels[held])
            scores.append(scores_of(held))
    return np.concatenate(truth), [np.concatenate(parts) for parts in zip(*scores, strict=True)]


def _telling_words(model: Classifier, texts: Strings, labels: Int32s) -> list[list[str]]:
    """The words that did most to decide a sample of each label's own texts."""
    members = [np.flatnonzero(labels == label) for label in range(len(model.labels))]
    each = min(_TELLING_SAMPLE, _ENOUGH_HELD_OUT // len(members))
    rows = np.concatenate([own[:: -(-len(own) // each)] for own in members])
    sample, own = texts.take(rows), labels[rows].astype(np.int64)
    rivals = runners_up(model.probabilities(sample), own)
    totals: list[dict[str, float]] = [defaultdict(float) for _ in members]
    for label, reasons in zip(own, model.reasons(sample, own, rivals, 5), strict=True):
        for reason in reasons:
            totals[label][reason.word] += reason.weight
    ranked = (sorted((-weight, word) for word, weight in total.items() if weight > 0) for total in totals)
    return [[word for _, word in words[:_TELLING_WORDS]] for words in ranked]
