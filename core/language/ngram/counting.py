"""Counts n-grams by sorting their occurrences one word deeper at a time, which yields them in the trie's order.

A shard is the n-grams that begin with a range of words. Shards share nothing, so they can be counted anywhere, and
the result does not depend on how the words were cut.
"""

import ctypes
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from wordprior.core.arrays import Float32s, Int32s, Int64s
from wordprior.core.errors import InputError
from wordprior.core.kernels import lean_inlined, lean_kernel, prefetch
from wordprior.core.language.ngram.trie import Trie, trie_of
from wordprior.core.language.stream import BEGIN, END
from wordprior.core.parallel import Map, in_parallel

MAX_TOKENS = 2**31 - 2
SHARD_TOKENS = 1 << 17
MAX_SHARDS = 16
_POSITION = (1 << 32) - 1  # an occurrence is a key: the word to sort by, above the position of the word after it
_FEW = 48
_RADIX_BITS = 7


class Tokens(NamedTuple):
    """Sentences, each closed by END. `weights` and `documents` have an entry for each token, or are empty."""

    ids: Int32s
    weights: Float32s
    documents: Int32s


class Level(NamedTuple):
    """A shard's n-grams of one order."""

    words: Int32s
    counts: Float32s
    documents: Int32s
    widths: Int32s
    """How many of them extend each n-gram of the order below."""


class Counts(NamedTuple):
    """For each node, how often it occurs and, if the tokens name documents, in how many."""

    trie: Trie
    occurrences: Float32s
    documents: Int32s


def count(tokens: Tokens, vocabulary_size: int, order: int, map_shards: Map = in_parallel) -> Counts:
    if len(tokens.ids) > MAX_TOKENS:
        raise InputError(f"An n-gram model trains on up to {MAX_TOKENS:,} tokens; use a part of the corpus.")
    shards = map_shards(partial(count_shard, tokens, order), _word_ranges(tokens.ids, vocabulary_size))
    levels = list(zip(*shards, strict=True))
    occurrences = np.concatenate([piece.counts for level in levels for piece in level])
    documents = np.concatenate([piece.documents for level in levels for piece in level])
    words = [[piece.words for piece in level] for level in levels]
    widths = [[piece.widths for piece in level] for level in levels[1:]]
    del shards, levels  # training's memory peaks here, so each part goes as soon as it is copied
    _return_freed_memory()
    trie = trie_of(words, widths)
    del words, widths
    _return_freed_memory()
    # Sentences were counted by their openings, but what a model predicts is their ends.
    for column in (occurrences, documents) if len(documents) else (occurrences,):
        column[END], column[BEGIN] = column[BEGIN], 0
    return Counts(trie, occurrences, documents)


def _return_freed_memory() -> None:
    """Arrow and glibc would keep it for reuse, though all that follows is too large to fit in their pieces."""
    pa.default_memory_pool().release_unused()
    with suppress(AttributeError, OSError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)


def _word_ranges(ids: Int32s, vocabulary_size: int) -> list[tuple[int, int]]:
    """Ranges of words that begin about as many n-grams. The markers are all in the first."""
    shards = min(MAX_SHARDS, len(ids) // SHARD_TOKENS + 1)
    sample = np.sort(ids[:: len(ids) // 10_000 + 1])
    cuts = sample[len(sample) * np.arange(1, shards) // shards]
    return list(pairwise(sorted({0, *cuts[cuts > END].tolist(), vocabulary_size})))


def count_shard(tokens: Tokens, order: int, word_range: tuple[int, int]) -> list[Level]:
    """Each order's n-grams that begin with a word in the range."""
    ids, (low, high) = tokens.ids, word_range
    positions = np.flatnonzero((ids[:-1] >= low) & (ids[:-1] < high))
    heads = ids[positions].astype(np.int64)
    heads[heads == END] = BEGIN
    keys = heads << 32 | positions + 1
    if low == 0:
        keys = np.append(keys, BEGIN << 32)
    keys.sort()
    spare, sizes, levels = np.empty_like(keys), np.array([len(keys)], np.int32), []
    for depth in range(order):
        if depth:
            _sort_by_next_word(ids, keys, spare, np.empty(1 << _RADIX_BITS, np.int64), sizes)
        (words, grown), counts = np.empty((2, len(keys) + 1), np.int32), np.empty(len(keys) + 1, np.float32)
        documents = np.empty(len(keys) + 1 if len(tokens.documents) else 0, np.int32)
        level = Level(words, counts, documents, np.empty(len(sizes), np.int32))
        ngrams, remaining = _split(tokens, keys, sizes, int(depth > 0), level, grown)
        levels.append(Level(words[:ngrams].copy(), counts[:ngrams].copy(), documents[:ngrams].copy(), level.widths))
        keys, sizes = keys[:remaining], grown[:ngrams]
    return _with_every_word(levels, low, high)


def _with_every_word(levels: list[Level], low: int, high: int) -> list[Level]:
    """Gives a unigram to the words of the range that never occur, such as `<unk>`."""
    unigrams = levels[0]

    def spread(values: Any) -> Any:
        dense = np.zeros(high - low, values.dtype)
        dense[unigrams.words - low] = values
        return dense

    documents = spread(unigrams.documents) if len(unigrams.documents) else unigrams.documents
    every = Level(np.arange(low, high, dtype=np.int32), spread(unigrams.counts), documents, unigrams.widths)
    return [every, *(bigrams._replace(widths=spread(bigrams.widths)) for bigrams in levels[1:2]), *levels[2:]]


@lean_kernel
def _sort_by_next_word(ids: Int32s, keys: Int64s, spare: Int64s, starts: Int64s, sizes: Int32s) -> None:
    """Moves every occurrence on by a word, and sorts those of each n-gram by that word and then by position."""
    bits = 0
    for index in range(len(keys)):
        prefetch(ids, keys[min(index + 32, len(keys) - 1)] & _POSITION)
        position = keys[index] & _POSITION
        keys[index] = np.int64(ids[position]) << 32 | position + 1
        bits |= keys[index]
    first = 0
    for size in sizes:
        if size > _FEW:
            _radix_sort(keys, spare, starts, first, first + size, bits)
        elif size > 1:
            _rank_sort(keys, spare, first, first + size)
        first += size


@lean_inlined
def _rank_sort(keys: Int64s, spare: Int64s, first: int, last: int) -> None:
    """Quadratic, but free of branches that the CPU could guess wrong. The keys are distinct."""
    for index in range(first, last):
        spare[index - first] = keys[index]
    for index in range(last - first):
        rank = first
        for other in range(last - first):
            rank += spare[other] < spare[index]
        keys[rank] = spare[index]


@lean_inlined
def _radix_sort(keys: Int64s, spare: Int64s, starts: Int64s, first: int, last: int, bits: int) -> None:
    """A stable sort by the word, none of whose bits lie outside `bits`."""
    shift, mask = 32, len(starts) - 1
    while shift < 63 and bits >> shift:
        for digit in range(len(starts)):
            starts[digit] = 0
        for index in range(last - first):
            spare[index] = keys[first + index]
            starts[spare[index] >> shift & mask] += 1
        start = first
        for digit in range(len(starts)):
            starts[digit], start = start, start + starts[digit]
        for index in range(last - first):
            digit = spare[index] >> shift & mask
            keys[starts[digit]] = spare[index]
            starts[digit] += 1
        shift += _RADIX_BITS


@lean_kernel
def _split(tokens: Tokens, keys: Int64s, sizes: Int32s, behind: int, level: Level, grown: Int32s) -> tuple[int, int]:
    """Makes an n-gram of each run of a word among a context's occurrences, and drops those that end a sentence.

    An occurrence's weight and document are those of the token `behind` its position. `grown` gets the number of
    occurrences that each n-gram keeps. Returns how many n-grams there are, and how many occurrences remain.
    """
    _, weights, owners = tokens
    words, counts, documents, widths = level
    ngram, index, remaining = 0, 0, 0
    for context in range(len(sizes)):
        last, first_ngram = index + sizes[context], ngram
        while index < last:
            word, total, owner, distinct, before = keys[index] >> 32, 0.0, -1, 0, remaining
            while index < last and keys[index] >> 32 == word:
                token = (keys[index] & _POSITION) - behind
                ahead = keys[min(index + 32, len(keys) - 1)] & _POSITION
                if len(weights):
                    prefetch(weights, ahead)
                total += weights[token] if len(weights) else 1.0
                if len(owners):
                    prefetch(owners, ahead)
                    distinct += owners[token] != owner
                    owner = owners[token]
                keys[remaining] = keys[index]
                remaining += word != END
                index += 1
            words[ngram], counts[ngram], grown[ngram] = word, total, remaining - before
            if len(owners):
                documents[ngram] = distinct
            ngram += 1
        widths[context] = ngram - first_ngram
    return ngram, remaining
