"""Texts to sentences and tokens. Where a sentence ends depends only on the text before that point."""

from typing import Literal, NamedTuple

import numpy as np

from wordprior.core.arrays import Bytes, Int64s
from wordprior.core.kernels import lean_inlined, lean_kernel
from wordprior.core.text.strings import Strings
from wordprior.core.text.unicode import (
    CLOSER,
    LINE_BREAK,
    MARK,
    SPACE,
    STOP,
    character_classes,
    decode,
    is_continuation,
    is_plain,
)
from wordprior.core.text.words import symbol_end, word_end

TokenizerName = Literal["words", "characters", "whitespace"]

_TAB, _NEWLINE, _RETURN, _BLANK = b"\t\n\r "


class Spans(NamedTuple):
    """Token i is `texts.data[starts[i]:ends[i]]`. No sentence is empty, but a text may have none."""

    starts: Int64s
    ends: Int64s
    sentences: Int64s
    """Sentence s is tokens `sentences[s]` up to `sentences[s + 1]`."""
    documents: Int64s
    """Text d is sentences `documents[d]` up to `documents[d + 1]`."""

    @property
    def text_tokens(self) -> Int64s:
        """The offsets of the texts into the tokens."""
        return self.sentences[self.documents]


@lean_inlined
def _mark_edge(
    starts: Int64s, ends: Int64s, token: int, inside: bool, position: int, visible: bool
) -> tuple[int, bool]:
    """Reads one byte. Always writing, and moving on only at a word's edge, leaves no branch to mispredict."""
    starts[np.uint64(token + inside)] = position
    ends[np.uint64(token)] = position
    return token + (inside & (not visible)), visible


# Each splitter fills the four arrays of `Spans`, and says whether the last text stops in an open sentence.
# Unsigned indices spare the inner loops numba's test for negative ones.


@lean_kernel
def _split_whitespace(
    classes: Bytes, data: Bytes, offsets: Int64s, starts: Int64s, ends: Int64s, sentences: Int64s, documents: Int64s
) -> bool:
    token, sentence, is_open = 0, 0, False
    for text in range(len(offsets) - 1):
        inside = False
        for position in range(offsets[text], offsets[text + 1]):
            byte = data[np.uint64(position)]
            visible = (byte != _BLANK) & ((byte < _TAB) | (byte > _RETURN))
            token, inside = _mark_edge(starts, ends, token, inside, position, visible)
            if byte == _NEWLINE and token > sentences[sentence]:
                sentence += 1
                sentences[sentence] = token
        ends[token] = offsets[text + 1]
        token += inside
        is_open = token > sentences[sentence]
        sentence += is_open
        sentences[sentence], documents[text + 1] = token, sentence
    return is_open


@lean_kernel
def _split_characters(
    classes: Bytes, data: Bytes, offsets: Int64s, starts: Int64s, ends: Int64s, sentences: Int64s, documents: Int64s
) -> bool:
    token, sentence, is_open = 0, 0, False
    for text in range(len(offsets) - 1):
        position = offsets[text]
        while position < offsets[text + 1]:
            starts[token] = position
            point, position = decode(data, position)
            if classes[point] != LINE_BREAK:
                ends[token] = position
                token += 1
            elif token > sentences[sentence]:
                sentence += 1
                sentences[sentence] = token
        is_open = token > sentences[sentence]
        sentence += is_open
        sentences[sentence], documents[text + 1] = token, sentence
    return is_open


@lean_kernel
def _split_words(
    classes: Bytes, data: Bytes, offsets: Int64s, starts: Int64s, ends: Int64s, sentences: Int64s, documents: Int64s
) -> bool:
    token, sentence, is_open = 0, 0, False
    for text in range(len(offsets) - 1):
        position, limit = offsets[text], offsets[text + 1]
        while position < limit:
            inside = False
            while position + 1 < limit and is_plain(classes, data, position):
                token, inside = _mark_edge(starts, ends, token, inside, position, data[np.uint64(position)] != _BLANK)
                position += 1
            while position < limit and is_continuation(data[position]):  # the text's last byte was left
                position += 1
            if inside:
                position = ends[token] = word_end(classes, data, starts[token], position, limit)
                token += 1
            closing = False  # a stop has just been read, perhaps with quotes and brackets after it
            while position < limit:  # the rest, up to the next space, a token at a time
                start = position
                point, position = decode(data, start)
                kind = classes[point]
                if kind in (SPACE, LINE_BREAK):
                    if (closing or kind == LINE_BREAK) and token > sentences[sentence]:
                        sentence += 1
                        sentences[sentence] = token
                    break
                if kind <= MARK:
                    position = word_end(classes, data, start, start, limit)
                else:
                    position = symbol_end(classes, data, point, position, limit)
                starts[token], ends[token] = start, position
                token, closing = token + 1, kind == STOP or (closing and kind == CLOSER)
        is_open = token > sentences[sentence]
        sentence += is_open
        sentences[sentence], documents[text + 1] = token, sentence
    return is_open


_SPLITTERS = {"words": _split_words, "characters": _split_characters, "whitespace": _split_whitespace}


def tokenize(texts: Strings, tokenizer: TokenizerName) -> Spans:
    """The tokens of the texts. It reserves 24 bytes for each byte of text, so give it a large corpus in blocks."""
    return tokenize_unfinished(texts, tokenizer)[0]


def tokenize_unfinished(texts: Strings, tokenizer: TokenizerName) -> tuple[Spans, bool]:
    """The same, and whether nothing in the last text has yet ended its last sentence."""
    data, offsets = texts
    room = len(data) + 2
    starts, ends, sentences = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.int64)
    documents = np.empty(len(offsets), np.int64)
    sentences[0] = documents[0] = 0
    is_open = _SPLITTERS[tokenizer](character_classes(), data, offsets, starts, ends, sentences, documents)
    sentences = sentences[: documents[-1] + 1]
    tokens = sentences[-1]
    return Spans(starts[:tokens], ends[:tokens], sentences, documents), is_open
