"""Finds n-grams in the trie.

A look-up waits mostly for memory, so text is taken a block and an order at a time, and each step prefetches for the
whole block before the next one reads. `logprob_after` is the plain way, for kernels that ask one word at a time.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordprior.core.arrays import Float64s, Int32Matrix, Int32s
from wordprior.core.kernels import lean_inlined, lean_kernel, prefetch
from wordprior.core.language.ngram.lanes import LANES, first_lane
from wordprior.core.language.ngram.trie import MAX_ORDER, NARROW, Nodes, Trie, home_slot, successor
from wordprior.core.language.stream import BEGIN, END
from wordprior.core.parallel import in_parallel
from wordprior.core.text.vocabulary import ABSENT

BLOCK = 512
CHUNK = 1 << 18

Unsigned = NDArray[np.uint32]


@lean_inlined
def usable_length(order: int, history: Int32s, end: int) -> int:
    """How many words of `history[:end]` are context: up to order − 1, back to its sentence's implied BEGIN."""
    length = min(1, order - 1)
    while length < order - 1 and length <= end and history[end - length] != END:
        length += 1
    return length


@lean_inlined
def context_node(nodes: Nodes, history: Int32s, end: int, length: int) -> int:
    """The node of the last words of `history[:end]`, from 1 to their usable length, or ABSENT."""
    position = end - length
    node = BEGIN if position < 0 or history[position] == END else history[position]
    while node != ABSENT and position + 1 < end:
        position += 1
        node = successor(nodes, node, history[position])
    return node


@lean_inlined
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


@lean_kernel
def logprobs_after(nodes: Nodes, order: int, history: Int32s, words: Int32s, logprobs: Float64s) -> None:
    for index, word in enumerate(words):
        logprobs[index] = -np.inf if word == BEGIN else logprob_after(nodes, order, history, len(history), word)


@lean_kernel
def _find_block(nodes: Nodes, contexts: Int32s, wanted: Int32s, found: Int32s, scratch: Unsigned) -> None:
    """`successor` of each context and wanted word. Unsigned indices spare numba its test for negative ones."""
    words, _, firsts, _, slots = nodes
    narrow, wide, starts, widths, homes = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    # Sort the queries into two lists, by writing to both and lengthening one, and fetch what each will search.
    narrows = wides = np.uint64(0)
    for query in range(len(wanted)):
        context = np.uint32(contexts[query])
        starts[query], widths[query] = firsts[context], firsts[context + np.uint32(1)] - firsts[context]
        narrow[narrows] = wide[wides] = query
        narrows += np.uint64(widths[query] <= NARROW)
        wides += np.uint64(widths[query] > NARROW)
    for query in wide[:wides]:
        homes[query] = home_slot(len(slots), contexts[query], wanted[query])
        prefetch(slots, homes[query])
    for query in narrow[:narrows]:
        prefetch(words, starts[query])
        prefetch(words, starts[query] + NARROW - 1)
    # In its bucket, any successor of the context is probably the one wanted. `| -1` makes an answer ABSENT.
    for query in wide[:wides]:
        lane = first_lane(slots, homes[query], starts[query], widths[query])
        found[query] = slots[np.uint64(homes[query] + lane % LANES)] | -(lane // LANES)
        prefetch(words, found[query])
    for query in narrow[:narrows]:
        place = first_lane(words, starts[query], wanted[query], 1) // 2  # logprobs lie between, but are negative
        found[query] = starts[query] + place | -np.int64(place >= widths[query])
    # Rarely, a sibling came first in the bucket, or the bucket overflowed.
    for query in wide[:wides]:
        is_missing, is_full = found[query] == ABSENT, slots[np.uint64(homes[query] + LANES - 1)] != ABSENT
        is_sibling = words[np.uint64(found[query] + is_missing)] != wanted[query]
        if (is_missing & is_full) | (~is_missing & is_sibling):
            found[query] = successor(nodes, contexts[query], wanted[query])


@lean_kernel
def _find_blocks(nodes: Nodes, contexts: Int32s, wanted: Int32s, found: Int32s, scratch: Unsigned) -> None:
    for start in range(0, len(wanted), BLOCK):
        end = start + BLOCK
        for context in contexts[start:end]:
            prefetch(nodes.firsts, context)
        _find_block(nodes, contexts[start:end], wanted[start:end], found[start:end], scratch)


def _scratch(queries: int) -> Unsigned:
    return np.empty((5, min(queries, BLOCK) + MAX_ORDER), np.uint32)


def find_all(trie: Trie, contexts: Int32s, words: Int32s) -> Int32s:
    """The node that extends each context by a word, or ABSENT."""
    found = np.empty(len(words), np.int32)
    _find_blocks(trie.nodes, contexts, np.ascontiguousarray(words), found, _scratch(len(words)))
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


def paths_of(trie: Trie, ids: Int32s) -> Paths:
    contexts, ngrams = np.full((2, trie.order, len(ids)), ABSENT, np.int32)
    ngrams[0] = ids
    for length in range(1, trie.order):
        contexts[length, 1:] = ngrams[length - 1, :-1]
        contexts[length, :1] = contexts[length, 1:][ids[:-1] == END] = BEGIN if length == 1 else ABSENT
        asked = np.flatnonzero((contexts[length] != ABSENT) & (ngrams[length - 1] != ABSENT))
        ngrams[length, asked] = find_all(trie, contexts[length, asked], ids[asked])
    return Paths(contexts, ngrams)


def logprobs_of(trie: Trie, ids: Int32s) -> Float64s:
    """Each token's logprob: that of its longest n-gram, plus the back-offs of the contexts longer than that one's."""
    scratch, logprobs = _scratch(len(ids)), np.empty(len(ids))
    lists, sums = np.empty((4, scratch.shape[1]), np.int32), np.empty(scratch.shape[1])
    _score(trie.nodes, trie.order, ids, logprobs, scratch, lists, sums)
    return logprobs


@lean_kernel
def _score(
    nodes: Nodes, order: int, ids: Int32s, logprobs: Float64s, scratch: Unsigned, lists: Int32Matrix, sums: Float64s
) -> None:
    """Each order looks only for the n-grams whose context and suffix it found at the one before.

    A token is charged its context's back-off in advance; if its n-gram is then found, that logprob replaces the sum.
    """
    _, stored, firsts, backoffs, _ = nodes
    tokens, contexts, wanted, found = lists[0], lists[1], lists[2], lists[3]
    for start in range(0, len(ids), BLOCK):
        lead = min(start, order - 1)  # these tokens are only context
        block, context = ids[start - lead : start + BLOCK], BEGIN
        for token, word in enumerate(block):
            prefetch(stored, word)
            prefetch(firsts, word)
            tokens[token], contexts[token], wanted[token] = token, context, word
            context = BEGIN if word == END else word
        asked = len(block)
        for token in range(asked):
            sums[token] = np.float64(stored[np.uint32(block[token])]) + backoffs[np.uint32(contexts[token])]
        for length in range(2, order + 1):
            _find_block(nodes, contexts[:asked], wanted[:asked], found, scratch)
            hits = 0  # the tokens whose n-gram was found move to the front
            for query in range(asked):
                node = found[query]
                tokens[np.uint32(hits)], found[np.uint32(hits)] = tokens[query], node
                hits += node != ABSENT
            for hit in range(hits):
                prefetch(firsts, found[hit] if length < order else 0)
                sums[np.uint32(tokens[hit])] = stored[np.uint32(found[hit])]
            # Each is the context of the next token, which is asked for if it too was a hit.
            asked, tokens[hits] = 0, ABSENT
            for hit in range(hits if length < order else 0):
                following, node, slot = np.uint32(tokens[hit] + 1), found[hit], np.uint32(asked)
                sums[following] += backoffs[np.uint32(node)]
                asked += tokens[hit + 1] == following
                tokens[slot], contexts[slot], wanted[slot] = following, node, block[min(int(following), len(block) - 1)]
        for token in range(lead, len(block)):
            logprobs[start - lead + token] = sums[token]
