"""Features as hashes. A template names attributes of the items near a position; their values make a feature."""

from typing import Annotated, NamedTuple

import numpy as np

from wordprior.core.arrays import (
    Bools,
    Float32Matrix,
    Float32s,
    Float64Matrix,
    Int32Matrix,
    Int32s,
    Int64s,
    require,
    require_ids,
    require_offsets,
)
from wordprior.core.bundle import stored
from wordprior.core.kernels import inlined, lean_inlined, lean_kernel, prefetch
from wordprior.core.sequence.lanes import LANES, load, spread, store
from wordprior.core.sequence.trellis import unsigned

Int64Matrix = Annotated[Int64s, 2]
Template = tuple[tuple[int, int], ...]
"""Up to three pairs of an attribute and an offset."""

REACH = 3
_BLOCK = 128
_VACANT = -1
_ID_BITS = 0xFFFFFFFF


class Sheet(NamedTuple):
    """What is known of the items of some sequences. Items that are alike may share a column."""

    attributes: Int64Matrix
    """By attribute and column. The last column stands for whatever is beyond a sequence's ends."""
    columns: Int32s
    """The items' columns, with REACH of that last one around every sequence."""
    places: Int64s
    """Where each item is among `columns`."""


def sheet_of(attributes: Int64Matrix, columns: Int32s, sequences: Int64s) -> Sheet:
    owners = np.repeat(np.arange(1, len(sequences)), sequences[1:] - sequences[:-1])
    places = np.arange(len(columns)) + REACH * owners
    padded = np.full(len(columns) + REACH * len(sequences), attributes.shape[1] - 1, np.int32)
    padded[places] = columns
    return Sheet(attributes, padded, places)


def packed(templates: list[Template]) -> Int64Matrix:
    """A row for each template: three attributes and offsets, of which a shorter one repeats its own."""
    return np.array([(template * 3)[:3] for template in templates], np.int64).reshape(-1, 6)


@inlined
def mix(state: int, value: int) -> int:
    """Stored models depend on it."""
    state = (state ^ value) * 0x2545F4914F6CDD1D
    return state ^ ((state >> 29) & 0x7FFFFFFFF)


@lean_kernel
def fill_keys(sheet: Sheet, templates: Int64Matrix, template: int, first: int, keys: Int64s) -> None:
    """The feature that this template gives each item from `first` on."""
    attributes, columns, places = sheet
    one, two, three = (
        unsigned(templates[template, 0]),
        unsigned(templates[template, 2]),
        unsigned(templates[template, 4]),
    )
    near, middle, far = templates[template, 1], templates[template, 3], templates[template, 5]
    salt, single = mix(template + 1, 0), one == two and near == middle
    for item in range(len(keys)):
        place = places[unsigned(first + item)]
        key = mix(salt, attributes[one, unsigned(columns[unsigned(place + near)])])
        if not single:
            key = mix(key, attributes[two, unsigned(columns[unsigned(place + middle)])])
            key = mix(key, attributes[three, unsigned(columns[unsigned(place + far)])])
        keys[item] = key


@stored("feature-rows")
class Rows(NamedTuple):
    """Common features have a weight for every label. The others follow, with weights for a few labels each."""

    dense: Float32Matrix
    offsets: Int64s
    labels: Int32s
    values: Float32s


class _Block(NamedTuple):
    keys: Int64s
    features: Int32Matrix
    sizes: Int64s


@stored("feature-weights")
class Weights(NamedTuple):
    templates: Int64Matrix
    slots: Int64s
    """An open-addressing table, at most half full: the high half of a feature's key, then the number of its row."""
    rows: Rows

    def scores(self, sheet: Sheet) -> Float32Matrix:
        """The sum of the weights of each item's features, by label."""
        columns, own = sheet.attributes.shape[1], ~self.templates[:, 1::2].any(axis=1)
        if len(sheet.places) < max(2 * columns, _BLOCK):
            return self._added(sheet, np.arange(len(self.templates)), self._zeros(len(sheet.places)))
        # What depends on an item alone is summed once for all that share its column.
        alone = Sheet(sheet.attributes, np.arange(columns, dtype=np.int32), np.arange(columns))
        shared = self._added(alone, np.flatnonzero(own), self._zeros(columns))
        return self._added(sheet, np.flatnonzero(~own), shared.take(sheet.columns[sheet.places], axis=0))

    def _zeros(self, items: int) -> Float32Matrix:
        return np.zeros((items, self.rows.dense.shape[1]), np.float32)

    def _added(self, sheet: Sheet, chosen: Int64s, scores: Float32Matrix) -> Float32Matrix:
        block = _Block(
            np.empty(_BLOCK, np.int64), np.empty((_BLOCK, len(chosen)), np.int32), np.empty(_BLOCK, np.int64)
        )
        _add_weights(sheet, self.templates, chosen, self.slots, self.rows, block, scores)
        return scores

    def require_fit(self, attributes: int, labels: int) -> None:
        """Refuses weights that are not for sheets and labels like these."""
        require(self.rows.dense.shape[1] == labels, "the weights are for other labels")
        require_ids(self.templates[:, 0::2], attributes, "attributes")

    def check(self) -> None:
        dense, offsets, labels, values = self.rows
        require(self.templates.shape[1] == 6 and len(self.templates) <= 256, "the templates' shape")
        require_ids(self.templates[:, 1::2], REACH + 1, "the templates' offsets", least=-REACH)
        used = self.slots[self.slots != _VACANT]
        require(len(self.slots).bit_count() == 1 and 2 * len(used) <= len(self.slots), "the feature table is full")
        require_offsets(offsets, len(offsets) - 1, len(labels), "feature weights")
        require_ids(used & _ID_BITS, len(dense) + len(offsets) - 1, "features")
        require_ids(labels, dense.shape[1], "labels")
        require(len(values) == len(labels), "a feature lacks weights")
        require((np.abs(dense) < 1e3).all() and (np.abs(values) < 1e3).all(), "a weight is out of range")


def require_edges(edges: Float64Matrix, allowed: Bools) -> None:
    """A CRF's edges have moderate weights, and −∞ just where they are not allowed."""
    require(edges.shape == allowed.shape, "the transitions' shape")
    require(np.where(allowed, np.abs(edges) < 100, edges == -np.inf).all(), "a transition's weight is out of range")


@lean_kernel
def _fill_slots(keys: Int64s, slots: Int64s) -> None:
    mask = len(slots) - 1
    for row in range(len(keys)):
        slot = keys[row] & mask
        while slots[slot] != _VACANT:
            slot = (slot + 1) & mask
        slots[slot] = (keys[row] & ~_ID_BITS) | row


def slots_for(keys: Int64s) -> Int64s:
    slots = np.full(1 << (2 * len(keys)).bit_length(), _VACANT, np.int64)
    _fill_slots(keys, slots)
    return slots


@lean_inlined
def add_rows(
    rows: Rows, features: Int32Matrix, item: int, size: int, scale: float, scores: Float32Matrix, at: int
) -> None:
    """Adds the scaled weights of `features[item, :size]` to `scores[at]`."""
    dense, offsets, labels, values = rows
    width, sparse = dense.shape[1], False
    for label in range(0, width, LANES):
        sums = spread(np.float32(0))
        for index in range(size):
            row = features[unsigned(item), index]
            sparse |= row >= len(dense)
            sums += load(dense, row * (row < len(dense)) * width + label, (width - label) * (row < len(dense)))
        place = at * width + label
        store(scores, place, width - label, load(scores, place, width - label) + spread(np.float32(scale)) * sums)
    for index in range(size if sparse else 0):
        row = features[unsigned(item), index] - len(dense)
        if row >= 0:
            for entry in range(offsets[row], offsets[row + 1]):
                scores[at, labels[entry]] += scale * values[entry]


@lean_kernel
def _add_weights(
    sheet: Sheet,
    templates: Int64Matrix,
    chosen: Int64s,
    slots: Int64s,
    rows: Rows,
    block: _Block,
    scores: Float32Matrix,
) -> None:
    """A block of items and one template at a time, so that all their slots and rows are on their way at once."""
    mask, features, sizes = len(slots) - 1, block.features, block.sizes
    for first in range(0, len(scores), len(sizes)):
        keys = block.keys[: len(scores) - first]
        for item in range(len(keys)):
            sizes[item] = 0
        for template in chosen:
            fill_keys(sheet, templates, template, first, keys)
            for item in range(len(keys)):
                prefetch(slots, keys[item] & mask)
            for item in range(len(keys)):
                slot = keys[item] & mask
                found = slots[unsigned(slot)]
                while min(found + 1 & _ID_BITS, (found ^ keys[item]) >> 32 & _ID_BITS):  # taken, and by another
                    slot = (slot + 1) & mask
                    found = slots[unsigned(slot)]
                features[item, unsigned(sizes[item])] = found & _ID_BITS
                sizes[item] += found != _VACANT
                prefetch(rows.dense, found & _ID_BITS if found != _VACANT else 0)
        for item in range(len(keys)):
            add_rows(rows, features, item, sizes[item], 1.0, scores, first + item)
