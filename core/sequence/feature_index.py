"""Numbers the features of training data, and lays out room for their weights."""

from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Int32Matrix, Int32s, Int64s, offsets_of
from wordprior.core.kernels import lean_kernel
from wordprior.core.sequence.features import Int64Matrix, Rows, Sheet, Weights, fill_keys, slots_for
from wordprior.core.sequence.trellis import unsigned

_DENSE_WEIGHTS = 4_000_000
_DENSE_WEIGHTS_PER_ITEM = 10
_ALL_DENSE = 20_000
_STRETCHES = 10
_NEGLIGIBLE_WEIGHT = 0.02


class FeatureIndex(NamedTuple):
    keys: Int64s
    spreads: Int32s
    """In how many tenths of the data each feature occurs."""
    features: Int32Matrix
    """By item and template."""
    rows: Rows

    def weights(self, templates: Int64Matrix) -> Weights:
        """The rows as they now are, less the features whose weights all stayed near zero."""
        dense, offsets, labels, values = self.rows
        common, kept = (np.abs(dense) > _NEGLIGIBLE_WEIGHT).any(axis=1), np.abs(values) > _NEGLIGIBLE_WEIGHT
        lengths = np.diff(np.flatnonzero(kept).searchsorted(offsets))
        rows = Rows(dense[common], offsets_of(lengths[lengths > 0]), labels[kept], values[kept])
        return Weights(templates, slots_for(self.keys[np.concatenate([common, lengths > 0])]), rows)


def index_features(sheet: Sheet, templates: Int64Matrix, gold: Int32s, labels: int) -> FeatureIndex:
    """The commonest features come first, and get dense rows of zeros. The others get only the labels they had."""
    items, found = len(gold), []
    ids, slots = np.empty((len(templates), items), np.int32), np.empty(1 << (2 * items).bit_length(), np.int32)
    item_keys, tallies = np.empty(items, np.int64), np.empty((3, items), np.int32)
    for template in range(len(templates)):
        fill_keys(sheet, templates, template, 0, item_keys)
        slots.fill(-1)
        count = _intern(item_keys, slots, ids[template], *tallies)
        found.append((item_keys[:count].copy(), *tallies[:2, :count].copy()))
    firsts = offsets_of([len(keys) for keys, _, _ in found])
    keys, counts, spreads = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(-np.minimum(counts, 30_000).astype(np.int16), kind="stable")
    numbers, features = np.empty(len(keys), np.int32), np.empty((items, len(templates)), np.int32)
    numbers[order] = np.arange(len(keys))
    affordable = int(max(_DENSE_WEIGHTS, _DENSE_WEIGHTS_PER_ITEM * items)) // labels
    dense = min(affordable, max(int((counts > 1).sum()), min(len(keys), _ALL_DENSE)))
    pairs = np.empty(counts[order[dense:]].sum(), np.int64)
    _renumber(ids, firsts, numbers, features, dense, gold, labels, pairs)
    pairs.sort()
    owners, seen = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], labels)
    offsets = offsets_of(np.bincount(owners, minlength=len(keys) - dense))
    rows = Rows(np.zeros((dense, labels), np.float32), offsets, seen.astype(np.int32), np.zeros(len(seen), np.float32))
    return FeatureIndex(keys[order], spreads[order], features, rows)


@lean_kernel
def _intern(keys: Int64s, slots: Int32s, ids: Int32s, counts: Int32s, spreads: Int32s, stretches: Int32s) -> int:
    """Gives each key an id, moves the distinct ones to the front, and returns how many they are."""
    mask, count = len(slots) - 1, 0
    for stretch in range(_STRETCHES):
        for item in range(len(keys) * stretch // _STRETCHES, len(keys) * (stretch + 1) // _STRETCHES):
            key = keys[item]
            slot = unsigned(key & mask)
            while slots[slot] >= 0 and keys[unsigned(slots[slot])] != key:
                slot = (slot + unsigned(1)) & unsigned(mask)
            if slots[slot] < 0:
                slots[slot], keys[count], counts[count], spreads[count], stretches[count] = count, key, 0, 0, -1
                count += 1
            ids[item] = feature = unsigned(slots[slot])
            counts[feature] += 1
            spreads[feature] += stretches[feature] != stretch
            stretches[feature] = stretch
    return count


@lean_kernel
def _renumber(
    ids: Int32Matrix,
    firsts: Int64s,
    numbers: Int32s,
    features: Int32Matrix,
    dense: int,
    gold: Int32s,
    labels: int,
    pairs: Int64s,
) -> None:
    """Fills in each item's features, and lists each occurrence of a sparse one with its label."""
    listed = 0
    for first in range(0, len(features), 256):
        for template in range(len(ids)):
            for item in range(first, min(first + 256, len(features))):
                features[item, template] = feature = numbers[firsts[template] + ids[template, item]]
                if feature >= dense:
                    pairs[listed] = (feature - dense) * labels + gold[item]
                    listed += 1
