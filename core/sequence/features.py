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
_AHEAD = 2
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


class Active(NamedTuple):
    """The rows that some items' features have, by item: the dense ones, the sparse ones, and how many of each."""

    dense: Int32Matrix
    sparse: Int32Matrix
    sizes: Int32Matrix


def room_for_active(items: int, templates: int) -> Active:
    dense, sparse = np.empty((2, items, templates), np.int32)
    return Active(dense, sparse, np.empty((items, 2), np.int32))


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
        keys, active = np.empty(_BLOCK, np.int64), room_for_active(_BLOCK, len(chosen))
        _add_weights(sheet, self.templates, chosen, self.slots, self.rows, keys, active, scores)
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
def _fetch_rows(rows: Rows, active: Active, item: int) -> None:
    for index in range(active.sizes[item, 0]):
        prefetch(rows.dense, active.dense[item, index])
        prefetch(rows.dense, active.dense[item, index] + 1)  # where the row ends
    for index in range(active.sizes[item, 1]):
        prefetch(rows.offsets, active.sparse[item, index])


@lean_kernel
def add_rows(rows: Rows, active: Active, items: int, scale: float, scores: Float32Matrix, first: int) -> None:
    """Adds the scaled weights of each item's rows to `scores[first + item]`. Rows are fetched a few items ahead."""
    dense, offsets, labels, values = rows
    width = dense.shape[1]
    for item in range(min(_AHEAD, items)):
        _fetch_rows(rows, active, item)
    for item in range(items):
        if item + _AHEAD < items:
            _fetch_rows(rows, active, item + _AHEAD)
        for label in range(0, width, LANES):
            sums, at, count = spread(np.float32(0)), (first + item) * width + label, width - label
            for index in range(active.sizes[item, 0]):
                sums += load(dense, active.dense[item, index] * width + label, count)
            store(scores, at, count, load(scores, at, count) + spread(np.float32(scale)) * sums)
        for index in range(active.sizes[item, 1]):
            entry = offsets[unsigned(active.sparse[item, index])]
            prefetch(labels, entry)
            prefetch(values, entry)
    for item in range(items):
        for index in range(active.sizes[item, 1]):
            row = active.sparse[item, index]
            for entry in range(unsigned(offsets[unsigned(row)]), unsigned(offsets[unsigned(row + 1)])):
                scores[unsigned(first + item), unsigned(labels[entry])] += scale * values[entry]


@lean_kernel
def _add_weights(
    sheet: Sheet,
    templates: Int64Matrix,
    chosen: Int64s,
    slots: Int64s,
    rows: Rows,
    room: Int64s,
    active: Active,
    scores: Float32Matrix,
) -> None:
    """A block of items and one template at a time, so that all their slots are on their way at once."""
    mask, common, sizes = len(slots) - 1, len(rows.dense), active.sizes
    for first in range(0, len(scores), len(room)):
        keys = room[: len(scores) - first]
        for item in range(len(keys)):
            sizes[item, 0] = sizes[item, 1] = 0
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
                row = found & _ID_BITS
                active.dense[item, unsigned(sizes[item, 0])] = row
                active.sparse[item, unsigned(sizes[item, 1])] = row - common
                sizes[item, 0] += row < common
                sizes[item, 1] += (row >= common) & (found != _VACANT)
        add_rows(rows, active, len(keys), 1.0, scores, first)
