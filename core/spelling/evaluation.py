"""How well a speller does on pairs and on sentences that it has not seen."""

from collections import Counter
from itertools import pairwise
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from wordprior.core.language.stream import Stream
from wordprior.core.spelling.correct import correct
from wordprior.core.spelling.model import Speller
from wordprior.core.spelling.pairs import Pair

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.1, 3000
_SPOILT_SHARE = 0.1
_COMMON_MISTAKES = 15


def hold_out(pairs: list[Pair], random: np.random.Generator) -> tuple[list[Pair], list[Pair]]:
    """Pairs to learn from, and others. All the misspellings of one word fall on the same side."""
    words = sorted({meant for _, meant in pairs})
    share = min(_HELD_OUT_SHARE, _MOST_HELD_OUT / max(len(pairs), 1))
    held = {words[row] for row in random.permutation(len(words))[: int(share * len(words))]}
    return [pair for pair in pairs if pair[1] not in held], [pair for pair in pairs if pair[1] in held]


def on_pairs(speller: Speller, pairs: list[Pair]) -> dict[str, Any] | None:
    """Each misspelling stands alone, without context."""
    if not pairs:
        return None
    first = offered = 0
    for (_, meant), result in zip(pairs, correct(speller, [word for word, _ in pairs], alternatives=4), strict=True):
        others = [other["text"] for change in result["corrections"] for other in change["alternatives"]]
        first += result["text"] == meant
        offered += result["text"] == meant or meant in others
    return {"held_out": len(pairs), "accuracy": first / len(pairs), "top_5_accuracy": offered / len(pairs)}


def on_sentences(
    speller: Speller, held: Stream, pairs: list[Pair], random: np.random.Generator
) -> dict[str, Any] | None:
    """`broken` is measured on the sentences as they are, and `fixed` with a tenth of their words misspelt."""
    words = speller.context.model.lexicon.words.pick(held.ids)
    sentences = [words[start : end - 1] for start, end in pairwise(held.sentences().tolist())]
    if (size := sum(map(len, sentences))) == 0:
        return None
    broken = sum(len(result["corrections"]) for result in correct(speller, [" ".join(words) for words in sentences]))
    misspellings = {meant: written for written, meant in pairs}
    spoilt = [[_spoil(word, misspellings, random) for word in sentence] for sentence in sentences]
    fixed = []
    for meant, written, result in zip(sentences, spoilt, correct(speller, list(map(" ".join, spoilt))), strict=True):
        changes, start = {change["start"]: change["replacement"] for change in result["corrections"]}, 0
        for right, word in zip(meant, written, strict=True):
            if word != right:
                fixed.append(changes.get(start) == right)
            start += len(word) + 1
    share = sum(fixed) / len(fixed) if fixed else None
    return {"held_out_words": size, "broken": broken / size, "simulated_mistakes": len(fixed), "fixed": share}


def _spoil(word: str, misspellings: dict[str, str], random: np.random.Generator) -> str:
    """Now and then a held-out misspelling of the word, or else a letter dropped, swapped, doubled or replaced."""
    if len(word) < 3 or not word.isalpha() or random.random() > _SPOILT_SHARE:
        return word
    at, other, slip = (int(number) for number in random.integers((len(word) - 1, len(word), 4)))
    head, (first, second), tail = word[:at], tuple(word[at : at + 2]), word[at + 2 :]
    return (
        misspellings.get(word) or head + (first, second + first, first + 2 * second, first + word[other])[slip] + tail
    )


def common_mistakes(pairs: list[Pair]) -> list[dict[str, Any]]:
    """What differs in the pairs that differ in one place only."""
    tally: Counter[tuple[str, str]] = Counter()
    for written, meant in pairs:
        if len(edits := Levenshtein.editops(meant, written)) == 1:
            (edit,) = edits
            tag, at, written_at = edit.tag, edit.src_pos, edit.dest_pos
            tally[meant[at : at + (tag != "insert")], written[written_at : written_at + (tag != "delete")]] += 1
    common = tally.most_common(_COMMON_MISTAKES)
    return [{"meant": meant, "written": written, "count": count} for (meant, written), count in common]
