"""What kernels need to know of Unicode. They read well-formed UTF-8, which is all that `Strings` hold."""

from functools import cache

import numpy as np
import pyarrow.compute as pc

from wordprior.core.arrays import Bytes, Int64s, offsets_of
from wordprior.core.kernels import kernel, lean_inlined
from wordprior.core.text.strings import Strings, strings_from_arrow

# The classes of characters. Those up to MARK make up spaced words, and those from SYMBOL on hold no letter.
LETTER, CAPITAL, DIGIT, MARK, UNSPACED, SPACE, LINE_BREAK, SYMBOL, STOP, CLOSER, FLAG = range(11)

# A later class overrides an earlier one, and whatever is left is a SYMBOL.
_MEMBERS = {
    LETTER: r"\p{L}\p{Nl}\p{No}\p{Pc}",
    CAPITAL: r"\p{Lu}\p{Lt}",
    UNSPACED: r"[\p{L}\p{Nl}]&&[\p{Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Yi}\p{Line_Break=Complex_Context}]",
    DIGIT: r"\p{Nd}",
    MARK: r"\p{M}\p{Cf}\p{Emoji_Modifier}",
    STOP: r"\p{Sentence_Terminal}…",
    CLOSER: r"\p{Pe}\p{Pf}\p{Pi}\"'",
    FLAG: r"\p{Regional_Indicator}",
    SPACE: r"\p{White_Space}\p{Cc}\u200b\ufeff",
    LINE_BREAK: r"\n\r\x85\u2028\u2029",
}
_CODE_POINTS = 0x110000
_ASSIGNED = ((0, 0x34000), (0xE0000, 0xE0200))


@cache
def character_classes() -> Bytes:
    """The class of every code point, followed by the table that `is_plain` reads. Pass it to kernels."""
    import regex

    classes = np.full(_CODE_POINTS, SYMBOL, np.uint8)
    for first, last in _ASSIGNED:
        characters = np.arange(first, last, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
        for kind, members in _MEMBERS.items():
            for run in regex.finditer(f"[{members}]+", characters, regex.VERSION1):
                classes[first + run.start() : first + run.end()] = kind
    return np.concatenate((classes, _plain_pairs(classes).T.ravel()))


def _plain_pairs(classes: Bytes) -> Bytes:
    """A row for each byte, and a column for the byte after it."""
    letters = (classes[:0x10000] <= MARK) & (classes[:0x10000] != DIGIT)
    plain = np.zeros((256, 256), np.uint8)
    plain[:0x80] = (classes[:0x80] <= MARK)[:, None]
    plain[ord(" ")] = plain[0x80:0xC0] = True
    plain[0xC0:0xE0, 0x80:0xC0] = letters[:0x800].reshape(32, 64)
    plain[0xE0:0xF0, 0x80:0xC0] = letters.reshape(16, 64, 64).all(axis=2)
    return plain


@lean_inlined
def is_plain(classes: Bytes, data: Bytes, position: int) -> bool:
    """Whether this byte and the next show, with no decoding, a blank or a part of a spaced word. It errs towards no."""
    first, second = data[np.uint64(position)], data[np.uint64(position) + np.uint64(1)]
    return bool(classes[np.uint64(_CODE_POINTS + (np.int64(first) | np.int64(second) << 8))])


@lean_inlined
def is_continuation(byte: int) -> bool:
    return (byte & 0xC0) == 0x80


@lean_inlined
def decode(data: Bytes, position: int) -> tuple[int, int]:
    """The code point that starts at `position`, and the position after it."""
    lead = np.int64(data[np.uint64(position)])
    width = 1 + (lead >= 0x80) + (lead >= 0xE0) + (lead >= 0xF0)
    point = lead if width == 1 else lead & (0x7F >> width)
    for following in range(position + 1, position + width):
        point = (point << 6) | (data[np.uint64(following)] & 0x3F)
    return point, position + width  # type: ignore[return-value]


@kernel
def _copy_spans(data: Bytes, starts: Int64s, offsets: Int64s, copy: Bytes) -> None:
    for span in range(len(starts)):
        for position in range(offsets[span + 1] - offsets[span]):
            copy[offsets[span] + position] = data[starts[span] + position]


def gather(data: Bytes, starts: Int64s, ends: Int64s) -> Strings:
    """Spans of bytes as strings of their own."""
    offsets = offsets_of(ends - starts)
    copy = np.empty(offsets[-1], np.uint8)
    _copy_spans(data, starts, offsets, copy)
    return Strings(copy, offsets)


def lowercased(strings: Strings) -> Strings:
    """Each character in lower case, whatever its neighbours. The count of code points stays; that of bytes may not."""
    raw = bytearray(strings.data.data)
    if raw.isascii():  # Arrow's set-up would cost a keystroke's request more than its prediction does
        return Strings(np.frombuffer(raw.lower(), np.uint8), strings.offsets)
    return strings_from_arrow(pc.utf8_lower(strings.to_arrow()))


@kernel
def code_point_offsets(texts: Strings, documents: Int64s, positions: Int64s) -> Int64s:
    """Byte positions in `texts.data` as code points from the start of their own text.

    Those of text i are `positions[documents[i]:documents[i + 1]]`, in ascending order.
    """
    data, offsets = texts
    points = np.empty(len(positions), np.int64)
    for text in range(len(offsets) - 1):
        position, count = offsets[text], 0
        for index in range(documents[text], documents[text + 1]):
            while position < positions[index]:
                count += not is_continuation(data[position])
                position += 1
            points[index] = count
    return points
