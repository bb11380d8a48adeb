"""Finds the words that a written one may stand for, without comparing it with them all.

Two words meet in a bucket of the index if deleting up to two letters from the start of each makes them the same
(Garbe's symmetric deletes), or if their consonants sound nearly the same, which reaches far wilder misspellings.
"""

from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import (
    Float32s,
    Float64Matrix,
    Float64s,
    Int32s,
    Int64s,
    offsets_of,
    require,
    require_ids,
    require_offsets,
)
from wordprior.core.bundle import stored
from wordprior.core.kernels import kernel, lean_inlined, lean_kernel, prefetch
from wordprior.core.spelling.channel import Channel, edit_cost, find_pieces, new_tables
from wordprior.core.spelling.distances import LANES, ROOM, edit_distances, mark_places
from wordprior.core.spelling.letters import LONGEST_WORD, Spellings, sound
from wordprior.core.text.vocabulary import ABSENT
from wordprior.core.top import new_heap, offer, sort_heap

_PREFIX = 7
_SPELLING, _SOUND = 1 << 40, 1 << 41
_MOST_KEYS = 2 + 2 * _PREFIX + _PREFIX * (_PREFIX - 1) // 2
_SHORTEST_VAGUE_SOUND = 4
"""Fewer consonants than this, less one, would say too little about a word."""
_BUCKETS_PER_WORD = 12
_MOST_SIFTED, _SHORTLIST = 8192, 16
_FIRST_EDIT, _FURTHER_EDIT, _DEAREST_EDIT = 1.5, 4.2, 7.5
"""Edits seldom cost less, or more, so a word that needs too many of them for its frequency is never aligned."""


@stored("spelling-index")
class CandidateIndex(NamedTuple):
    """Buckets of word ids, each in ascending order: the likeliest word first."""

    offsets: Int32s
    words: Int32s
    signatures: Int64s
    """For each word, a bit for every letter that it has, and another for every letter that it has twice."""
    sounds: Int32s
    """By code point."""

    def check(self) -> None:
        buckets = len(self.offsets) - 1
        require(buckets > 0 and buckets.bit_count() == 1, "the number of buckets is not a power of two")
        require_offsets(self.offsets, buckets, len(self.words), "buckets")
        require_ids(self.words, len(self.signatures), "the words in buckets")


@lean_inlined
def _signature(word: Int32s) -> int:
    bits = 0
    for letter in word:
        bit = 1 << (letter % 31)
        bits |= bit | (bits & bit) << 31
    return bits


@lean_inlined
def _count_bits(bits: int) -> int:
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count


@lean_inlined
def _key(letters: Int32s, length: int, skipped: int, also_skipped: int, seed: int) -> int:
    key = seed
    for position in range(length):
        if position != skipped and position != also_skipped:
            key = (key ^ letters[position]) * 0x2545F4914F6CDD1D
    return key ^ (key >> 32)


@lean_kernel
def _find_keys(word: Int32s, sounds: Int32s, consonants: Int32s, keys: Int64s) -> tuple[int, int]:
    """Fills `keys`, those that lead to the nearest words first. Returns their number without vague sounds, and with."""
    length, heard, previous = min(len(word), _PREFIX), 0, 0
    for letter in word:
        consonant = sounds[letter] if letter < len(sounds) else letter
        if consonant != 0 and consonant != previous and heard < _PREFIX:
            consonants[heard] = consonant
            heard += 1
        previous = consonant
    for skipped in range(-1, length):
        keys[skipped + 1] = _key(word, length, skipped, -1, _SPELLING)
    count = length + 1
    keys[count] = _key(consonants, heard, -1, -1, _SOUND)
    count += 1
    for skipped in range(length if length > 3 else 0):
        for also_skipped in range(skipped):
            keys[count] = _key(word, length, skipped, also_skipped, _SPELLING)
            count += 1
    vague = heard if heard >= _SHORTEST_VAGUE_SOUND else 0
    for skipped in range(vague):
        keys[count + skipped] = _key(consonants, heard, skipped, -1, _SOUND)
    return count, count + vague


@kernel
def _file_words(lexicon: Spellings, index: CandidateIndex, ends: Int32s) -> None:
    """Advances each bucket's end past its words, and puts them there if the index has room yet."""
    letters, offsets = lexicon
    consonants, keys = np.empty(_PREFIX, np.int32), np.empty(_MOST_KEYS, np.int64)
    for word in range(len(offsets) - 1):
        spelling = letters[offsets[word] : offsets[word + 1]]
        index.signatures[word] = _signature(spelling)
        for key in keys[: _find_keys(spelling, index.sounds, consonants, keys)[1]]:
            bucket = key & (len(ends) - 1)
            if len(index.words):
                index.words[ends[bucket]] = word
            ends[bucket] += 1


def build_index(lexicon: Spellings, letters: list[str]) -> CandidateIndex:
    size = len(lexicon.offsets) - 1
    sounds = np.arange(max(map(ord, letters), default=0) + 1, dtype=np.int32)
    sounds[list(map(ord, letters))] = list(map(sound, letters))
    counts = np.zeros(1 << (_BUCKETS_PER_WORD * size).bit_length(), np.int32)
    index = CandidateIndex(counts, np.zeros(0, np.int32), np.zeros(size, np.int64), sounds)
    _file_words(lexicon, index, counts)
    index = index._replace(offsets=offsets_of(counts).astype(np.int32), words=np.zeros(counts.sum(), np.int32))
    _file_words(lexicon, index, index.offsets[:-1].copy())
    return index


@lean_inlined
def _holds(words: Int64s, word: int) -> bool:
    held = False
    for place in range(len(words)):
        held |= words[place] == word
    return held


@lean_inlined
def _least_cost(edits: int) -> float:
    return _FIRST_EDIT + _FURTHER_EDIT * (edits - 1)


@lean_inlined
def _most_edits(written: Int32s, fewest: int) -> int:
    return 1 if fewest == 1 else (len(written) + 2) // 2


@lean_inlined
def _fewest_edits(signature: int, other: int) -> int:
    return max(_count_bits(signature & ~other), _count_bits(other & ~signature))


@lean_kernel
def _sift(
    index: CandidateIndex, priors: Float32s, written: Int32s, keys: Int64s, edits: int, floor: float, sifted: Int32s
) -> int:
    """Lists the words of these buckets whose letters and frequency leave them a hope, as far as there is room."""
    buckets, entries, signatures, _ = index
    signature, mask, most_edits, count = _signature(written), len(buckets) - 2, _most_edits(written, edits), 0
    for key in keys:
        prefetch(entries, buckets[key & mask])
    for key in keys:
        first = buckets[key & mask]
        for entry in range(first, min(buckets[(key & mask) + 1], first + len(sifted) - count)):
            word = np.uint32(entries[np.uint64(entry)])
            budget, other = priors[word] - floor, signatures[word]
            if budget < _least_cost(edits):
                break
            # Always written and only sometimes kept: a branch here could not be predicted.
            fewest, sifted[np.uint64(count)] = _fewest_edits(signature, other), word
            count += (_least_cost(fewest) <= budget) & (fewest <= most_edits) & (signature & other != 0)
    return count


@lean_kernel
def _shortlist(
    lexicon: Spellings,
    priors: Float32s,
    written: Int32s,
    sifted: Int32s,
    fewest_edits: int,
    floor: float,
    matches: Int64s,
    room: Int64s,
    hopes: Float64s,
    words: Int64s,
) -> int:
    """Of the sifted words, those that may score highest, to judge by their number of edits, best first."""
    (letters, offsets), most_edits = lexicon, _most_edits(written, fewest_edits)
    for place in range(len(words)):
        hopes[place], words[place] = -np.inf, ABSENT
    for word in sifted:
        prefetch(letters, offsets[np.uint32(word)])
    for first in range(0, len(sifted), LANES):
        some = sifted[first : first + LANES]
        edit_distances(matches, len(written), lexicon, some, room)
        for lane, word in enumerate(some):
            edits, prior = room[lane], priors[np.uint32(word)]
            near = (fewest_edits <= edits) & (edits <= most_edits) & (_least_cost(edits) <= prior - floor)
            if near and offsets[word + 1] - offsets[word] <= LONGEST_WORD and not _holds(words, word):
                offer(hopes, words, prior - _least_cost(edits), word)
                floor = max(floor, hopes[0], prior - _DEAREST_EDIT * edits)
    return sort_heap(hopes, words)


@kernel
def find_candidates(
    index: CandidateIndex,
    channel: Channel,
    lexicon: Spellings,
    priors: Float32s,
    queries: Spellings,
    floors: Float64s,
    margin: float,
    scores: Float64Matrix,
    found: Int64s,
) -> None:
    """For each query, a heap of the other words with the highest log P(meant) + log P(written | meant).

    A word is left out if it scores below the query's floor, or more than `margin` below the best. `priors` descend.
    """
    letters, offsets = lexicon
    meant_pieces, written_pieces, table = new_tables()
    consonants, keys, matches = np.empty(_PREFIX, np.int32), np.empty(_MOST_KEYS, np.int64), np.empty(256, np.int64)
    (hopes, words), sifted, room = new_heap(_SHORTLIST), np.empty(_MOST_SIFTED, np.int32), np.zeros(ROOM, np.int64)
    for query in range(len(floors)):
        written = queries.letters[queries.offsets[query] : queries.offsets[query + 1]]
        floor = floors[query]
        if not 0 < len(written) <= LONGEST_WORD or floor == np.inf:
            continue
        mark_places(written, matches)
        find_pieces(channel, written, written_pieces)
        near, count = _find_keys(written, index.sounds, consonants, keys)
        for key in keys[:count]:
            prefetch(index.offsets, key & (len(index.offsets) - 2))
        # The words one edit away come first, because their scores rule out most of the others.
        for edits in range(1, 3):
            searched = keys[: min(len(written), _PREFIX) + 1 if edits == 1 else count]
            some = sifted[: _sift(index, priors, written, searched, edits, floor, sifted)]
            for place in range(_shortlist(lexicon, priors, written, some, edits, floor, matches, room, hopes, words)):
                if hopes[place] <= floor:
                    break
                word = words[place]
                meant, budget = letters[offsets[word] : offsets[word + 1]], priors[word] - floor
                find_pieces(channel, meant, meant_pieces)
                score = priors[word] - edit_cost(channel, meant, written, meant_pieces, written_pieces, table, budget)
                if score > floor:
                    offer(scores[query], found[query], score, word)
                    floor = max(floor, score - margin, scores[query, 0])
                    count = near  # a word that sounds only vaguely alike seldom beats a near one
