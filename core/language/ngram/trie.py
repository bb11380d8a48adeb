"""Every n-gram in one forward trie.

Nodes are numbered by order, then by spelling, so a word's unigram is its id and a context's successors are a range.
An n-gram's context and its suffix are always nodes too.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Float32s, Int32Matrix, Int32s, Int64s, offsets_of, require, require_ids
from wordprior.core.bundle import stored
from wordprior.core.errors import InputError
from wordprior.core.kernels import lean_inlined, lean_kernel, prefetch
from wordprior.core.language.ngram.lanes import LANES, first_lane
from wordprior.core.text.vocabulary import ABSENT

MAX_ORDER = 12
MAX_NGRAMS = 2**31 - 2
NARROW = LANES // 2
"""A context with up to this many successors is scanned: they fill one cache line. Wider ones are hashed."""
SLOTS_PER_NODE = 1.6
LOG_LIMIT = 5000
HIGHEST_LOGPROB = -0.0
"""With its sign bit set, no logprob can be taken for a word by a scan of `entries`."""


class Nodes(NamedTuple):
    """The trie as kernels read it. The top order has no `firsts` or `backoffs`."""

    words: Int32s
    logprobs: Float32s
    firsts: Int32s
    """The successors of a node are `firsts[node]` up to `firsts[node + 1]`."""
    backoffs: Float32s
    slots: Int32s
    """An open-addressing table of the successors of wide contexts, in buckets of a cache line."""


@stored("ngram-trie")
@dataclass(frozen=True, eq=False)
class Trie:
    """What is read together is stored side by side, which halves the cache misses of a look-up."""

    levels: Int64s
    """The n-grams of order n are nodes `levels[n - 1]` up to `levels[n]`."""
    entries: Int32Matrix
    """Each node's last word, and the bits of its logprob. NARROW spare rows let a scan run past the end."""
    contexts: Int32Matrix
    """Each node's first successor, and the bits of its log back-off weight."""
    slots: Int32s

    @property
    def order(self) -> int:
        return len(self.levels) - 1

    @property
    def size(self) -> int:
        return len(self.entries) - NARROW

    @cached_property
    def nodes(self) -> Nodes:
        entries, contexts = self.entries[: self.size], self.contexts
        logprobs, backoffs = entries.view(np.float32)[:, 1], contexts.view(np.float32)[:, 1]
        return Nodes(entries[:, 0], logprobs, contexts[:, 0], backoffs, self.slots)

    def level(self, order: int) -> slice:
        return slice(int(self.levels[order - 1]), int(self.levels[order]))

    def parents(self, order: int) -> Int32s:
        """The context of each n-gram of an order above 1."""
        first, last = self.levels[order - 2 : order]
        return np.repeat(np.arange(first, last, dtype=np.int32), np.diff(self.nodes.firsts[first : last + 1]))

    def check(self) -> None:
        levels = self.levels
        require(1 <= self.order <= MAX_ORDER and levels[0] == 0 and (levels[1:] >= levels[:-1]).all(), "the orders")
        require(levels[1] >= 3 and self.entries.shape == (levels[-1] + NARROW, 2), "the n-grams' shape")
        require(self.contexts.shape == (_context_count(levels) + 1, 2), "the contexts' shape")
        require(self.entries.flags.c_contiguous and self.slots.flags.c_contiguous, "the n-grams' layout")
        words, logprobs, firsts, backoffs, slots = self.nodes
        require_ids(words, int(levels[1]), "the n-grams' words")
        require((words[: levels[1]] == np.arange(levels[1])).all(), "the unigrams are out of order")
        require((firsts[1:] >= firsts[:-1]).all() and firsts[-1] == self.size, "the successors are out of order")
        require((firsts[levels[:-1]] == levels[1:]).all(), "a successor is of the wrong order")
        require(logprobs.min() > -LOG_LIMIT and np.signbit(logprobs).all(), "a log probability is out of range")
        require(-LOG_LIMIT < backoffs.min() <= backoffs.max() < LOG_LIMIT, "a back-off weight is out of range")
        require_ids(slots, self.size, "the indexed n-grams", least=ABSENT)
        require(len(slots) < 2**32 and len(slots) % LANES == 0 and (slots == ABSENT).any(), "the n-gram index is full")


def _context_count(levels: Int64s) -> int:
    return int(levels[max(len(levels) - 2, 1)])


def slots_for(indexed: int) -> int:
    return (int(indexed * SLOTS_PER_NODE) // LANES + 1) * LANES


def as_stored(logprobs: Float32s) -> Float32s:
    """Logprobs of 0 or above become HIGHEST_LOGPROB."""
    return np.where(logprobs < 0, logprobs, np.float32(HIGHEST_LOGPROB))


def trie_of(words: Sequence[Sequence[Int32s]], successors: Sequence[Sequence[Int32s]]) -> Trie:
    """From each order's last words and, below the top order, numbers of successors, both in pieces.

    Its logprobs and back-offs are 0, for the caller to fill in.
    """
    levels = offsets_of([sum(map(len, pieces)) for pieces in words])
    if levels[-1] > MAX_NGRAMS:
        raise InputError(f"A model holds up to {MAX_NGRAMS:,} n-grams, not {levels[-1]:,}; lower the order.")
    entries = np.empty((levels[-1] + NARROW, 2), np.int32)
    contexts = np.zeros((_context_count(levels) + 1, 2), np.int32)
    entries.view(np.float32).fill(HIGHEST_LOGPROB)
    np.concatenate([piece for pieces in words for piece in pieces], out=entries[:-NARROW, 0])
    contexts[:, 0], context, indexed = levels[1], 0, 0
    for widths in (piece for pieces in successors for piece in pieces):
        contexts[context + 1 : context + len(widths) + 1, 0] = np.cumsum(widths, dtype=np.int32) + contexts[context, 0]
        context += len(widths)
        indexed += int(widths[widths > NARROW].sum())
    trie = Trie(levels, entries, contexts, np.full(slots_for(indexed), ABSENT, np.int32))
    _index(trie.nodes)
    return trie


@lean_inlined
def home_slot(size: int, context: int, word: int) -> int:
    """The start of the bucket where the search for an n-gram begins. Stored tables depend on it."""
    mixed = (np.uint64(context) << np.uint64(32) | np.uint64(word)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
    return np.int64((mixed >> np.uint64(32)) * np.uint64(size) >> np.uint64(32)) & -LANES  # type: ignore[return-value]


@lean_inlined
def next_slot(size: int, slot: int) -> int:
    return slot + 1 if slot + 1 < size else 0


@lean_kernel
def _index(nodes: Nodes) -> None:
    words, _, firsts, _, slots = nodes
    for context in range(len(firsts) - 1):
        first, last = firsts[context], firsts[context + 1]
        for batch in range(first, last if last - first > NARROW else first, 64):
            for node in range(batch, min(batch + 64, last)):
                prefetch(slots, home_slot(len(slots), context, words[node]))
            for node in range(batch, min(batch + 64, last)):
                slot = home_slot(len(slots), context, words[node])
                while slots[slot + LANES - 1] != ABSENT:
                    slot = next_slot(len(slots), slot + LANES - 1)
                slots[slot + first_lane(slots, slot, ABSENT, 1)] = node


@lean_inlined
def lower_bound(words: Int32s, first: int, last: int, word: int) -> int:
    """The first of these sibling nodes whose word is not below this one, or `last`."""
    while first < last:
        middle = (first + last) >> 1
        if words[middle] < word:
            first = middle + 1
        else:
            last = middle
    return first


@lean_inlined
def successor(nodes: Nodes, context: int, word: int) -> int:
    """The node that extends a context by a word, or ABSENT. The context is a node below the top order."""
    words, _, firsts, _, slots = nodes
    first, last = firsts[context], firsts[context + 1]
    if last - first <= NARROW:
        node = np.int64(first)
        while node < last and words[node] != word:
            node += 1
        return node if node < last else ABSENT  # type: ignore[return-value]
    slot = home_slot(len(slots), context, word)
    while slots[slot] != ABSENT and not (first <= slots[slot] < last and words[slots[slot]] == word):
        slot = next_slot(len(slots), slot)
    return int(slots[slot])
