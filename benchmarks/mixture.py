"""The maxent model and the mixture, beside the n-gram model and their targets. `--scale 10` is the large size."""

from functools import partial
from typing import Any

from benchmarks.harness import Bench, Training, seconds

TOKENS = 1_000_000
TOKENIZED = {"corpus": "train", "tokenizer": "whitespace", "auto_retrain": False}
NGRAM = "the 5-gram"


def run(bench: Bench) -> None:
    text, test = bench.text(TOKENS), bench.text(TOKENS // 10, seed=1)
    documents = ["\n".join(test.sentences[first : first + 200]) for first in range(0, len(test.sentences), 200)]
    few_lines(bench, text.sentences[:300], documents[:5])

    bench.service.upload("train", text.plain())
    trainings = {kind: bench.train(kind, kind, **TOKENIZED) for kind in ("ngram", "maxent", "mixture")}
    cost(bench, trainings)
    scores = {kind: bench.service.call(kind, "score", texts=documents) for kind in trainings}
    tokens = sum(result["tokens"] for result in scores["ngram"]["results"])
    for kind in ("maxent", "mixture"):
        bench.record(
            f"{kind}: perplexity", scores[kind]["perplexity"], NGRAM, scores["ngram"]["perplexity"], "", floor=1
        )
        rate = tokens / seconds(bench.prepared(kind, "score", texts=documents))
        bench.record(f"{kind}: score", rate, "the target", 100_000, "tokens/s", higher_is_better=True, floor=1)
        for size, context in (("a line", test.sentences[0]), ("a long document", "\n".join(test.sentences[:1000]))):
            predict = bench.prepared(kind, "predict", context=context)
            bench.compare(f"{kind}: predict after {size}", predict, "the target", 0.01, floor=1, repeats=20)
    other_verbs(bench, test.sentences)
    components(bench, documents)


def few_lines(bench: Bench, lines: list[str], documents: list[str]) -> None:
    """This also compiles every kernel, so that the trainings that are timed do not."""
    bench.service.upload("train", "\n".join(lines))
    perplexities = {}
    for kind in ("ngram", "mixture"):
        bench.train(f"small-{kind}", kind, **TOKENIZED)
        perplexities[kind] = bench.service.call(f"small-{kind}", "score", texts=documents)["perplexity"]
    bench.record(
        "mixture: perplexity from 300 lines", perplexities["mixture"], NGRAM, perplexities["ngram"], "", floor=1
    )


def cost(bench: Bench, trainings: dict[str, Training]) -> None:
    """The targets are 2 minutes for a million tokens, and 15 minutes and 6 GB for ten million."""
    for kind in ("maxent", "mixture"):
        training = trainings[kind]
        bench.compare(f"{kind}: train", training.seconds, "the target", max(120, 90 * bench.scale), floor=1)
        bench.record(f"{kind}: memory to train", training.peak_bytes / 1e9, "the target", 6, "GB", floor=1)
        sizes = (each.model["size_bytes"] / 1e6 for each in (training, trainings["ngram"]))
        bench.record(f"{kind}: size", next(sizes), NGRAM, next(sizes), "MB")


def other_verbs(bench: Bench, sentences: list[str]) -> None:
    context = "\n".join(sentences[:10])
    bodies: dict[str, dict[str, Any]] = {
        "probability": {"context": context, "words": sentences[10].split()},
        "complete": {"context": context[:-3]},
        "generate": {"context": context, "seed": 1},
    }
    for verb, body in bodies.items():
        ours, theirs = (bench.prepared(model, verb, **body) for model in ("mixture", "ngram"))
        bench.compare(f"mixture: {verb}", ours, NGRAM, theirs)
    explain, predict = (bench.prepared("mixture", verb, context=context) for verb in ("explain", "predict"))
    bench.compare("mixture: explain", explain, "predict", predict)


def components(bench: Bench, documents: list[str]) -> None:
    bench.service.upload("check", documents[:2])
    bench.train("both", "mixture", components=["ngram", "small-ngram"], validation="check")
    score = partial(bench.prepared, verb="score", texts=documents)
    bench.compare("two n-gram components: score", score("both"), NGRAM, score("ngram"))
