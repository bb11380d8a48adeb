"""The words that search and categories compare: runs of letters and digits, less their case and accents."""

import unicodedata
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wordprior.core.arrays import Bytes, Int64s
from wordprior.core.kernels import lean_inlined, lean_kernel
from wordprior.core.text.strings import Strings, strings_from_arrow
from wordprior.core.text.unicode import MARK, SPACE, UNSPACED, character_classes, decode

# Marks that writers freely leave out. The vowel signs of Indic scripts are not among them.
_OPTIONAL = (
    (0x00AD, 0x00AD),  # soft hyphen
    (0x0300, 0x036F),  # Latin, Greek and Cyrillic accents
    (0x0591, 0x05C7),  # Hebrew points
    (0x0640, 0x0640),  # Arabic stretching
    (0x064B, 0x065F),  # Arabic vowels
    (0x200C, 0x200F),  # joiners and direction marks
    (0x202A, 0x202E),
    (0x2060, 0x2069),
    (0xFE00, 0xFE0F),  # variation selectors
)
_PLAIN = {point: "" for first, last in _OPTIONAL for point in range(first, last + 1)} | {
    ord(letter): plain for letter, plain in zip("øłđħıæœ", ("o", "l", "d", "h", "i", "ae", "oe"), strict=True)
}
_CHANGEABLE = r"[^\x00-\x7f\x{4e00}-\x{9fff}\x{ac00}-\x{d7a3}]"  # not ASCII, a common ideograph or a Korean syllable


class Words(NamedTuple):
    """Word i is `data[starts[i]:ends[i]]`, and those of text t run from `offsets[t]` up to `offsets[t + 1]`."""

    data: Bytes
    """The texts' bytes, each in its place, with A to Z in lower case."""
    starts: Int64s
    ends: Int64s
    offsets: Int64s


def split_words(texts: Strings) -> Words:
    """In scripts that do not space their words, every character is a word, and so is every pair: a, ab, b, bc, c."""
    lowered, offsets = np.empty_like(texts.data), np.zeros(texts.size + 1, np.int64)
    edges = np.empty(2 * len(texts.data) + 2, np.int64)
    _split(texts, character_classes(), lowered, edges, offsets)
    starts, ends = edges[: 2 * offsets[-1]].reshape(-1, 2).T.copy()
    return Words(lowered, starts, ends, offsets)


def fold(word: str) -> str:
    decomposed = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", word).casefold())
    return unicodedata.normalize("NFC", decomposed.translate(_PLAIN))


def lower(word: str) -> str:
    """The word as stemmers expect it: in lower case, with its accents."""
    return unicodedata.normalize("NFKC", word).replace("İ", "i").lower()


def beyond_ascii(change: Callable[[str], str], words: Strings) -> Strings:
    """`change` applied to the words that may need it. Splitting has done all there is to do for the others."""
    if words.data.max(initial=0) < 0x80:
        return words
    column = words.to_arrow()
    chosen = pc.match_substring_regex(column, _CHANGEABLE)
    changed = pa.array(map(change, column.filter(chosen).to_pylist()), pa.large_string())
    return strings_from_arrow(pc.replace_with_mask(column, chosen, changed))


@lean_kernel
def _split(texts: Strings, classes: Bytes, lowered: Bytes, edges: Int64s, offsets: Int64s) -> None:
    """Writes each word's start and end to `edges`, in turn."""
    data, bounds = texts
    for position in range(len(data)):
        lowered[position] = data[position] + 32 * (65 <= data[position] <= 90)
    count = 0
    for text in range(len(bounds) - 1):
        position, limit, inside = bounds[text], bounds[text + 1], False
        while position < limit:
            byte = lowered[np.uint64(position)]
            if byte < 0x80:
                belongs, following = bool((np.uint8(byte - 97) < 26) | (np.uint8(byte - 48) < 10)), position + 1
            else:
                kind, following = _next_character(classes, data, position)
                belongs = kind < MARK or (kind == MARK and inside)
                if kind == UNSPACED:
                    edges[count] = position
                    count, position = _split_unspaced(classes, data, position, limit, edges, count + inside)
                    inside = False
                    continue
            # Always written and only sometimes kept, because a branch here would miss at every word's edge.
            edges[np.uint64(count)] = position
            count += belongs != inside
            position, inside = following, belongs
        edges[count] = limit
        count += inside
        offsets[text + 1] = count // 2


@lean_inlined
def _next_character(classes: Bytes, data: Bytes, position: int) -> tuple[int, int]:
    """Korean counts as unspaced, since its particles are written onto the word before them."""
    point, following = decode(data, position)
    return UNSPACED if 0xAC00 <= point <= 0xD7A3 else int(classes[point]), following


@lean_inlined
def _split_unspaced(classes: Bytes, data: Bytes, start: int, limit: int, edges: Int64s, count: int) -> tuple[int, int]:
    """Adds the characters and pairs of one run. Returns the number of edges now, and where the run ends."""
    previous, kind = -1, UNSPACED
    while kind == UNSPACED:
        end, kind = _next_character(classes, data, start)[1], MARK
        while kind == MARK:
            kind, following = _next_character(classes, data, end) if end < limit else (SPACE, end)
            end = following if kind == MARK else end
        if previous >= 0:
            edges[count], edges[count + 1] = previous, end
            count += 2
        edges[count], edges[count + 1] = start, end
        previous, start, count = start, end, count + 2
    return count, start
