"""Words as code points, and what is known of letters before any data is seen."""

import unicodedata
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from wordprior.core.arrays import Bytes, Int32s, Int64s, offsets_of
from wordprior.core.kernels import lean_inlined
from wordprior.core.text.strings import Strings

LONGEST_WORD = 40
"""In letters. A longer word is neither corrected nor proposed."""

VOWELS = "aeiouyıøæœαεηιουωаеиіоуыэюя"
SOUND_ALIKES = ("ckqsxzß", "fv", "gj", "dt", "bp", "mn", "бп", "вф", "гк", "дт", "жшщ", "зсц", "ьъ")
KEYBOARDS = (("qwertyuiop", "asdfghjkl", "zxcvbnm"), ("йцукенгшщзхъ", "фывапролджэ", "ячсмитьбю"))


class Spellings(NamedTuple):
    """Word i is `letters[offsets[i]:offsets[i + 1]]`."""

    letters: Int32s
    offsets: Int64s


def spellings_of(words: Strings) -> Spellings:
    letters = np.frombuffer(bytearray(words.data.tobytes().decode(), "utf-32-le"), np.int32)
    return Spellings(letters, offsets_of(pc.utf8_length(words.to_arrow()).to_numpy()))


@lean_inlined
def append(buffer: Bytes, size: int, data: Bytes, start: int, end: int) -> int:
    """Copies as much of `data[start:end]` as fits after the buffer's first `size` bytes, and returns the new size."""
    for position in range(start, min(end, start + len(buffer) - size)):
        buffer[size] = data[position]
        size += 1
    return size


def base(letter: str) -> str:
    """The letter without its accents; of a Hangul syllable, all but the last of its parts."""
    parts = unicodedata.normalize("NFD", letter)
    return parts[:2] if "가" <= letter <= "힣" else parts[0]


def is_optional(letter: str) -> bool:
    """Apostrophes and combining marks, which hurried writers leave out."""
    return letter == "'" or unicodedata.category(letter).startswith("M")


def sound(letter: str) -> int:
    """A number shared by consonants that sound alike, and 0 for vowels and marks."""
    plain = base(letter)[0]
    if plain in VOWELS or is_optional(letter):
        return 0
    return ord(next((group[0] for group in SOUND_ALIKES if plain in group), plain))


def neighbouring_keys() -> set[tuple[str, str]]:
    """Each row of a keyboard lies half a key to the right of the row above."""
    pairs: set[tuple[str, str]] = set()
    for rows in KEYBOARDS:
        keys = {key: (row, column + row / 2) for row, line in enumerate(rows) for column, key in enumerate(line)}
        pairs.update(
            (key, other)
            for key, (row, column) in keys.items()
            for other, (other_row, other_column) in keys.items()
            if abs(row - other_row) <= 1 and abs(column - other_column) <= 1
        )
    return pairs
