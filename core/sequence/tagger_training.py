"""Trains a tagger with its splitter, and measures it on sentences that it has not seen."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from wordprior.core.arrays import Bools, Int32s
from wordprior.core.corpus import Corpus
from wordprior.core.parallel import in_parallel
from wordprior.core.sequence.splitter_training import learn_splitter
from wordprior.core.sequence.tagged import Sentence, Tagged, encode, tag_names, tagged_sentences
from wordprior.core.sequence.tagger import Tagger
from wordprior.core.sequence.tagset import TagSet, well_formed
from wordprior.core.training import Progress, Trained, silent, within

Model = TypeVar("Model", bound=Tagger)

_BLOCKS = 50
_CONFUSIONS = 10


def train_tagger(
    corpus: Corpus,
    validation: Corpus | None,
    fit: Callable[[Tagged, TagSet, Progress], Model],
    seed: int,
    progress: Progress,
) -> Trained[Model]:
    """The model learns from every sentence. With no validation corpus, a twin that lacks a tenth is measured."""
    progress("Reading tagged sentences", 0)
    sentences = well_formed(tagged_sentences(corpus))
    unseen = None if validation is None else well_formed(tagged_sentences(validation))
    tags = TagSet(tag_names(sentences))
    tagged = encode(sentences, tags.names)
    held_out = np.arange(len(sentences)) * min(_BLOCKS, len(sentences)) // len(sentences) % 10 == 9

    def measure_twin() -> dict[str, Any]:
        if unseen is not None or not held_out.any():
            return {"held_out": None, "accuracy": None, "unknown_accuracy": None, "confusions": []}
        kept = tagged.select(~held_out)
        rest = [sentences[number] for number in np.flatnonzero(held_out)]
        return {"held_out": "a tenth of the corpus", **evaluate(fit(kept, tags, silent), kept, rest)}

    tasks: list[Callable[[], Any]] = [
        lambda: fit(tagged, tags, within(progress, 0.05, 0.85)),
        measure_twin,
        lambda: learn_splitter(sentences, tagged, seed, silent),
    ]
    model, measured, splitter = in_parallel(lambda task: task(), tasks)
    if unseen is not None:
        progress("Measuring on the validation corpus", 0.9)
        measured = {"held_out": "the validation corpus", **evaluate(model, tagged, unseen)}
    sizes = {"sentences": len(sentences), "tokens": len(tagged.tokens), "words": tagged.words.size, "tags": len(tags)}
    return Trained(replace(model, splitter=splitter), {**sizes, **measured})


def evaluate(model: Tagger, training: Tagged, sentences: list[Sentence]) -> dict[str, Any]:
    """Shares from 0 to 1. A tag that the model lacks counts as an error."""
    names = [*model.tags.names, *sorted(set(tag_names(sentences)) - set(model.tags.names))]
    gold = encode(sentences, names)
    [found] = model.tag(gold.words.take(gold.tokens), gold.sentences, gold.sentences).tags
    known = set(training.words.pick(np.unique(training.tokens)))
    unknown = np.array([word not in known for word in gold.words.to_list()])[gold.tokens]
    right = found == gold.tags
    confusions = Counter(zip(gold.tags[~right].tolist(), found[~right].tolist(), strict=True)).most_common(_CONFUSIONS)
    return {
        "held_out_tokens": len(right),
        "accuracy": _share(right),
        "unknown_share": _share(unknown),
        "unknown_accuracy": _share(right[unknown]),
        **(_span_metrics(TagSet(names), gold, found) if model.tags.labels else {}),
        "confusions": [{"gold": names[one], "predicted": names[other], "count": n} for (one, other), n in confusions],
    }


def _share(flags: Bools) -> float | None:
    return float(flags.mean()) if len(flags) else None


def _span_metrics(tags: TagSet, gold: Tagged, found: Int32s) -> dict[str, Any]:
    """A span is right if its ends and its label are."""
    wanted, given = (
        set(zip(*(column.tolist() for column in tags.spans(ids, gold.sentences)), strict=True))
        for ids in (gold.tags, found)
    )
    tallies = [Counter(span[2] for span in spans) for spans in (wanted & given, given, wanted)]

    def scores(right: int, guessed: int, present: int) -> dict[str, float | None]:
        fractions = {"precision": (right, guessed), "recall": (right, present), "f1": (2 * right, guessed + present)}
        return {name: part / whole if whole else None for name, (part, whole) in fractions.items()}

    overall = scores(*(tally.total() for tally in tallies))
    by_label = [
        {"label": label, "spans": tallies[2][number], **scores(*(tally[number] for tally in tallies))}
        for number, label in enumerate(tags.labels)
    ]
    return {**{f"span_{name}": value for name, value in overall.items()}, "span_labels": by_label}
