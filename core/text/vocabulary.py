"""Words to ids, straight from spans of UTF-8 bytes."""

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from wordprior.core.arrays import Bytes, Int32s, Int64s, offsets_of, require, require_ids
from wordprior.core.bundle import stored
from wordprior.core.kernels import lean_inlined, lean_kernel, prefetch
from wordprior.core.text.strings import Strings, strings_from

ABSENT = -1

_INLINE_BYTES = 11
_ID_BITS = 0xFFFFFFFF
_MIXER = 0x2545F4914F6CDD1D
_LOOK_AHEAD = 12


@stored("vocabulary")
class Vocabulary(NamedTuple):
    """Distinct words, and an open-addressing table of their ids whose size is a power of two.

    A slot is two numbers: a word's first 8 bytes; then its length, 3 more bytes and its id, or ABSENT if vacant.
    So most words are found with one read of memory, and with no loop over their bytes.
    """

    words: Strings
    slots: Int64s

    @property
    def size(self) -> int:
        return self.words.size

    def ids(self, words: list[str]) -> Int32s:
        """Each word's id, or ABSENT."""
        return look_up(self, *strings_from(words).spans)

    def check(self) -> None:
        entries = self.slots[1::2]
        require(len(self.slots).bit_count() == 1 and (entries == ABSENT).any(), "the word table is full")
        require_ids(entries[entries != ABSENT] & _ID_BITS, self.size, "word ids")


@lean_inlined
def _packed(data: Bytes, start: int, count: int) -> int:
    """The `count` bytes from `start`, or the first 8 of them, as a little-endian number."""
    number = 0
    if start + 8 <= len(data):
        for place in range(8):  # compiles to one load
            number |= np.int64(data[np.uint64(start) + np.uint64(place)]) << (8 * place)  # type: ignore[assignment]
    else:
        for place in range(len(data) - start):
            number |= np.int64(data[start + place]) << (8 * place)  # type: ignore[assignment]
    half = 4 * min(max(count, 0), 8)
    return number & ~((-1 << half) << half)


@lean_inlined
def _key(data: Bytes, start: int, end: int) -> tuple[int, int, int]:
    """The two numbers of a word's slot, less its id, and a hash of the whole word. Stored tables depend on these."""
    length = end - start
    head = _packed(data, start, length)
    tail = _packed(data, start + 8, min(length, _INLINE_BYTES) - 8) | (min(length, 127) << 24)
    mixed = head * _MIXER + tail
    for position in range(start + _INLINE_BYTES, end, 8):
        mixed = (mixed ^ (mixed >> 29)) * _MIXER + _packed(data, position, end - position)
    return head, tail << 32, ((mixed ^ (mixed >> 29)) * _MIXER) >> 30


@lean_inlined
def _probe(text: Bytes, offsets: Int64s, slots: Int64s, data: Bytes, start: int, end: int) -> int:
    """Where the slot begins that holds this word, or the vacant one where it belongs."""
    head, tail, slot = _key(data, start, end)
    while True:
        slot &= len(slots) - 2
        entry = slots[np.uint64(slot + 1)]
        if slots[np.uint64(slot)] == head and entry & ~_ID_BITS == tail:
            if end - start <= _INLINE_BYTES:
                return slot
            known, matched = offsets[entry & _ID_BITS], _INLINE_BYTES
            if offsets[(entry & _ID_BITS) + 1] - known == end - start:
                while start + matched < end and text[known + matched] == data[start + matched]:
                    matched += 1
            if start + matched == end:
                return slot
        if entry == ABSENT:
            return slot
        slot += 2


@lean_inlined
def _fetch_ahead(slots: Int64s, data: Bytes, starts: Int64s, ends: Int64s, span: int) -> None:
    ahead = np.uint64(min(span + _LOOK_AHEAD, len(starts) - 1))
    prefetch(slots, _key(data, starts[ahead], ends[ahead])[2] & (len(slots) - 2))


@lean_inlined
def find(vocabulary: Vocabulary, data: Bytes, start: int, end: int) -> int:
    """The id of `data[start:end]`, or ABSENT."""
    (text, offsets), slots = vocabulary
    return np.int32(slots[_probe(text, offsets, slots, data, start, end) + 1])  # type: ignore[return-value]


@lean_kernel
def _look_up(
    text: Bytes, offsets: Int64s, slots: Int64s, data: Bytes, starts: Int64s, ends: Int64s, ids: Int32s
) -> None:
    for span in range(len(starts)):
        _fetch_ahead(slots, data, starts, ends, span)
        ids[span] = slots[np.uint64(_probe(text, offsets, slots, data, starts[span], ends[span]) + 1)]


def look_up(vocabulary: Vocabulary, data: Bytes, starts: Int64s, ends: Int64s) -> Int32s:
    """The id of each span, or ABSENT."""
    ids = np.empty(len(starts), np.int32)
    _look_up(*vocabulary.words, vocabulary.slots, data, starts, ends, ids)
    return ids


def _vacant_slots(words: int) -> Int64s:
    return np.full(2 << (words + words // 2 + 1).bit_length(), ABSENT, np.int64)


@lean_kernel
def _fill(slots: Int64s, text: Bytes, offsets: Int64s, count: int) -> None:
    for word in range(count):
        slot = _probe(text, offsets, slots, text, offsets[word], offsets[word + 1])
        head, tail, _ = _key(text, offsets[word], offsets[word + 1])
        slots[slot], slots[slot + 1] = head, tail | word


def vocabulary_of(words: Strings) -> Vocabulary:
    """Distinct words, with their positions as their ids."""
    slots = _vacant_slots(words.size)
    _fill(slots, *words, words.size)
    return Vocabulary(words, slots)


@lean_kernel
def _intern(
    text: Bytes, offsets: Int64s, slots: Int64s, count: int, data: Bytes, starts: Int64s, ends: Int64s, ids: Int32s
) -> tuple[int, int]:
    """Gives ids until there is no room for another word. Returns the number of spans done and of words now."""
    for span in range(len(starts)):
        _fetch_ahead(slots, data, starts, ends, span)
        start, end = starts[span], ends[span]
        slot = _probe(text, offsets, slots, data, start, end)
        if slots[slot + 1] == ABSENT:
            used = offsets[count]
            if count + 1 == len(offsets) or used + end - start > len(text):
                return span, count
            for position in range(end - start):
                text[used + position] = data[start + position]
            offsets[count + 1] = used + end - start
            head, tail, _ = _key(data, start, end)
            slots[slot], slots[slot + 1] = head, tail | count
            count += 1
        ids[span] = slots[slot + 1]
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
                *self._words, self._slots, self.count, data, starts[done:], ends[done:], ids[done:]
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
            _fill(self._slots, *self._words, self.count)


def distinct(strings: Strings) -> tuple[Strings, Int32s]:
    """The distinct strings, and the position of each string among them."""
    interner = Interner()
    ids = interner.add(*strings.spans)
    return interner.words(), ids


def spelling_order(words: Strings) -> Int64s:
    """The positions that sort the words by code point, which makes every prefix a range."""
    order: Int64s = pc.sort_indices(words.to_arrow()).to_numpy().astype(np.int64)
    return order
