"""The next word: its whole distribution, and its exact top k without scanning the vocabulary."""

from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Float32s, Float64s, Int32s, Int64s
from wordprior.core.bundle import stored
from wordprior.core.kernels import kernel, lean_inlined, lean_kernel
from wordprior.core.language.ngram.lookup import context_node, usable_length
from wordprior.core.language.ngram.trie import MAX_ORDER, Nodes, Trie, lower_bound, successor
from wordprior.core.language.stream import BEGIN
from wordprior.core.text.vocabulary import ABSENT
from wordprior.core.top import new_heap, offer, sort_heap

RUN_BITS = 5


@stored("ngram-peaks")
class Peaks(NamedTuple):
    """The highest logprob in each run of 32 nodes, and in each run of 32 such runs."""

    near: Float32s
    far: Float32s


def peaks_of(trie: Trie) -> Peaks:
    near = np.empty(runs_in(trie.size), np.float32)
    _maxima(trie.nodes.logprobs, near)
    return Peaks(near, np.maximum.reduceat(near, np.arange(0, len(near), 1 << RUN_BITS)))


def runs_in(values: int) -> int:
    return -(-values >> RUN_BITS)


@lean_kernel
def _maxima(values: Float32s, highest: Float32s) -> None:
    for run in range(len(highest)):
        best = values[run << RUN_BITS]
        for index in range(run << RUN_BITS, min(run + 1 << RUN_BITS, len(values))):
            best = max(best, values[index])
        highest[run] = best


@kernel
def contexts_after(nodes: Nodes, order: int, history: Int32s) -> Int64s:
    """The nodes of the history's last word, last two words and so on, as far as the model has them."""
    contexts, length = np.empty(MAX_ORDER, np.int64), 0
    while length < usable_length(order, history, len(history)):
        contexts[length] = context_node(nodes, history, len(history), length + 1)
        if contexts[length] == ABSENT:
            break
        length += 1
    return contexts[:length]


@kernel
def fill_distribution(nodes: Nodes, order: int, history: Int32s, logprobs: Float64s) -> None:
    """Each word's logprob after the history."""
    words, stored, firsts, backoffs, _ = nodes
    contexts, backed_off = contexts_after(nodes, order, history), 0.0
    for context in contexts:
        backed_off += backoffs[context]
    for word in range(len(logprobs)):
        logprobs[word] = stored[word] + backed_off
    for length, context in enumerate(contexts):
        backed_off = 0.0
        for longer in contexts[length + 1 :]:
            backed_off += backoffs[longer]
        for node in range(firsts[context], firsts[context + 1]):
            logprobs[words[node]] = stored[node] + backed_off
    logprobs[BEGIN] = -np.inf


@lean_inlined
def _next_run(node: int, bits: int) -> int:
    return (node >> bits) + 1 << bits


@kernel
def best_words(
    nodes: Nodes, peaks: Peaks, order: int, history: Int32s, k: int, low: int, high: int
) -> tuple[Int64s, Float64s]:
    """The k likeliest words from `low` up to `high`, best first, and their logprobs.

    Goes from the longest context to the empty one. Each offers the words that the one before it does not list, and
    skips the runs of successors whose peak cannot enter the heap.
    """
    words, logprobs, firsts, backoffs, _ = nodes
    near, far = peaks
    scores, best = new_heap(max(1, min(k, high - low)))
    contexts, backed_off = contexts_after(nodes, order, history), 0.0
    for length in range(len(contexts), -1, -1):
        node, last = low, high
        if length:
            first, end = np.int64(firsts[contexts[length - 1]]), np.int64(firsts[contexts[length - 1] + 1])
            node, last = lower_bound(words, first, end, low), lower_bound(words, first, end, high)  # type: ignore[arg-type]
        while node < last:
            if far[node >> 2 * RUN_BITS] + backed_off < scores[0]:
                node = _next_run(node, 2 * RUN_BITS)
            elif near[node >> RUN_BITS] + backed_off < scores[0]:
                node = _next_run(node, RUN_BITS)
            else:
                word, logprob = words[node], logprobs[node] + backed_off
                competes = logprob >= scores[0] and word != BEGIN
                if competes and (length == len(contexts) or successor(nodes, contexts[length], word) == ABSENT):
                    offer(scores, best, logprob, word)
                node += 1
        if length:
            backed_off += backoffs[contexts[length - 1]]
    filled = min(k, sort_heap(scores, best))
    return best[:filled], scores[:filled]
