"""The tokenizers, and the verbs and commands of language models, on an n-gram model."""

import random
from collections.abc import Callable
from functools import partial

import kenlm

from benchmarks.harness import SCRIPTS, Bench, seconds
from wordprior.core.text.strings import Strings, strings_from
from wordprior.core.text.tokenizers import TokenizerName, tokenize

MODEL = "verbs"
SLOT_CHOICES = 8
BEAM = 64


def run(bench: Bench) -> None:
    tokenizers(bench)
    bench.service.upload(MODEL, bench.text(2_000_000).plain())
    bench.train(MODEL, "ngram", corpus=MODEL, tokenizer="whitespace")
    sentences = bench.text(500_000, seed=1).sentences
    typing(bench, sentences)
    commands(bench, sentences)
    beside_kenlm(bench, sentences)


def tokenizers(bench: Bench) -> None:
    def split(blocks: list[Strings], tokenizer: TokenizerName) -> None:
        for block in blocks:
            tokenize(block, tokenizer)

    for script in SCRIPTS:
        lines = bench.text(500_000, script).sentences
        blocks = [strings_from(lines[first : first + 1000]) for first in range(0, len(lines), 1000)]
        words, whitespace = partial(split, blocks, "words"), partial(split, blocks, "whitespace")
        floor = 0.5 if script == "latin" else None
        bench.compare(f"the `words` tokenizer, {script}", words, "`whitespace`", whitespace, floor, repeats=9)


def typing(bench: Bench, sentences: list[str]) -> None:
    choose = random.Random(0)
    typed = [line[: choose.randrange(len(line))] for line in sentences[:5000]]
    contexts = [text.rpartition(" ") for text in typed]
    bench.compare_rate("predict", MODEL, "predict", [{"context": context} for context, _, _ in contexts], floor=0.6)
    keyboard = [{"context": context, "prefix": prefix, "punctuation": False} for context, _, prefix in contexts]
    bench.compare_rate("predict with a prefix", MODEL, "predict", keyboard)
    asked = [{"context": context, "words": [word, "</s>"]} for context, _, word in contexts]
    bench.compare_rate("probability", MODEL, "probability", asked)
    bench.compare_rate("score one sentence", MODEL, "score", [{"texts": [line]} for line in sentences[:5000]])
    bench.compare_rate("complete three words", MODEL, "complete", [{"context": text} for text in typed])


def commands(bench: Bench, sentences: list[str]) -> None:
    path = bench.folder / "lines.txt"
    megabytes = path.write_bytes("\n".join([*sentences, ""]).encode() * 20) / 1e6
    for command, floor in ((["filter"], 1.0), (["filter", "--best", "0.5"], None), (["score"], None)):
        rate = megabytes / seconds(bench.command(*command, MODEL, path), repeats=2 if floor else 1)
        bench.record(f"wordprior {' '.join(command)}", rate, "the target", 20, "MB/s", True, floor)


def beside_kenlm(bench: Bench, sentences: list[str]) -> None:
    path, config = bench.folder / "model.arpa", kenlm.Config()
    bench.service.command("export", MODEL, path)
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    peer, choose = kenlm.Model(str(path), config), random.Random(0)

    def compare(what: str, ours: Callable[[], object], theirs: Callable[[], object]) -> None:
        bench.compare(f"{what}, over HTTP", ours, "KenLM in process", theirs)

    some = sentences[:5000]
    details = bench.prepared(MODEL, "score", texts=some, details=True)
    compare("score with details", details, lambda: [list(peer.full_scores(line)) for line in some])

    lists = [sentences[first : first + 100] for first in range(0, len(sentences), 100)]
    rescore = bench.prepared(
        MODEL, "rescore", lists=[{"hypotheses": [{"text": text} for text in texts]} for texts in lists]
    )
    compare("rescore 100-best lists", rescore, lambda: [sorted(texts, key=peer.score) for texts in lists])

    vocabulary = [
        entry["word"] for entry in bench.service.get(f"/v1/models/{MODEL}/vocabulary", limit=100_000)["words"]
    ]
    state, following = kenlm.State(), kenlm.State()
    peer.BeginSentenceWrite(state)
    scan = seconds(lambda: [peer.BaseScore(state, word, following) for word in vocabulary])
    for name, options in (("top_k", {"top_k": 40}), ("top_p", {"top_p": 0.9}), ("the whole vocabulary", {})):
        each = seconds(bench.prepared(MODEL, "generate", max_tokens=500, seed=0, **options)) / 500
        bench.compare(f"generate a token from {name}", each, "KenLM scoring up to 100,000 words", scan)

    words = " ".join(sentences[:200]).split()
    networks = [
        [[word, *choose.choices(words, k=SLOT_CHOICES - 1)] for word in line.split()] for line in sentences[:20]
    ]
    lattices = [{"slots": [[{"text": word} for word in slot] for slot in slots]} for slots in networks]
    decode = bench.prepared(MODEL, "decode-lattice", lattices=lattices, beam=BEAM)
    compare("decode confusion networks", decode, lambda: [beam_search(peer, slots) for slots in networks])


def beam_search(model: kenlm.Model, slots: list[list[str]]) -> float:
    """The search that KenLM's users write: the best score for each state, a slot at a time."""
    start = kenlm.State()
    model.BeginSentenceWrite(start)
    beam = [(start, 0.0)]
    for words in [*slots, ["</s>"]]:
        best: dict[kenlm.State, float] = {}
        for state, total in beam:
            for word in words:
                following = kenlm.State()
                score = total + model.BaseScore(state, word, following)
                best[following] = max(score, best.get(following, score))
        beam = sorted(best.items(), key=lambda entry: -entry[1])[:BEAM]
    return beam[0][1]
