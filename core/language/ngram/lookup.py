"""Finds n-grams in the trie.

A look-up waits mostly for memory, so text is taken a block and an order at a time, and each step prefetches for the
whole block before the next one reads. `logprob_after` is the plain way, for kernels that ask one word at a time.
"""

from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Float64s, Int32Matrix, Int32s
from wordprior.core.kernels import inlined, kernel, prefetch
from wordprior.core.language.ngram.trie import NARROW, Nodes, Trie, home_slot, next_slot, successor
from wordprior.core.language.stream import BEGIN, END
from wordprior.core.parallel import in_parallel
from wordprior.core.text.vocabulary import ABSENT

BLOCK = 512
CHUNK = 1 << 18


@inlined
def usable_length(order: int, history: Int32s, end: int) -> int:
    """How many words of `history[:end]` are context: up to order − 1, back to its sentence's implied BEGIN."""
    length = min(1, order - 1)
    while length < order - 1 and length <= end and history[end - length] != END:
        length += 1
    return length


@inlined
def context_node(nodes: Nodes, history: Int32s, end: int, length: int) -> int:
    """The node of the last words of `history[:end]`, from 1 to their usable length, or ABSENT."""
    position = end - length
    node = BEGIN if position < 0 or history[position] == END else history[position]
    while node != ABSENT and position + 1 < end:
        position += 1
        node = successor(nodes, node, history[position])
    return node


@inlined
def logprob_after(nodes: Nodes, order: int, history: Int32s, end: int, word: int) -> float:
    """ln P(word | history[:end]). As in a stream, a sentence starts at position 0 and after each END."""
    backed_off = 0.0
    for length in range(usable_length(order, history, end), 0, -1):
        context = context_node(nodes, history, end, length)
        if context != ABSENT:
            node = successor(nodes, context, word)
            if node != ABSENT:
                return float(backed_off + nodes.logprobs[node])
            backed_off += nodes.backoffs[context]
    return float(backed_off + nodes.logprobs[word])


@kernel
def logprobs_after(nodes: Nodes, order: int, history: Int32s, words: Int32s, logprobs: Float64s) -> None:
    for index, word in enumerate(words):
        logprobs[index] = -np.inf if word == BEGIN else logprob_after(nodes, order, history, len(history), word)


@kernel
def _find_block(nodes: Nodes, contexts: Int32s, wanted: Int32s, found: Int32s) -> None:
    """`successor` of each context, which may be ABSENT, and wanted word."""
    words, _, firsts, _, slots = nodes
    asked, wide, homes = (
        np.empty(len(wanted), np.int32),
        np.empty(len(wanted), np.int32),
        np.empty(len(wanted), np.int64),
    )
    asks = narrows = wides = 0
    for query in range(len(wanted)):
        prefetch(firsts, max(contexts[query], 0))
        found[query], asked[asks] = ABSENT, query
        asks += contexts[query] != ABSENT
    narrow = asked
    for index in range(asks):
        query = narrow[narrows] = wide[wides] = asked[index]
        width = firsts[contexts[query] + 1] - firsts[contexts[query]]
        narrows += 0 < width <= NARROW
        wides += width > NARROW
    for index in range(wides):
        homes[index] = home_slot(len(slots), contexts[wide[index]], wanted[wide[index]])
        prefetch(slots, homes[index])
    for index in range(narrows):
        prefetch(words, firsts[contexts[narrow[index]]])
        prefetch(words, firsts[contexts[narrow[index]] + 1] - 1)
    for index in range(wides):
        query, slot = wide[index], homes[index]
        first, last = firsts[contexts[query]], firsts[contexts[query] + 1]
        while (slots[slot] != ABSENT) & ((slots[slot] < first) | (slots[slot] >= last)):
            slot = next_slot(len(slots), slot)
        found[query] = slots[slot]
        prefetch(words, slots[slot])
    for index in range(narrows):
        query = narrow[index]
        node, last, word = np.int64(firsts[contexts[query]]), firsts[contexts[query] + 1] - 1, wanted[query]
        for step in (NARROW // 2, NARROW // 4, NARROW // 8):
            node += step * (words[min(node + step, last)] <= word)
        node = min(node, last)
        found[query] = node if words[node] == word else ABSENT
    for index in range(wides):
        query = wide[index]
        if (found[query] != ABSENT) & (words[found[query]] != wanted[query]):  # a sibling came first in the table
            found[query] = successor(nodes, contexts[query], wanted[query])


@kernel
def _find_blocks(nodes: Nodes, contexts: Int32s, wanted: Int32s, found: Int32s) -> None:
    for start in range(0, len(wanted), BLOCK):
        end = start + BLOCK
        _find_block(nodes, contexts[start:end], wanted[start:end], found[start:end])


def find_all(trie: Trie, contexts: Int32s, words: Int32s) -> Int32s:
    """The node that extends each context by a word. Where there is none, or the context is ABSENT, it is ABSENT."""
    found = np.empty(len(words), np.int32)
    _find_blocks(trie.nodes, contexts, np.ascontiguousarray(words), found)
    return found


def suffixes_of(trie: Trie) -> Int32s:
    """The node of each n-gram less its first word. A unigram's is ABSENT."""
    words, _, firsts, _, _ = trie.nodes
    suffixes = np.empty(trie.size, np.int32)

    def link(contexts: tuple[int, int]) -> None:
        first, last = contexts
        successors = slice(firsts[first], firsts[last])
        shorter = np.repeat(suffixes[first:last], np.diff(firsts[first : last + 1]))
        suffixes[successors] = find_all(trie, shorter, words[successors])

    suffixes[trie.level(1)] = ABSENT
    if trie.order > 1:
        suffixes[trie.level(2)] = words[trie.level(2)]
    for order in range(2, trie.order):
        in_parallel(link, chunks(trie.level(order)))
    return suffixes


def chunks(nodes: slice) -> list[tuple[int, int]]:
    return [(first, min(first + CHUNK, nodes.stop)) for first in range(nodes.start, nodes.stop, CHUNK)]


class Paths(NamedTuple):
    """Row n holds, for each token, the node of its n words of context, and of those with the token, or ABSENT."""

    contexts: Int32Matrix
    ngrams: Int32Matrix


@kernel
def _match(nodes: Nodes, ids: Int32s, contexts: Int32Matrix, ngrams: Int32Matrix) -> None:
    """Fills the first columns of a `Paths`, taking the ids to begin a sentence."""
    asked = np.empty(len(ids), np.int32)
    for token in range(len(ids)):
        contexts[0, token], ngrams[0, token] = ABSENT, ids[token]
    for length in range(1, len(ngrams)):
        context = opening = BEGIN if length == 1 else ABSENT
        shorter, these = ngrams[length - 1], contexts[length]
        for token in range(len(ids)):
            these[token] = context
            asked[token] = ABSENT if shorter[token] == ABSENT else context  # an n-gram is no commoner than its suffix
            context = opening if ids[token] == END else shorter[token]
        _find_block(nodes, asked, ids, ngrams[length])


def paths_of(trie: Trie, ids: Int32s) -> Paths:
    contexts, ngrams = np.empty((2, trie.order, len(ids)), np.int32)
    block = np.empty((2, trie.order, 2 * BLOCK + trie.order), np.int32)
    for start in range(0, len(ids), 2 * BLOCK):
        lead, end = min(start, trie.order - 1), min(start + 2 * BLOCK, len(ids))
        _match(trie.nodes, ids[start - lead : end], block[0], block[1])
        contexts[:, start:end], ngrams[:, start:end] = block[:, :, lead : lead + end - start]
    return Paths(contexts, ngrams)


@kernel
def score(nodes: Nodes, order: int, ids: Int32s, logprobs: Float64s) -> None:
    """Each token's logprob: that of its longest n-gram, plus the back-offs of the contexts longer than that one's."""
    _, stored, _, backoffs, _ = nodes
    width = min(len(ids), BLOCK) + order
    contexts, ngrams = np.empty((order, width), np.int32), np.empty((order, width), np.int32)
    for start in range(0, len(ids), BLOCK):
        lead, end = min(start, order - 1), min(start + BLOCK, len(ids))
        _match(nodes, ids[start - lead : end], contexts, ngrams)
        for token in range(start, end):
            column, longest, backed_off = token - start + lead, 0, 0.0
            for length in range(order):
                node, context = ngrams[length, column], contexts[length, column]
                longest = max(longest, node)
                backed_off += backoffs[max(context, 0)] * ((node == ABSENT) & (context != ABSENT))
            logprobs[token] = stored[longest] + backed_off
