"""The words of texts as the speller sees them, and which of them it may touch."""

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from wordprior.core.arrays import Bools, Bytes, Int32s, Int64s, offsets_of
from wordprior.core.kernels import kernel, lean_inlined
from wordprior.core.text.strings import Strings, strings_from_arrow
from wordprior.core.text.tokenizers import tokenize
from wordprior.core.text.unicode import (
    CAPITAL,
    DIGIT,
    LETTER,
    MARK,
    STOP,
    UNSPACED,
    character_classes,
    decode,
    lowercased,
)
from wordprior.core.text.vocabulary import Interner

# The shapes of tokens. From LOWER on they are plain words.
PUNCTUATION, ODD, LOWER, TITLE, UPPER = range(5)

_BLANK, _NEWLINE, _HYPHEN, _BACKTICK, _APOSTROPHE, _OPEN, _DOT, _COLON, _EQUALS, _UNDERSCORE = b" \n-`'(.:=_"
_CURLY_APOSTROPHE = ord("’")
_IS_CODE = np.isin(np.arange(256), list(b"0123456789/\\@#$%^&_=+<>|~{}"))
_ENDS_STATEMENT = np.isin(np.arange(256), list(b"):;{"))


class Tokens(NamedTuple):
    """Every token but punctuation. Token i is `texts.data[starts[i]:ends[i]]`, and is looked up as `forms[form[i]]`."""

    starts: Int64s
    ends: Int64s
    shapes: Bytes
    """ODD for all that is not a plain word in prose."""
    form: Int32s
    forms: Strings
    sentences: Int64s
    texts: Int64s
    """The offsets of the sentences, and of the texts, into the tokens."""
    closed: Bools
    """Whether each sentence ends in a stop."""


def standardized(texts: Strings) -> Strings:
    """With composed accents and straight apostrophes."""
    if texts.data.max(initial=0) <= 0x7F:
        return texts
    return strings_from_arrow(pc.replace_substring(pc.utf8_normalize(texts.to_arrow(), "NFC"), "’", "'"))


def unhyphenated(texts: Strings) -> Strings:
    """The parts of `well-known` are words of their own, since no corpus holds every such pair."""
    return Strings(np.where(texts.data == _HYPHEN, np.uint8(_BLANK), texts.data), texts.offsets)


def shapes_of(words: Strings) -> Bytes:
    return _shapes(character_classes(), *words.spans)


def read(texts: Strings) -> Tokens:
    spans, classes = tokenize(unhyphenated(texts), "words"), character_classes()
    shapes = _shapes(classes, texts.data, spans.starts, spans.ends)
    kept = shapes != PUNCTUATION
    starts, ends, shapes, before = spans.starts[kept], spans.ends[kept], shapes[kept], offsets_of(kept)
    shapes[_find_code(texts.data, texts.offsets)[starts]] = ODD
    interner = Interner()
    form = interner.add(texts.data, starts, ends)
    closed = _are_stops(classes, texts.data, spans.starts[spans.sentences[1:] - 1])
    sentences, bounds = before[spans.sentences], before[spans.text_tokens]
    forms = lowercased(standardized(interner.words()))
    return Tokens(starts, ends, shapes, form, forms, sentences, bounds, closed)


@kernel
def _are_stops(classes: Bytes, data: Bytes, starts: Int64s) -> Bools:
    stops = np.empty(len(starts), np.bool_)
    for token in range(len(starts)):
        stops[token] = classes[decode(data, starts[token])[0]] == STOP
    return stops


@kernel
def _shapes(classes: Bytes, data: Bytes, starts: Int64s, ends: Int64s) -> Bytes:
    shapes = np.empty(len(starts), np.uint8)
    for token in range(len(starts)):
        position, letters, capitals, others, is_word, opens_capital = starts[token], 0, 0, 0, False, False
        while position < ends[token]:
            point, position = decode(data, position)
            kind = classes[point]
            is_word |= kind <= DIGIT or kind == UNSPACED
            opens_capital |= kind == CAPITAL and letters == 0
            letters += kind <= CAPITAL
            capitals += kind == CAPITAL
            is_letter = (kind == LETTER and point != _UNDERSCORE) or kind in (CAPITAL, MARK)
            others += not (is_letter or point in (_APOSTROPHE, _CURLY_APOSTROPHE))
        if not is_word:
            shapes[token] = PUNCTUATION
        elif others == 0 and capitals == opens_capital:
            shapes[token] = TITLE if opens_capital else LOWER
        else:
            shapes[token] = UPPER if others == 0 and capitals == letters else ODD
    return shapes


@lean_inlined
def _is_letter(byte: int) -> bool:
    return 0x61 <= (byte | 0x20) <= 0x7A


@lean_inlined
def _mark(marks: Bools, start: int, end: int) -> None:
    for position in range(start, end):
        marks[position] = True


@kernel
def _find_code(data: Bytes, offsets: Int64s) -> Bools:
    """The bytes that are no prose: whatever lies between backticks; a run of non-spaces with a digit or a symbol of
    code, or like `--flag`, `.profile`, `a::b` or `f(x)`; and a line with a lone `=`, or with a call that ends it."""
    marks = np.zeros(len(data) + 1, np.bool_)
    for text in range(len(offsets) - 1):
        first, last = offsets[text], offsets[text + 1]
        run, line, quote, is_code, is_statement, has_call = first, first, -1, False, False, False
        for position in range(first, last + 1):
            byte = data[position] if position < last else _NEWLINE
            before = data[position - 1] if position > first else _BLANK
            after = data[position + 1] if position + 1 < last else _BLANK
            if byte <= _BLANK:
                if is_code:
                    _mark(marks, run, position)
                run, is_code = position + 1, False
                if byte == _NEWLINE:
                    if is_statement or (has_call and _ENDS_STATEMENT[before]):
                        _mark(marks, line, position)
                    line, is_statement, has_call = position + 1, False, False
            elif byte == _BACKTICK and before != _BACKTICK:
                if quote >= 0:
                    _mark(marks, quote, position)
                quote = position if quote < 0 else -1
            elif not _is_letter(byte):
                is_call = byte == _OPEN and _is_letter(before)
                is_flag = byte == _HYPHEN and position == run
                is_path = byte in (_DOT, _COLON) and _is_letter(after) and before != _DOT
                is_code |= _IS_CODE[byte] or is_call or is_flag or is_path
                has_call |= is_call
                is_statement |= byte == _EQUALS and after == _BLANK and not _is_letter(before)
    return marks
