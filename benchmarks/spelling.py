"""The speller beside SymSpell: training, single words, sentences and the command line, on simulated typing slips."""

import random
import re
from collections import Counter
from collections.abc import Callable

from symspellpy import SymSpell, Verbosity
from symspellpy.editdistance import DistanceAlgorithm, EditDistance

from benchmarks.harness import Bench, seconds

PEER = "symspellpy"
_FAST_DISTANCE = EditDistance(DistanceAlgorithm.DAMERAU_OSA_FAST)


def run(bench: Bench) -> None:
    bench.service.upload("tiny", "hello world")
    bench.train("tiny", "speller", corpus="tiny")
    for script in ("latin", "cyrillic"):
        _measure(bench, script)


def _measure(bench: Bench, script: str) -> None:
    text, peer = bench.text(1_000_000, script), SymSpell(2, 7, distance_comparer=_FAST_DISTANCE)
    bench.service.upload("text", text.plain())
    training = bench.train("speller", "speller", corpus="text")

    def train_peer() -> None:
        for word, count in Counter(_words(" ".join(text.sentences))).items():
            peer.create_dictionary_entry(word, count)

    bench.compare(f"train, {script}", training.seconds, PEER, seconds(train_peer, 1))

    slip = _slips(random.Random(0), sorted(set("".join(peer.words))))
    meant = [words for line in bench.text(40_000, script, seed=1).sentences if (words := _words(line))]
    rare = [word for word in dict.fromkeys(word for words in meant for word in words) if len(word) > 4][:5000]
    typos = [slip(word, 1) for word in rare]
    written = [[slip(word, 0.1) for word in words] for words in meant]
    sentences = [" ".join(words) for words in written]

    def look_up(words: list[str]) -> list[str]:
        return [peer.lookup(word, Verbosity.TOP, include_unknown=True)[0].term for word in words]

    ours = bench.prepared("speller", "correct", texts=typos)
    bench.compare(f"correct words, {script}", ours, PEER, lambda: look_up(typos), floor=2)
    compound = seconds(lambda: [peer.lookup_compound(sentence, 2) for sentence in sentences], 1)
    ours = bench.prepared("speller", "correct", texts=sentences)
    bench.compare(f"correct sentences, {script}", ours, f"{PEER} lookup_compound", compound, floor=2)

    results = bench.service.call("speller", "correct", texts=sentences)["results"]
    our_words = [word for pair in zip(written, results, strict=True) for word in _in_place(*pair)]
    flat_meant, flat_written = ([word for words in side for word in words] for side in (meant, written))
    (fixed, broken), (their_fixed, their_broken) = (
        _fixed_and_broken(flat_meant, flat_written, found) for found in (our_words, look_up(flat_written))
    )
    bench.record(f"slips fixed, {script}", fixed, PEER, their_fixed, "%", higher_is_better=True, floor=1)
    bench.record(f"right words broken, {script}", broken, PEER, their_broken, "%", floor=1)

    if script == "latin":
        command = bench.command("correct", "speller", stdin="\n".join(sentences).encode())
        bench.compare("wordprior correct", command, f"{PEER} lookup_compound", compound)
        bench.compare_rate("correct a sentence", "speller", "correct", [{"texts": [line]} for line in sentences[:500]])


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text.lower())


def _slips(chance: random.Random, letters: list[str]) -> Callable[[str, float], str]:
    """A letter dropped, added, replaced or swapped, with no regard to the keyboard or to sound."""

    def slip(word: str, rate: float) -> str:
        if len(word) < 3 or chance.random() >= rate:
            return word
        at, letter = chance.randrange(len(word) - 1), chance.choice(letters)
        first, second = word[at : at + 2]
        middle = chance.choice([first, first + letter + second, first + letter, second + first])
        return word[:at] + middle + word[at + 2 :]

    return slip


def _in_place(words: list[str], result: dict) -> list[str]:
    """What each written word became. Both halves of a join become the whole."""
    found, start = [], 0
    for word in words:
        changes = (change for change in result["corrections"] if change["start"] <= start < change["end"])
        found.append(next((change["replacement"] for change in changes), word))
        start += len(word) + 1
    return found


def _fixed_and_broken(meant: list[str], written: list[str], found: list[str]) -> tuple[float, float]:
    tally = Counter((right == word, right == guess) for right, word, guess in zip(meant, written, found, strict=True))
    wrong, right = (tally[was_right, True] + tally[was_right, False] for was_right in (False, True))
    return 100 * tally[False, True] / max(wrong, 1), 100 * tally[True, False] / max(right, 1)
