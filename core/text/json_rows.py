"""Columns as JSON arrays of objects, with no Python object for each row."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import orjson

from wordprior.core.arrays import Bytes, Int64s, offsets_of
from wordprior.core.kernels import lean_inlined, lean_kernel

_QUOTE, _BACKSLASH, _COMMA, _OPEN_ARRAY, _CLOSE_ARRAY, _CLOSE_OBJECT = b'"\\,[]}'


def json_rows(columns: Mapping[str, object], groups: Int64s) -> list[bytes]:
    """An array of objects for each run of rows. A column is an array or a list, of a scalar for every row."""
    keys = [(b"," if place else b"{") + orjson.dumps(name) + b":" for place, name in enumerate(columns)]
    values = [orjson.dumps(column, option=orjson.OPT_SERIALIZE_NUMPY) for column in columns.values()]
    source = np.frombuffer(bytearray().join(keys + values), np.uint8)
    offsets = offsets_of([len(part) for part in keys + values])
    target = np.empty(len(source) + groups[-1] * (offsets[len(keys)] + 2) + 2 * len(groups), np.uint8)
    edges = np.zeros(len(groups), np.int64)
    _interleave(source, offsets, offsets[len(keys) : -1] + 1, groups, target, edges)
    return [target[start:end].tobytes() for start, end in pairwise(edges.tolist())]


@lean_inlined
def _value_end(source: Bytes, position: int) -> int:
    if source[position] == _QUOTE:
        position += 1
        while source[np.uint64(position)] != _QUOTE:
            position += 1 + (source[np.uint64(position)] == _BACKSLASH)
    while source[np.uint64(position)] != _COMMA and source[np.uint64(position)] != _CLOSE_ARRAY:
        position += 1
    return position


@lean_inlined
def _append(source: Bytes, start: int, end: int, target: Bytes, size: int) -> int:
    for position in range(start, end):
        target[np.uint64(size + position - start)] = source[np.uint64(position)]
    return size + end - start


@lean_kernel
def _interleave(source: Bytes, keys: Int64s, cursors: Int64s, groups: Int64s, target: Bytes, edges: Int64s) -> None:
    """`source` holds each column's key and then each one's encoded array, in which its cursor is at the next value."""
    size = 0
    for group in range(len(groups) - 1):
        target[size] = _OPEN_ARRAY
        size += 1
        for _ in range(groups[group], groups[group + 1]):
            for column in range(len(cursors)):
                end = _value_end(source, cursors[column])
                size = _append(source, keys[column], keys[column + 1], target, size)
                size = _append(source, cursors[column], end, target, size)
                cursors[column] = end + 1
            target[size], target[size + 1] = _CLOSE_OBJECT, _COMMA
            size += 2
        size -= groups[group] < groups[group + 1]  # the last comma
        target[size] = _CLOSE_ARRAY
        size += 1
        edges[group + 1] = size
