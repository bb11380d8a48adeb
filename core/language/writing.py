"""Tokens back to text, spaced and cased as a person would type them."""

import unicodedata
from typing import NamedTuple

from wordprior.core.language.lexicon import Lexicon
from wordprior.core.language.stream import END
from wordprior.core.text.unicode import CLOSER, STOP, UNSPACED, character_classes

_QUOTES = "\"'`"
_NO_SPACE_BEFORE = ",;:%/،؛"
_NO_SPACE_AFTER = "/#¿¡"
_LOOK_BACK = 400  # characters within which an opening quote is remembered


class Writer(NamedTuple):
    """The end of a text that is being written."""

    lexicon: Lexicon
    tail: str
    begins_sentence: bool

    def piece(self, word: int) -> str:
        """What to append for a token: a word with any space before it, or whatever ends the sentence."""
        lexicon = self.lexicon
        if word == END:
            return " " if lexicon.tokenizer == "words" and _has_stopped(self.tail) else "\n"
        text = lexicon.spellings[word] if lexicon.forms is None else lexicon.forms.get(word)
        if self.begins_sentence and lexicon.capitalizes:
            text = text[:1].title() + text[1:]
        return self.spaced(text)

    def spaced(self, text: str) -> str:
        tokenizer, tail = self.lexicon.tokenizer, self.tail
        if tokenizer == "characters" or not text or not tail or tail[-1].isspace() or text[0].isspace():
            return text
        return text if tokenizer == "words" and _touch(tail, text) else " " + text

    def after(self, piece: str, word: int) -> "Writer":
        begins_sentence = word == END or (self.begins_sentence and not any(map(str.isalnum, piece)))
        return Writer(self.lexicon, (self.tail + piece)[-_LOOK_BACK:], begins_sentence)


def writer_after(lexicon: Lexicon, context: str) -> Writer:
    tail = context[-_LOOK_BACK:]
    history = lexicon.history(tail)
    return Writer(lexicon, tail, len(history) == 0 or history[-1] == END)


def _has_stopped(text: str) -> bool:
    classes = character_classes()
    return next((classes[ord(mark)] for mark in reversed(text) if classes[ord(mark)] != CLOSER), None) == STOP


def _is_unspaced(character: str) -> bool:
    """Chinese, Japanese, Thai and their like, and their punctuation, which carries its own space."""
    is_wide_mark = unicodedata.east_asian_width(character) in "WF" and unicodedata.category(character)[0] == "P"
    return is_wide_mark or character_classes()[ord(character)] == UNSPACED


def _is_quoting(text: str, quote: str) -> bool:
    """Whether the last of these straight quotes on the line opened a quotation."""
    line, is_open = " " + text.rpartition("\n")[2], False
    position = line.find(quote)
    while position >= 0:
        if not line[position - 1].isalnum():
            is_open = not is_open and (line[position - 1].isspace() or line[position - 1] in "([{")
        elif not line[position + 1 : position + 2].isalnum():  # else an apostrophe
            is_open = False
        position = line.find(quote, position + 1)
    return is_open


def _touch(before: str, word: str) -> bool:
    """Whether a word follows the text with no space."""
    last, first = before[-1], word[0]
    if first.isascii() and first.isalnum() and last.isascii() and last.isalnum():
        return False
    base = next((letter for letter in reversed(before) if unicodedata.category(letter)[0] != "M"), last)
    if _is_unspaced(base) or _is_unspaced(first):
        return True
    if (first in _QUOTES and _is_quoting(before, first)) or (last in _QUOTES and _is_quoting(before, last)):
        return True
    if (
        word == "'" and last == "s" and not before.endswith(("'s", " is", " as", " was", " says"))
    ):  # a plural's apostrophe
        return True
    closes = first in _NO_SPACE_BEFORE or unicodedata.category(first) in ("Pe", "Pf")
    opens = last in _NO_SPACE_AFTER or unicodedata.category(last) in ("Ps", "Pi")
    is_price = unicodedata.category(last) == "Sc" and first.isdigit()
    return closes or opens or is_price or character_classes()[ord(first)] == STOP
