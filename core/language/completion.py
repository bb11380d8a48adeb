"""The likeliest ways to go on from a half-typed word, by beam search."""

import math
from typing import Any, NamedTuple

from wordprior.core.language.lexicon import Lexicon
from wordprior.core.language.model import AnyModel
from wordprior.core.language.prediction import Ranking, likeliest, likeliest_to_write, state_after
from wordprior.core.language.stream import END
from wordprior.core.language.writing import Writer, writer_after
from wordprior.core.text.strings import strings_from
from wordprior.core.text.tokenizers import tokenize
from wordprior.core.text.unicode import MARK, character_classes

_LEAST_BEAM = 8
_WIDEST_GAP = math.log(500)
_CHARACTERS_PER_WORD = 16
_LOOK_BACK = 400
_WORD_JOINERS = ("'", "’", "-")


class Completion(NamedTuple):
    text: str
    """Takes the place of the half-typed word."""
    logprob: float
    ends_sentence: bool


class _Hypothesis(NamedTuple):
    logprob: float
    words: tuple[int, ...]
    state: Any
    """From before the last word: only the hypotheses that stay in the beam are worth advancing."""


def half_typed(lexicon: Lexicon, context: str) -> str:
    """The word in which the context stops, if more letters could lengthen it."""
    tail = context[-_LOOK_BACK:]
    texts = strings_from((tail + "a" * tail.endswith(_WORD_JOINERS),))
    spans = tokenize(texts, "whitespace" if lexicon.tokenizer == "whitespace" else "words")
    if len(spans.ends) == 0 or spans.ends[-1] < len(texts.data):
        return ""
    word = tail.encode()[spans.starts[-1] :].decode()
    can_grow = lexicon.tokenizer == "whitespace" or (word and character_classes()[ord(word[0])] < MARK)
    return word if can_grow else ""


def complete(
    model: AnyModel, context: str, prefix: str, k: int, max_words: int, punctuation: bool = True
) -> list[Completion]:
    """The k likeliest continuations that have `max_words` words or end the sentence sooner.

    A word that is far less likely than the best in its place is only smoothing, and would pad the list with nonsense.
    """
    lexicon, width = model.lexicon, max(k, _LEAST_BEAM)
    spells = lexicon.tokenizer == "characters"
    if spells:
        context += prefix
    state = state_after(model, context)
    firsts = _first_words(model, state, width, "" if spells else prefix, punctuation or spells)
    beam = [_Hypothesis(logprob, (word,), state) for word, logprob in firsts]
    finished: list[_Hypothesis] = []
    while beam:
        extended: list[_Hypothesis] = []
        for hypothesis in beam:
            if hypothesis.words[-1] == END or _length(lexicon, hypothesis.words) >= max_words:
                finished.append(hypothesis)
            elif len(extended) < width or hypothesis.logprob > extended[-1].logprob:  # no extension is likelier
                extended = _best(extended + _extensions(model, hypothesis, width, punctuation or spells), width)
        finished = _best(finished, k)
        beam = [best for best in extended if len(finished) < k or best.logprob > finished[-1].logprob]
    writer = writer_after(lexicon, context)
    return [Completion(_write(writer, words, prefix), logprob, words[-1] == END) for logprob, words, _ in finished]


def _extensions(model: AnyModel, hypothesis: _Hypothesis, k: int, punctuation: bool) -> list[_Hypothesis]:
    state = model.advance(hypothesis.state, hypothesis.words[-1])
    ranking = likeliest_to_write(model, state, k, punctuation)
    return [
        _Hypothesis(hypothesis.logprob + logprob, (*hypothesis.words, word), state)
        for word, logprob in ranking
        if logprob >= ranking[0][1] - _WIDEST_GAP
    ]


def _best(hypotheses: list[_Hypothesis], k: int) -> list[_Hypothesis]:
    return sorted(hypotheses, key=lambda hypothesis: -hypothesis.logprob)[:k]


def _first_words(model: AnyModel, state: Any, k: int, prefix: str, punctuation: bool) -> Ranking:
    """When no word starts as typed, the typist may have left out a capital, or a keyboard added one."""
    for variant in dict.fromkeys((prefix, prefix.lower(), prefix.capitalize(), prefix.upper())):
        if ranking := likeliest(model, state, k, variant, punctuation=punctuation):
            return ranking
    return []


def _length(lexicon: Lexicon, words: tuple[int, ...]) -> int:
    """In whole words. A model of characters has finished one when it writes a space."""
    if lexicon.tokenizer != "characters":
        return len(words)
    return max(sum(lexicon.spellings[word].isspace() for word in words[1:]), len(words) // _CHARACTERS_PER_WORD)


def _write(writer: Writer, words: tuple[int, ...], prefix: str) -> str:
    text = ""
    for word in words:
        piece = writer.piece(word)
        text, writer = text + piece, writer.after(piece, word)
    if writer.lexicon.tokenizer == "characters":
        return prefix + text.rstrip()
    if not prefix:
        return text.rstrip()
    text = text.strip()
    return text if prefix.islower() else prefix + text[len(prefix) :]  # typed capitals stay
