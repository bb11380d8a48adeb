"""Hidden Markov models beside hmmlearn, and the taggers beside CRFsuite."""

from functools import partial
from typing import Any

import numpy as np
import pycrfsuite
from hmmlearn.hmm import CategoricalHMM

from benchmarks.harness import Bench, seconds

_SYMBOLS = 1000
_ITERATIONS = 4


def run(bench: Bench) -> None:
    for states, symbols in ((2, 1_000_000), (16, 400_000), (64, 100_000), (500, 2_000)):
        _hmm(bench, states, max(40, bench.scaled(symbols) // 20 * 20))
    bench.compare_rate("decode, one short sequence", "hmm-16", "decode", [{"sequences": [list("1234567")]}])
    bench.service.upload("tiny", [{"tokens": ["a", "b"], "tags": ["X", "Y"]}])
    for kind in ("hmm-tagger", "crf-tagger"):
        bench.train("warm-up", kind, corpus="tiny")
    _taggers(bench, tokens=150_000, tags=17, script="latin")
    _taggers(bench, tokens=3_000, tags=300, script="cyrillic")


def _random_hmm(states: int) -> tuple[CategoricalHMM, dict[str, Any]]:
    random = np.random.default_rng(states)
    peer = CategoricalHMM(
        states, n_features=_SYMBOLS, n_iter=_ITERATIONS, tol=-np.inf, init_params="", implementation="scaling"
    )
    peer.startprob_, peer.transmat_ = random.dirichlet(np.ones(states)), random.dirichlet(np.ones(states), states)
    peer.emissionprob_ = random.dirichlet(np.ones(_SYMBOLS), states)
    return peer, {
        "states": states,
        "symbols": list(map(str, range(_SYMBOLS))),
        "start": peer.startprob_.tolist(),
        "transitions": peer.transmat_.tolist(),
        "emissions": peer.emissionprob_.tolist(),
    }


def _hmm(bench: Bench, states: int, symbols: int) -> None:
    name, (peer, parameters) = f"hmm-{states}", _random_hmm(states)
    bench.train(name, "hmm", **parameters)
    observed = np.random.default_rng(0).zipf(1.2, (symbols, 1)) % _SYMBOLS
    for shape, length in (("one sequence", symbols), ("sequences of 20", 20)):
        sequences, lengths = observed.reshape(-1, length).astype(str).tolist(), [length] * (symbols // length)
        what = f"{states} states, {symbols:,} symbols in {shape}"
        for verb, method in (("decode", peer.decode), ("likelihood", peer.score)):
            ours = bench.prepared(name, verb, sequences=sequences)
            theirs = seconds(partial(method, observed, lengths), 1)
            floor = 5 if (states, verb, length) == (64, "decode", 20) else None
            bench.compare(f"{verb}, {what}", ours, "hmmlearn", theirs, floor)
            if states <= 16:
                ours = bench.prepared(name, verb, texts=list(map(" ".join, sequences)))
                bench.compare(f"{verb}, {what}, sent as `texts`", ours, "hmmlearn", theirs)
    if states == 16:
        ours = bench.prepared(name, "likelihood", sequences=sequences, posteriors=True)
        bench.compare(
            f"posteriors, {what}", ours, "hmmlearn", seconds(partial(peer.predict_proba, observed, lengths), 1)
        )
        ours = bench.prepared(name, "sample", length=symbols // 10)
        bench.compare(
            f"sample {symbols // 10:,} symbols", ours, "hmmlearn", seconds(partial(peer.sample, symbols // 10), 1)
        )
    bench.service.upload(name, list(map(" ".join, sequences)))
    plain_em = {"corpus": name, "tolerance": 0, "smoothing": 0, **parameters}
    bench.train("warm-up", "hmm", iterations=1, **plain_em)
    training = bench.train("learnt", "hmm", iterations=_ITERATIONS, **plain_em)
    bench.compare(f"Baum-Welch, {what}", training.seconds, "hmmlearn", seconds(partial(peer.fit, observed, lengths), 1))


def _crfsuite_features(words: list[str]) -> list[list[str]]:
    """A usual set: the words nearby, pairs of them, affixes and letter case."""
    lower, features = ["", "", *map(str.lower, words), "", ""], []
    for at, word in enumerate(words):
        far_left, left, own, right, far_right = lower[at : at + 5]
        near = [
            f"0{own}",
            f"1{left}",
            f"2{right}",
            f"3{far_left}",
            f"4{far_right}",
            f"5{left} {own}",
            f"6{own} {right}",
        ]
        affixes = [f"s{own[-1:]}", f"t{own[-2:]}", f"u{own[-3:]}", f"v{own[-4:]}", f"p{own[:2]}", f"q{own[:3]}"]
        features.append([*near, *affixes, f"l{left[-3:]}", f"r{right[-3:]}", f"c{word.istitle()}{word.isdigit()}"])
    return features


def _taggers(bench: Bench, tokens: int, tags: int, script: str) -> None:
    training, test = bench.tagged(tokens, script, 0, tags), bench.tagged(max(tokens // 3, 5_000), script, 1, tags)
    sentences, gold = [words for words, _ in test], np.concatenate([labels for _, labels in test])
    trainer, peer, path = pycrfsuite.Trainer(verbose=False), pycrfsuite.Tagger(), str(bench.folder / f"{tags}.crfsuite")
    trainer.set_params({"c1": 0.1, "c2": 0.1, "max_iterations": 100})
    for words, labels in training:
        trainer.append(_crfsuite_features(words), labels)
    their_training = seconds(partial(trainer.train, path), 1)
    peer.open(path)

    def tag_with_peer() -> list[list[str]]:
        return [peer.tag(_crfsuite_features(words)) for words in sentences]

    def accuracy(found: list[list[str]]) -> float:
        return float(100 * np.mean(np.concatenate(found) == gold))

    theirs, their_accuracy, texts = seconds(tag_with_peer), accuracy(tag_with_peer()), list(map(" ".join, sentences))
    bench.service.upload(f"tags-{tags}", [{"tokens": words, "tags": labels} for words, labels in training])
    for kind in ("hmm-tagger", "crf-tagger"):
        what = f"{kind}, {tags} tags"
        trained = bench.train(kind, kind, corpus=f"tags-{tags}")
        bench.compare(f"{what}: train", trained.seconds, "CRFsuite", their_training, floor=2)
        found = [result["tags"] for result in bench.service.call(kind, "tag", sentences=sentences)["results"]]
        bench.record(f"{what}: accuracy", accuracy(found), "CRFsuite", their_accuracy, "%", higher_is_better=True)
        ours = bench.prepared(kind, "tag", sentences=sentences)
        bench.compare(f"{what}: tag {len(gold):,} tokens", ours, "CRFsuite", theirs, floor=3)
        bench.compare(f"{what}: split and tag raw text", bench.prepared(kind, "tag", texts=texts), "CRFsuite", theirs)
        if tags < 100:
            bench.compare_rate(f"{what}: one sentence", kind, "tag", [{"sentences": [one]} for one in sentences[:200]])
            command = bench.command("tag", kind, "--tokenized", stdin="\n".join(texts * 10).encode())
            bench.compare(f"{what}: `wordprior tag`, {10 * len(gold):,} tokens", command, "CRFsuite", 10 * theirs)
