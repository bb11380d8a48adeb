"""Where a token of the `words` tokenizer ends.

Looking ahead only ever lengthens a token, so a text that is cut between two tokens keeps those before the cut.
"""

import numpy as np

from wordprior.core.arrays import Bytes
from wordprior.core.kernels import lean_inlined, lean_kernel
from wordprior.core.text.unicode import CAPITAL, DIGIT, FLAG, LETTER, MARK, SPACE, SYMBOL, UNSPACED, decode

_FULL_STOP, _HYPHEN, _COLON, _SLASH, _COMMA, _APOSTROPHE, _AT, _AMPERSAND, _CAPITAL_I, _W = b".-:/,'@&Iw"
_QUOTE, _LESS, _GREATER = b'"<>'
_CURLY_APOSTROPHE, _MIDDLE_DOT, _ZERO_WIDTH_JOINER = map(ord, "’·\u200d")

_ABBREVIATED = (
    "Mr Mrs Ms Dr Prof Sr Jr St Mt Rev Gen Col Capt Lt Sgt Gov Sen Rep Hon Messrs Mme Mlle Sra Srta Dra Hr Fr Nr "
    "Inc Ltd Corp Co Bros Fig Eq Vol Jan Feb Aug Sept Oct Nov Dec MR MRS DR mr mrs dr prof vs cf pp approx bzw"
)
_ABBREVIATIONS = np.array([int.from_bytes(word.encode()) for word in _ABBREVIATED.split()], np.int64)
_LONGEST_ABBREVIATION = max(map(len, _ABBREVIATED.split()))


@lean_inlined
def _class_at(classes: Bytes, data: Bytes, position: int, limit: int) -> int:
    return SPACE if position >= limit else np.int64(classes[decode(data, position)[0]])  # type: ignore[return-value]


@lean_inlined
def _joins(before: int, point: int, after: int) -> bool:
    """Whether a character between two classes is part of a word: don't, well-known, a@b.org, 1,000, 12:30."""
    if before == DIGIT and after == DIGIT and (point in (_COMMA, _COLON, _SLASH)):
        return True
    apostrophe = point in (_APOSTROPHE, _CURLY_APOSTROPHE, _MIDDLE_DOT)
    return after <= DIGIT and (apostrophe or point in (_HYPHEN, _FULL_STOP) or point in (_AT, _AMPERSAND))


@lean_kernel
def _is_abbreviation(classes: Bytes, data: Bytes, start: int, end: int) -> bool:
    """Whether a full stop after this word belongs to it: an initial, dotted letters (e.g, U.S) or a title."""
    point, position = decode(data, start)
    if position == end:
        return bool(classes[point] == CAPITAL and point != _CAPITAL_I)
    while classes[point] <= CAPITAL and position + 1 < end and data[position] == _FULL_STOP:
        point, position = decode(data, position + 1)
    if position == end:
        return bool(classes[point] <= CAPITAL)
    if end - start > _LONGEST_ABBREVIATION:
        return False
    packed = 0
    for position in range(start, end):
        packed = (packed << 8) | data[position]
    found = False
    for known in range(len(_ABBREVIATIONS)):
        found |= _ABBREVIATIONS[known] == packed
    return found


@lean_kernel
def _address_end(classes: Bytes, data: Bytes, position: int, limit: int) -> int:
    """A URL runs to the next space, less the punctuation that trails it."""
    end = position
    while position < limit:
        point, position = decode(data, position)
        if classes[point] <= MARK or point == _SLASH:
            end = position
        elif point > 0x7F or classes[point] < SYMBOL or point in (_QUOTE, _LESS, _GREATER):
            break
    return end


@lean_inlined
def word_end(classes: Bytes, data: Bytes, start: int, position: int, limit: int) -> int:
    """The end of the word that begins at `start` and is known to reach `position`."""
    before = np.int64(classes[data[position - 1]]) if position > start else LETTER
    point = 0
    while position < limit:
        point, following = decode(data, position)
        if classes[point] > MARK and not _joins(before, point, _class_at(classes, data, following, limit)):  # type: ignore[arg-type]
            break
        before, position = np.int64(classes[point]), following
    if position == limit:
        return position
    scheme = point == _COLON and position + 3 < limit and data[position + 1] == data[position + 2] == _SLASH
    host = point == _SLASH and position - start > 4 and data[start] == data[start + 1] == data[start + 2] == _W
    if scheme or host:
        return _address_end(classes, data, position, limit)
    return position + (point == _FULL_STOP and _is_abbreviation(classes, data, start, position))


@lean_inlined
def symbol_end(classes: Bytes, data: Bytes, first: int, position: int, limit: int) -> int:
    """The end of the character just read, with its marks; or of a joined emoji, a flag, or a run of dots or dashes."""
    if classes[first] == FLAG and _class_at(classes, data, position, limit) == FLAG:
        position = decode(data, position)[1]
    previous = first
    while position < limit:
        point, following = decode(data, position)
        repeated = point == first and first in (_FULL_STOP, _HYPHEN)
        joined = previous == _ZERO_WIDTH_JOINER and classes[point] == SYMBOL and classes[first] != UNSPACED
        if not (classes[point] == MARK or repeated or joined):
            break
        previous, position = point, following
    return position
