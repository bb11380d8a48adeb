"""What a classifier sees in a text: its tokens, their beginnings and endings, and their pairs.

A feature is a 64-bit hash whose two lowest bits tell its kind. Punctuation and emoji are tokens like any other.
"""

import math
from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Bytes, Float32s, Int32s, Int64s, UInt64s, offsets_of, require, require_ids
from wordprior.core.bundle import stored
from wordprior.core.kernels import inlined, lean_kernel, prefetch
from wordprior.core.sparse import Sparse
from wordprior.core.text.strings import Strings
from wordprior.core.text.terms import Tokens, count_terms, pieces_of
from wordprior.core.text.tokenizers import Spans, tokenize
from wordprior.core.text.unicode import is_continuation, lowercased
from wordprior.core.text.vocabulary import ABSENT, Interner

WORD, AFFIX, PAIR = range(3)
_KIND_WEIGHTS = np.array([1.0, 0.5, 0.6])
_SHORTEST_PREFIX, _LONGEST_PREFIX, _SUFFIX = 3, 6, 3
_MOST_PER_TOKEN = 4 + _LONGEST_PREFIX - _SHORTEST_PREFIX + 1
_BASIS, _OTHER_BASIS = np.uint64(0xCBF29CE484222325), np.uint64(0x9E3779B97F4A7C15)
_ZERO, _NINE = b"09"


class Found(NamedTuple):
    """The features of some texts. Those of token t are `keys[offsets[t]:offsets[t + 1]]`."""

    texts: Strings
    """In lower case."""
    spans: Spans
    keys: UInt64s
    offsets: Int64s

    def counts(self, ids: Int32s, size: int) -> Sparse:
        return count_terms(Tokens(ids, self.offsets[self.spans.text_tokens]), size)


@inlined
def _absorb(state: np.uint64, value: int | np.uint64) -> np.uint64:
    return (state ^ np.uint64(value)) * np.uint64(0x100000001B3)


@inlined
def _key(state: np.uint64, kind: int) -> np.uint64:
    mixed = (state ^ (state >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return ((mixed ^ (mixed >> np.uint64(32))) << np.uint64(2)) | np.uint64(kind)


@inlined
def _shape(byte: int) -> int:
    """In affixes all digits are alike, so an unseen number still looks like a price or a year."""
    return byte - (byte - _ZERO) * ((byte >= _ZERO) & (byte <= _NINE))


@inlined
def _is_prefix(characters: int) -> bool:
    return (characters >= _SHORTEST_PREFIX) & (characters <= _LONGEST_PREFIX)


@lean_kernel
def _hash_features(data: Bytes, starts: Int64s, ends: Int64s, texts: Int64s, keys: UInt64s, offsets: Int64s) -> None:
    count = 0
    for text in range(len(texts) - 1):
        previous = pair = _BASIS
        for token in range(texts[text], texts[text + 1]):
            start, end = starts[token], ends[token]
            word, affix, characters = _BASIS, _BASIS, 0
            for position in range(start, end):
                byte = data[np.uint64(position)]
                # Always written and only sometimes kept: a branch here would miss in most words.
                begins = not is_continuation(byte)
                keys[np.uint64(count)] = _key(affix, AFFIX)
                count += begins & _is_prefix(characters)
                word, affix, characters = _absorb(word, byte), _absorb(affix, _shape(byte)), characters + begins
            keys[np.uint64(count)] = _key(affix, AFFIX)
            count += _is_prefix(characters)
            affix, position, taken = _OTHER_BASIS, end, 0
            while taken < _SUFFIX and position > start:
                position -= 1
                byte = data[np.uint64(position)]
                affix, taken = _absorb(affix, _shape(byte)), taken + (not is_continuation(byte))
            keys[np.uint64(count)] = _key(affix, AFFIX)
            count += characters > _SUFFIX
            word = _key(word, WORD)
            keys[count], count = word, count + 1
            # Three tokens with no space between are most often a word of Chinese, Japanese or Thai.
            if token >= texts[text] + 2 and ends[token - 1] == start and ends[token - 2] == starts[token - 1]:
                keys[count], count = _key(_absorb(pair * _OTHER_BASIS, word), PAIR), count + 1
            pair, previous = _key(_absorb(previous * _OTHER_BASIS, word), PAIR), word
            keys[count], count = pair, count + (token > texts[text])
            offsets[token + 1] = count


def find_features(texts: Strings) -> Found:
    lowered = lowercased(texts)
    spans = tokenize(lowered, "words")
    keys, offsets = np.empty(_MOST_PER_TOKEN * len(spans.starts), np.uint64), np.zeros(len(spans.starts) + 1, np.int64)
    _hash_features(lowered.data, spans.starts, spans.ends, spans.text_tokens, keys, offsets)
    return Found(lowered, spans, keys[: offsets[-1]], offsets)


def learn_features(texts: Strings) -> tuple[UInt64s, Sparse, Int64s]:
    """Every feature's key, their counts by text, and the number of tokens in each text."""
    interner, parts, tokens = Interner(), [], []
    for found in map(find_features, pieces_of(texts)):
        edges = np.arange(len(found.keys) + 1) * found.keys.itemsize
        ids = interner.add(found.keys.view(np.uint8), edges[:-1], edges[1:])
        parts.append(found.counts(ids, interner.count))
        tokens.append(np.diff(found.spans.text_tokens))
    offsets = offsets_of(np.concatenate([np.diff(part.offsets) for part in parts]))
    columns, counts = np.concatenate([part.columns for part in parts]), np.concatenate([part.values for part in parts])
    return (
        interner.words().data.view(np.uint64),
        Sparse(offsets, columns, counts, interner.count),
        np.concatenate(tokens),
    )


@stored("feature-weighting")
class Weighting(NamedTuple):
    """TF-IDF. Unknown words add to a text's length, so a text that is mostly unknown says little."""

    keys: UInt64s
    scales: Float32s
    """Zero for a feature that is left out."""
    unknown: float

    def apply(self, counts: Sparse, tokens: Int64s) -> Sparse:
        values = np.log(counts.values)
        _weigh(self, counts, tokens, values)
        return counts.with_values(values)

    def check(self) -> None:
        require(len(self.keys) == len(self.scales), "the number of features")
        require((np.abs(self.scales) < 1e6).all() and 0 < self.unknown < 1e6, "the features' scales")


def learn_weighting(keys: UInt64s, counts: Sparse, most: int) -> Weighting:
    """Leaves out pairs that only one text holds, and the rarest of more than `most` features."""
    holders, kinds = np.bincount(counts.columns, minlength=len(keys)), (keys & np.uint64(3)).astype(np.int8)
    holders[(kinds == PAIR) & (holders == 1)] = 0
    if np.count_nonzero(holders) > most:
        holders[np.argsort(-holders, kind="stable")[most:]] = 0
    rarity = (1 + np.log((1 + counts.height) / (1 + holders))) ** 0.75
    scales = np.where(holders > 0, _KIND_WEIGHTS[kinds] * rarity, 0).astype(np.float32)
    return Weighting(keys, scales, (1 + math.log(1 + counts.height)) ** 0.75)


@lean_kernel
def _weigh(weighting: Weighting, counts: Sparse, tokens: Int64s, values: Float32s) -> None:
    """Turns each log count in `values` into (1 + log count)·scale, over the length of its row."""
    keys, scales, unknown = weighting
    offsets, columns, times, _ = counts
    for text in range(len(tokens)):
        squares, unknown_words = 0.0, float(tokens[text])
        entries = range(np.uint64(offsets[text]), np.uint64(offsets[text + 1]))
        for entry in entries:
            feature = np.uint32(columns[entry])
            value = scales[feature] * (np.float32(1) + values[entry])
            unknown_words -= times[entry] * ((value > 0) & (keys[feature] & np.uint64(3) == WORD))
            values[entry] = value
            squares += value * value
        shrink = np.float32(1 / max(math.sqrt(squares + max(unknown_words, 0.0) * unknown**2), 1e-6))
        for entry in entries:
            values[entry] *= shrink


@stored("feature-table")
class FeatureTable(NamedTuple):
    """An open-addressing table of features' ids, whose size is a power of two."""

    slots: Int32s

    def ids(self, known: UInt64s, keys: UInt64s) -> Int32s:
        """Each key's position in `known`, or ABSENT."""
        ids = np.empty(len(keys), np.int32)
        _probe(self.slots, known, keys, ids, False)
        return ids

    def check(self) -> None:
        require_ids(self.slots, 2**31, "feature ids", least=ABSENT)
        require(len(self.slots).bit_count() == 1 and (self.slots == ABSENT).any(), "the feature table is full")


def table_of(keys: UInt64s) -> FeatureTable:
    slots = np.full(1 << (3 * len(keys)).bit_length(), ABSENT, np.int32)
    _probe(slots, keys, keys, np.empty(len(keys), np.int32), True)
    return FeatureTable(slots)


@lean_kernel
def _probe(slots: Int32s, known: UInt64s, keys: UInt64s, ids: Int32s, inserting: bool) -> None:
    mask, shift = np.uint64(len(slots) - 1), np.uint64(2)
    for index in range(len(keys)):
        prefetch(slots, (keys[min(index + 16, len(keys) - 1)] >> shift) & mask)
        slot = (keys[index] >> shift) & mask
        while slots[slot] != ABSENT and known[np.uint32(slots[slot])] != keys[index]:
            slot = (slot + np.uint64(1)) & mask
        if inserting:
            slots[slot] = index
        ids[index] = slots[slot]
