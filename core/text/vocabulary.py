"""Words to ids, straight from spans of UTF-8 bytes."""

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from wordprior.core.arrays import Bytes, Int32s, Int64s, offsets_of, require, require_ids
from wordprior.core.bundle import stored
from wordprior.core.kernels import inlined, kernel
from wordprior.core.text.strings import Strings, strings_from

ABSENT = -1


@stored("vocabulary")
class Vocabulary(NamedTuple):
    """Distinct words, and an open-addressing table of their ids whose size is a power of two."""

    words: Strings
    slots: Int32s

    @property
    def size(self) -> int:
        return self.words.size

    def ids(self, words: list[str]) -> Int32s:
        """Each word's id, or ABSENT."""
        data, offsets = strings_from(words)
        return look_up(self, data, offsets[:-1], offsets[1:])

    def check(self) -> None:
        require_ids(self.slots, self.size, "word ids", least=ABSENT)
        require(len(self.slots).bit_count() == 1 and (self.slots == ABSENT).any(), "the word table is full")


@inlined
def hash_bytes(data: Bytes, start: int, end: int) -> int:
    """FNV-1a with a final fold, as a non-negative 63-bit number. Stored tables depend on it."""
    state = np.uint64(0xCBF29CE484222325)
    for position in range(start, end):
        state = (state ^ np.uint64(data[position])) * np.uint64(0x100000001B3)
    return np.int64((state ^ (state >> np.uint64(32))) & np.uint64(0x7FFFFFFFFFFFFFFF))  # type: ignore[return-value]


@inlined
def same_bytes(data: Bytes, start: int, end: int, other: Bytes, other_start: int, other_end: int) -> bool:
    if end - start != other_end - other_start:
        return False
    matched = 0
    while start + matched < end and data[start + matched] == other[other_start + matched]:
        matched += 1
    return start + matched == end


@inlined
def _slot_of(words: Strings, slots: Int32s, data: Bytes, start: int, end: int) -> int:
    """The slot that holds this word, or the vacant one where it belongs."""
    mask = len(slots) - 1
    slot = hash_bytes(data, start, end) & mask
    while slots[slot] != ABSENT:
        word = slots[slot]
        if same_bytes(data, start, end, words.data, words.offsets[word], words.offsets[word + 1]):
            break
        slot = (slot + 1) & mask
    return slot


@inlined
def find(vocabulary: Vocabulary, data: Bytes, start: int, end: int) -> int:
    """The id of `data[start:end]`, or ABSENT."""
    return int(vocabulary.slots[_slot_of(vocabulary.words, vocabulary.slots, data, start, end)])


@kernel
def look_up(vocabulary: Vocabulary, data: Bytes, starts: Int64s, ends: Int64s) -> Int32s:
    """The id of each span, or ABSENT."""
    ids = np.empty(len(starts), np.int32)
    for span in range(len(starts)):
        ids[span] = find(vocabulary, data, starts[span], ends[span])
    return ids


def _vacant_slots(words: int) -> Int32s:
    return np.full(1 << (2 * words + 1).bit_length(), ABSENT, np.int32)


@kernel
def _fill(slots: Int32s, words: Strings, count: int) -> None:
    for word in range(count):
        slots[_slot_of(words, slots, words.data, words.offsets[word], words.offsets[word + 1])] = word


def vocabulary_of(words: Strings) -> Vocabulary:
    """Distinct words, with their positions as their ids."""
    slots = _vacant_slots(words.size)
    _fill(slots, words, words.size)
    return Vocabulary(words, slots)


@kernel
def _intern(
    words: Strings, slots: Int32s, count: int, data: Bytes, starts: Int64s, ends: Int64s, ids: Int32s
) -> tuple[int, int]:
    """Gives ids until `words` has no room for another. Returns the number of spans done and of words now."""
    for span in range(len(starts)):
        start, end = starts[span], ends[span]
        slot = _slot_of(words, slots, data, start, end)
        if slots[slot] == ABSENT:
            used = words.offsets[count]
            if count + 1 == len(words.offsets) or used + end - start > len(words.data):
                return span, count
            for position in range(end - start):
                words.data[used + position] = data[start + position]
            words.offsets[count + 1] = used + end - start
            slots[slot] = count
            count += 1
        ids[span] = slots[slot]
    return len(starts), count


class Interner:
    """Numbers words in the order in which they first occur, a block of text at a time."""

    def __init__(self) -> None:
        self.count = 0
        self._words = Strings(np.zeros(1 << 14, np.uint8), offsets_of(np.zeros(1023, np.int64)))
        self._slots = _vacant_slots(self._words.size)

    def add(self, data: Bytes, starts: Int64s, ends: Int64s) -> Int32s:
        """The id of each span."""
        ids, done = np.empty(len(starts), np.int32), 0
        while True:
            added, self.count = _intern(
                self._words, self._slots, self.count, data, starts[done:], ends[done:], ids[done:]
            )
            done += added
            if done == len(ids):
                return ids
            self._grow()

    def words(self) -> Strings:
        data, offsets = self._words.between(0, self.count)
        return Strings(data.copy(), offsets)

    def _grow(self) -> None:
        data, offsets = self._words
        if self.count < self._words.size:
            self._words = Strings(np.pad(data, (0, len(data))), offsets)
        else:
            self._words = Strings(data, np.pad(offsets, (0, len(offsets))))
            self._slots = _vacant_slots(self._words.size)
            _fill(self._slots, self._words, self.count)


def spelling_order(words: Strings) -> Int64s:
    """The positions that sort the words by code point, which makes every prefix a range."""
    order: Int64s = pc.sort_indices(words.to_arrow()).to_numpy().astype(np.int64)
    return order
