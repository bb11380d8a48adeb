"""From a corpus of mistakes and their corrections, words or whole sentences, to pairs of words."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from rapidfuzz.distance import OSA, Levenshtein

from wordprior.core.corpus import Corpus
from wordprior.core.errors import InputError
from wordprior.core.spelling.letters import LONGEST_WORD
from wordprior.core.spelling.tokens import ODD, read
from wordprior.core.text.strings import Strings, strings_from

Pair = tuple[str, str]
"""What was written, and what was meant, which may be two words."""

_LONGEST_TEXT = 10_000
"""In words. Aligning two texts takes time that grows with the square of their length."""


def pairs_of(errors: Corpus) -> list[Pair]:
    corrections = ["" if cell is None else str(cell) for cell in errors.values("correction")]
    if not any(corrections):
        raise InputError(
            "The `errors` corpus has no `correction` column. Give each misspelt `text` its `correction`, "
            f"or name the column with ?correction_field=. Its columns are: {', '.join(['text', *errors.columns[:20]])}."
        )
    rows = zip(_words(errors.texts()), _words(strings_from(corrections)), strict=True)
    pairs = [pair for written, meant in rows for pair in _differences(written, meant)]
    if not pairs:
        raise InputError(
            "No `text` in the `errors` corpus has a word that its `correction` spells otherwise. "
            "Add such pairs, or leave `errors` out."
        )
    return pairs


def _words(texts: Strings) -> Iterator[list[str]]:
    """Each text's words, with "" for a number, an address or the like."""
    tokens = read(texts)
    words = tokens.forms.pick(tokens.form)
    shapes = tokens.shapes.tolist()
    words = [
        "" if shape == ODD or len(word) > LONGEST_WORD else word for word, shape in zip(words, shapes, strict=True)
    ]
    return (words[start : min(end, start + _LONGEST_TEXT)] for start, end in pairwise(tokens.texts.tolist()))


def _differences(written: list[str], meant: list[str]) -> Iterator[Pair]:
    """A row of one word is taken as it is. In a sentence, a word that changes by over half was reworded."""
    if len(written) == 1 and len(meant) in (1, 2):
        if written != meant and all(written + meant):
            yield written[0], " ".join(meant)
        return
    for is_same, run in groupby(Levenshtein.opcodes(written, meant), lambda step: step.tag == "equal"):
        steps = list(run)
        old, new = written[steps[0].src_start : steps[-1].src_end], meant[steps[0].dest_start : steps[-1].dest_end]
        if len(old) == 1 and len(new) == 2 and all(new):
            new = [" ".join(new)]
        if not is_same and len(old) == len(new):
            for word, right in zip(old, new, strict=True):
                if word and right and 0 < OSA.distance(word, right) <= (len(right) + 1) // 2:
                    yield word, right
