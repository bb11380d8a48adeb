"""Training, size, scoring and ARPA files of n-gram models, beside KenLM."""

from pathlib import Path

import kenlm

from benchmarks.harness import Bench, Training, seconds

LARGE_TOKENS = 9_800_000
MEMORY_GB = 1.5
TOKENIZED = {"tokenizer": "whitespace", "auto_retrain": False}


def run(bench: Bench) -> None:
    bench.service.upload("tiny", bench.text(1000).plain())
    for options in ({}, {"inference": "gibbs", "sweeps": 1}):
        bench.train("tiny", "ngram", corpus="tiny", **options)
    bench.service.upload("tenth", bench.text(LARGE_TOKENS // 10).plain())
    bench.service.upload("large", bench.text(LARGE_TOKENS).plain())
    tenth = bench.train("tenth", "ngram", corpus="tenth", **TOKENIZED)
    large = bench.train("large", "ngram", corpus="large", **TOKENIZED)
    growth(bench, tenth, large)
    beside_kenlm(bench, large)
    other_trainings(bench, tenth, large)


def growth(bench: Bench, tenth: Training, large: Training) -> None:
    """With `--scale`, this is from one to ten times the large corpus."""
    linear, gigabytes = "ten times a tenth of the corpus", large.peak_bytes / 1e9
    bench.record("memory to train a 5-gram", gigabytes, "the target", MEMORY_GB * max(bench.scale, 1), "GB", floor=1)
    bench.record("memory to train a 5-gram", gigabytes, linear, 10 * tenth.peak_bytes / 1e9, "GB", floor=1)
    bench.compare("train a 5-gram", large.seconds, linear, 10 * tenth.seconds)


def export(bench: Bench, model: str, path: Path) -> None:
    with bench.service.http.stream("GET", f"/v1/models/{model}/arpa") as reply, path.open("wb") as file:
        file.writelines(reply.raise_for_status().iter_bytes())


def import_arpa(bench: Bench, path: Path) -> None:
    with path.open("rb") as file:
        job = bench.service.wait(bench.service.http.put("/v1/models/imported/arpa", content=file).json())
    if job["status"] != "succeeded":
        raise RuntimeError(job["error"])


def kenlm_bytes(ngrams: list[int]) -> float:
    """Of its default binary: hash tables of 1.5 slots an n-gram, each a 64-bit key and its one or two floats."""
    return (8 + 1.5 * 12) * ngrams[0] + 1.5 * (16 * sum(ngrams[1:-1]) + 12 * ngrams[-1])


def beside_kenlm(bench: Bench, large: Training) -> None:
    """KenLM's trainer is not in its Python package, so training is set beside only the last step of its work."""
    path, config, peers = bench.folder / "large.arpa", kenlm.Config(), []
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    writing = seconds(lambda: export(bench, "large", path), repeats=1)
    loading = seconds(lambda: peers.append(kenlm.Model(str(path), config)), repeats=1)
    loader = "KenLM loading the ARPA file"
    bench.compare("train a 5-gram", large.seconds, loader, loading, floor=1)
    bench.compare("export ARPA", writing, loader, loading)
    bench.compare("upload and import ARPA", lambda: import_arpa(bench, path), loader, loading, repeats=1)
    size, peer_size = large.model["size_bytes"], kenlm_bytes(large.model["metrics"]["ngrams"])
    bench.record("size of a 5-gram", size / 1e6, "KenLM's binary, by its layout", peer_size / 1e6, "MB", floor=1.25)

    lines, score = bench.text(1_000_000, seed=1).sentences, peers[0].score
    for per_text, floor in ((20, 2.5), (1, None)):
        texts = ["\n".join(lines[first : first + per_text]) for first in range(0, len(lines), per_text)]
        ours, what = bench.prepared("large", "score", texts=texts), f"score texts of {per_text} line(s) over HTTP"
        bench.compare(what, ours, "KenLM in process", lambda: [*map(score, lines)], floor, repeats=5)
    bench.compare_rate(
        "predict", "large", "predict", [{"context": line[:40].rpartition(" ")[0]} for line in lines[:5000]]
    )
    bench.service.http.delete("/v1/models/imported")
    path.unlink()


def other_trainings(bench: Bench, tenth: Training, large: Training) -> None:
    def compare(what: str, plain: Training, floor: float | None = None, **options: object) -> None:
        training = bench.train("other", "ngram", corpus=plain.model["name"], **TOKENIZED | options)
        bench.compare(f"train {what}", training.seconds, "the plain 5-gram", plain.seconds, floor)

    compare("with `words`", large, 0.5, tokenizer="words")
    compare("with min_documents 2", large, min_documents=2)
    compare("to a fifth of the size", large, max_bytes=large.model["size_bytes"] // 5)
    compare("characters at order 12", tenth, tokenizer="characters", order=12)
    compare("by Gibbs sampling", tenth, inference="gibbs", validation="tiny")
