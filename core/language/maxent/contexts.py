"""The n-gram features: a weight for each context of words or classes and each choice that was seen after it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordprior.core.arrays import Bools, Int32s, Int64s, require, require_ids
from wordprior.core.bundle import stored
from wordprior.core.kernels import lean_inlined, lean_kernel
from wordprior.core.language.maxent.casts import wide
from wordprior.core.language.maxent.history import History, word_before
from wordprior.core.language.maxent.tree import DEPTH, MOST_CHILDREN, Tree

# What each template reads, from the last word back: w a word, c a word's class, and - nothing.
TEMPLATES = {
    "bigram": "w",
    "class bigram": "c",
    "class trigram": "cc",
    "trigram": "ww",
    "word and class": "wc",
    "class and word": "cw",
    "second-last word": "-w",
    "third-last word": "--w",
    "class 4-gram": "ccc",
    "4-gram": "www",
    "skip trigram": "w-w",
    "earlier pair": "-ww",
}
TEMPLATE_COUNT = len(TEMPLATES)
_REACH = max(map(len, TEMPLATES.values()))
_READS = np.array([["-wc".index(read) for read in reads.ljust(_REACH, "-")] for reads in TEMPLATES.values()])
_CHILD_BITS = (MOST_CHILDREN - 1).bit_length()
_LENGTH_BITS = _CHILD_BITS + 1
_VACANT = -1


@stored("context-table")
class Contexts(NamedTuple):
    """Rows of features, found by a hash of a template, its context and a parent node."""

    slots: Int64s
    """Open addressing over pairs of a row's key and its extent: its first feature, shifted left, plus its length."""
    choices: NDArray[np.uint16]
    """Which of the parent's children each feature is for."""

    def check(self) -> None:
        keys, extents = self.slots[::2], self.slots[1::2]
        require(len(self.slots) > 1 and len(self.slots).bit_count() == 1, "the context table's size")
        require((keys == _VACANT).any() and extents.min() >= 0, "the context table is full")
        require_ids((extents >> _LENGTH_BITS) + extents % (1 << _LENGTH_BITS), len(self.choices) + 1, "feature rows")
        require_ids(self.choices, MOST_CHILDREN, "features' choices")


@lean_inlined
def _mixed(key: int, value: int) -> int:
    """Stored tables depend on this hash."""
    product = np.uint64(key ^ value) * np.uint64(0x9E3779B97F4A7C15)
    return wide(product ^ (product >> np.uint64(29)))


@lean_inlined
def context_key(tree: Tree, history: History, position: int, template: int) -> int:
    key = _mixed(wide(0x5851F42D4C957F2D), template)
    for lag in range(_REACH):
        read = _READS[template, lag]
        if read:
            word = word_before(history, position, lag + 1)
            key = _mixed(key, word if read == 1 else tree.paths[word, 0])
    return key


@lean_inlined
def row_key(context: int, parent: int) -> int:
    """Short enough that a choice fits beside it in one positive number."""
    return _mixed(context, parent) & ((1 << (63 - _CHILD_BITS)) - 1)


@lean_inlined
def home_slot(slots: Int64s, key: int) -> int:
    return (2 * key) & (len(slots) - 1)


@lean_inlined
def _slot_of(slots: Int64s, key: int) -> int:
    slot = home_slot(slots, key)
    while slots[slot] != key and slots[slot] != _VACANT:
        slot = (slot + 2) & (len(slots) - 1)
    return slot


@lean_inlined
def find_row(slots: Int64s, key: int) -> tuple[int, int]:
    """The row's first feature and the one after its last. An unknown row is empty."""
    extent = slots[_slot_of(slots, key) + 1]
    first = extent >> _LENGTH_BITS
    return first, first + (extent & ((1 << _LENGTH_BITS) - 1))


@lean_kernel
def _list_events(tree: Tree, history: History, template: int, events: Int64s) -> None:
    """Each position's row and choice at each depth as one number, or −1 where there is nothing to choose."""
    for position in range(len(history.words)):
        context, parent = context_key(tree, history, position, template), wide(0)
        for depth in range(DEPTH):
            node, first = tree.paths[history.words[position], depth], tree.children[parent]
            chosen = tree.children[parent + 1] - first > 1
            events[position, depth] = (row_key(context, parent) << _CHILD_BITS) + node - first if chosen else -1
            parent = wide(node)


@lean_kernel
def _fill(slots: Int64s, keys: Int64s, offsets: Int64s) -> None:
    for row in range(len(keys)):
        slot = _slot_of(slots, keys[row])
        slots[slot], slots[slot + 1] = keys[row], (offsets[row] << _LENGTH_BITS) + offsets[row + 1] - offsets[row]


def contexts_of(tree: Tree, history: History, min_documents: int = 1, sources: Int32s | None = None) -> Contexts:
    """The features that recur; given the document of each token, those that `min_documents` of them hold."""
    events = np.empty((len(history.words), DEPTH), np.int64)
    kept = []
    for template, reads in enumerate(TEMPLATES.values()):
        _list_events(tree, history, template, events)
        least = len(reads)  # the longer a context, the more often it must recur to earn a weight
        kept.append(frequent_events(events, least if sources is None else min_documents, sources))
    features = np.concatenate(kept)
    del kept, events
    keys = features >> _CHILD_BITS
    starts = np.flatnonzero(_changes(keys))
    slots = np.tile(np.array([_VACANT, 0]), 1 << (len(starts) * 3 // 2).bit_length())
    _fill(slots, keys[starts], np.append(starts, len(keys)))
    return Contexts(slots, (features % MOST_CHILDREN).astype(np.uint16))


def frequent_events(events: Int64s, least: int, sources: Int32s | None) -> Int64s:
    """The numbers that occur `least` times, or in that many sources. `events` has a row for each token."""
    real = events >= 0
    found = events[real]
    if sources is None:
        found.sort()
    else:
        order = np.argsort(found, kind="stable")
        found, documents = found[order], np.repeat(sources, real.sum(axis=1))[order]
        found = found[_changes(found) | _changes(documents)]
    starts = np.flatnonzero(_changes(found))
    frequent: Int64s = found[starts[np.diff(starts, append=len(found)) >= least]]
    return frequent


def _changes(values: Int64s | Int32s) -> Bools:
    """Where a run of equal values begins."""
    changes = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=changes[1:])
    return changes
