"""Chooses the n-grams to leave out, and builds the trie without them.

An n-gram goes whenever its context or its suffix does. Its customers all move on to the shorter context.
"""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from wordprior.core.arrays import Bools, Float32s, Int32s
from wordprior.core.errors import InputError
from wordprior.core.language.ngram.counting import Counts
from wordprior.core.language.ngram.ranking import runs_in
from wordprior.core.language.ngram.seating import Seating
from wordprior.core.language.ngram.trie import NARROW, Trie, slots_for, trie_of
from wordprior.core.language.stream import BEGIN, UNKNOWN


def too_rare(counts: Counts, suffixes: Int32s, min_counts: Sequence[int], min_documents: int) -> Bools:
    """The n-grams seen too seldom. `min_counts` starts at the bigrams, and its last entry holds for higher orders."""
    trie, occurrences, documents = counts
    pruned = np.zeros(trie.size, np.bool_)
    if min_documents > 1:
        pruned = documents < min_documents
        pruned[BEGIN] = False
        pruned[UNKNOWN] = True  # it stands for the words that were too rare; were it likely, junk would score well
    for order in range(2, trie.order + 1):
        level, least = trie.level(order), min_counts[min(order - 2, len(min_counts) - 1)]
        pruned[level] |= (occurrences[level] < least) | pruned[suffixes[level]] | pruned[trie.parents(order)]
    return pruned


def least_useful(trie: Trie, suffixes: Int32s, seating: Seating, pruned: Bools, room: int, reserved: int) -> Bools:
    """The n-grams to drop from a folded trie, with those already `pruned`, for it to take `room` − `reserved` bytes."""
    worth = _worth(trie, suffixes, seating, pruned)
    unigrams = trie.level(1)

    def dropped(threshold: float) -> Bools:
        mask = worth <= threshold
        mask[unigrams] = pruned[unigrams]
        return mask

    least = reserved + _size(trie, dropped(np.inf))
    if least > room:
        raise InputError(f"The vocabulary alone takes {least:,} bytes. Raise max_bytes, or raise min_documents.")
    thresholds = np.unique([-np.inf, *worth[unigrams.stop :: trie.size // 4096 + 1], np.inf])
    fits = bisect_left(thresholds, True, key=lambda threshold: reserved + _size(trie, dropped(threshold)) <= room)
    return dropped(thresholds[fits])


def _worth(trie: Trie, suffixes: Int32s, seating: Seating, pruned: Bools) -> Float32s:
    """Roughly the log-likelihood lost by backing off instead, and never less than that of an n-gram built on it.

    One customer is not counted, since held-out text would hardly bring back what was seen only once.
    """
    _, logprobs, _, backoffs, _ = trie.nodes
    worth = np.full(trie.size, -np.inf, np.float32)
    for order in range(trie.order, 1, -1):
        level, parents = trie.level(order), trie.parents(order)
        gain = logprobs[level] - backoffs[parents] - logprobs[suffixes[level]]
        own = np.where(pruned[level], -np.inf, (seating.customers[level] - 0.9) * gain)
        needed = worth[level] = np.maximum(worth[level], own)
        np.maximum.at(worth, parents, needed)
        np.maximum.at(worth, suffixes[level], needed)
    return worth


def _survivors(trie: Trie, pruned: Bools) -> tuple[Bools, Int32s]:
    """Which nodes stay, as every unigram does, and how many successors stay with each context."""
    kept, before = ~pruned, np.zeros(trie.size + 1, np.int32)
    kept[trie.level(1)] = True
    np.cumsum(kept, out=before[1:])
    return kept, np.diff(before[trie.nodes.firsts])


def _size(trie: Trie, pruned: Bools) -> int:
    kept, widths = _survivors(trie, pruned)
    nodes, contexts = int(np.count_nonzero(kept)), int(np.count_nonzero(kept[: len(widths)]))
    slots, peaks = slots_for(int(widths[widths > NARROW].sum())), runs_in(nodes) + runs_in(runs_in(nodes))
    return 8 * (nodes + NARROW + contexts + 1 + len(trie.levels)) + 4 * (slots + peaks)


def without(trie: Trie, pruned: Bools) -> Trie:
    kept, widths = _survivors(trie, pruned)
    levels = [trie.level(order) for order in range(1, trie.order + 1)]
    smaller = trie_of(
        [[trie.nodes.words[level][kept[level]]] for level in levels],
        [[widths[level][kept[level]]] for level in levels[:-1]],
    )
    smaller.nodes.logprobs[:] = trie.nodes.logprobs[kept]
    smaller.nodes.backoffs[:-1] = trie.nodes.backoffs[:-1][kept[: len(widths)]]
    return smaller
