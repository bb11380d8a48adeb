"""Features as hashes. A template names attributes of the items near a position; their values make a feature."""

from typing import Annotated, NamedTuple

import numpy as np

from wordprior.core.arrays import (
    Bools,
    Float32Matrix,
    Float32s,
    Float64Matrix,
    Int32s,
    Int64s,
    require,
    require_ids,
    require_offsets,
)
from wordprior.core.bundle import stored
from wordprior.core.kernels import inlined, lean_kernel, prefetch
from wordprior.core.sequence.trellis import unsigned

Int64Matrix = Annotated[Int64s, 2]
Template = tuple[tuple[int, int], ...]
"""Up to three pairs of an attribute and an offset."""

REACH = 3
_BLOCK = 256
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


@stored("feature-weights")
class Weights(NamedTuple):
    templates: Int64Matrix
    slots: Int64s
    """An open-addressing table, at most half full: the high half of a feature's key, then the number of its row."""
    rows: Rows

    def scores(self, sheet: Sheet) -> Float32Matrix:
        """The sum of the weights of each item's features, by label."""
        scores = np.zeros((len(sheet.places), self.rows.dense.shape[1]), np.float32)
        _add_weights(sheet, self.templates, self.slots, self.rows, np.empty(_BLOCK, np.int64), scores)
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


@lean_kernel
def _add_weights(
    sheet: Sheet, templates: Int64Matrix, slots: Int64s, rows: Rows, block: Int64s, scores: Float32Matrix
) -> None:
    """A block of items and one template at a time, so that all their slots and rows are on their way at once."""
    dense, offsets, labels, values = rows
    mask = len(slots) - 1
    for first in range(0, len(scores), len(block)):
        keys = block[: len(scores) - first]
        for template in range(len(templates)):
            fill_keys(sheet, templates, template, first, keys)
            for item in range(len(keys)):
                prefetch(slots, keys[item] & mask)
            for item in range(len(keys)):
                slot = keys[item] & mask
                found = slots[unsigned(slot)]
                while found != _VACANT and (found ^ keys[item]) & ~_ID_BITS:
                    slot = (slot + 1) & mask
                    found = slots[unsigned(slot)]
                keys[item] = _VACANT if found == _VACANT else found & _ID_BITS
                prefetch(dense, keys[item])
            for item in range(len(keys)):
                row, target = keys[item], unsigned(first + item)
                if row >= len(dense):
                    for entry in range(offsets[row - len(dense)], offsets[row - len(dense) + 1]):
                        scores[target, labels[entry]] += values[entry]
                elif row != _VACANT:
                    for label in range(dense.shape[1]):
                        scores[target, label] += dense[unsigned(row), label]
