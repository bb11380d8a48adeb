"""The words that a typed one may stand for: those that it begins, and those one slip away."""

from bisect import bisect_left
from functools import cached_property

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray
from rapidfuzz.distance import OSA

from wordprior.core.arrays import Int64s
from wordprior.core.text.strings import Strings, strings_from
from wordprior.core.text.vocabulary import spelling_order


class NearWords:
    def __init__(self, words: Strings) -> None:
        self._words = words

    def starting_with(self, prefix: str) -> Int64s:
        first = bisect_left(self._order, prefix, key=self._words.get)
        return self._order[first : bisect_left(self._order, prefix + "\U0010ffff", first, key=self._words.get)]

    def one_edit_from(self, word: str) -> Int64s:
        """An edit adds, drops or changes a character, or swaps two neighbours."""
        order, lengths, letters = self._by_length
        first, last = np.searchsorted(lengths, (len(word) - 1, len(word) + 2))
        # An edit takes at most one letter out of a word's set, and puts at most one in.
        own = _letter_sets(strings_from([word]))[0]
        close = order[first:last][np.bitwise_count(letters[first:last] ^ own) <= 2]
        near: Int64s = close.compress(
            [OSA.distance(word, other, score_cutoff=1) == 1 for other in self._words.pick(close)]
        )
        return near

    @cached_property
    def _order(self) -> Int64s:
        return spelling_order(self._words)

    @cached_property
    def _by_length(self) -> tuple[Int64s, Int64s, NDArray[np.uint64]]:
        lengths = pc.utf8_length(self._words.to_arrow()).to_numpy()
        order = np.argsort(lengths, kind="stable")
        return order, lengths[order], _letter_sets(self._words)[order]


def _letter_sets(words: Strings) -> NDArray[np.uint64]:
    """Each word's characters as bits, chosen by a character's last byte."""
    data = np.append(words.data, np.uint8(0))
    is_last = np.append((data[1:] & 0xC0) != 0x80, False)
    return np.bitwise_or.reduceat(is_last.astype(np.uint64) << (data & 63), words.offsets[:-1])
