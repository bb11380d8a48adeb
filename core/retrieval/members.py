"""Reads one key from many JSON objects without making a Python object of each."""

from collections.abc import Iterator

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from wordprior.core.arrays import Bytes, Int64s
from wordprior.core.kernels import lean_kernel
from wordprior.core.text.strings import Strings, strings_from_arrow
from wordprior.core.text.unicode import gather
from wordprior.core.text.vocabulary import Interner

_OBJECTS_AT_ONCE = 1 << 15
_QUOTE, _BACKSLASH, _COLON, _COMMA, _OPEN_OBJECT, _CLOSE_OBJECT, _OPEN_LIST, _CLOSE_LIST = b'"\\:,{}[]'


def keys_of(objects: Strings) -> list[str]:
    """Every key, in order of first occurrence."""
    keys = Interner()
    for block in _blocks(objects):
        _, starts, colons, _ = _members(block)
        keys.add(block.data, starts, colons)
    return list(dict.fromkeys(map(orjson.loads, keys.words().to_list())))


def encoded_values(objects: Strings, key: str) -> pa.ChunkedArray:
    """Each object's value for the key, still as JSON, or the empty string where it has none."""
    chunks = []
    for block in _blocks(objects):
        rows, starts, colons, ends = _members(block)
        keys = Interner()
        key_ids = keys.add(block.data, starts, colons)
        wanted = np.array([orjson.loads(encoded) == key for encoded in keys.words().to_list()], np.bool_)[key_ids]
        spans = np.zeros((2, block.size), np.int64)
        spans[:, rows[wanted]] = colons[wanted] + 1, ends[wanted]
        chunks.append(pc.ascii_trim_whitespace(gather(block.data, spans[0], spans[1]).to_arrow()))
    return pa.chunked_array(chunks, pa.large_string())


def text_values(objects: Strings, key: str) -> Strings:
    """Each object's value for the key as text: a string as it is, null as nothing, and anything else as its JSON."""
    encoded = strings_from_arrow(encoded_values(objects, key)).to_arrow()
    intricate = pc.or_(pc.match_substring(encoded, "\\"), pc.equal(encoded, "null"))
    values = map(orjson.loads, encoded.filter(intricate).to_pylist())
    decoded = pa.array([str(value or "") for value in values], pa.large_string())
    return strings_from_arrow(pc.replace_with_mask(pc.ascii_trim(encoded, '"'), intricate, decoded))


def _blocks(objects: Strings) -> Iterator[Strings]:
    for first in range(0, objects.size, _OBJECTS_AT_ONCE):
        yield objects.between(first, min(first + _OBJECTS_AT_ONCE, objects.size))


def _members(objects: Strings) -> Int64s:
    """Four rows, with a column for each member: its object, and where it starts, has its colon, and ends."""
    members = np.empty((4, np.count_nonzero(objects.data == _COLON)), np.int64)
    return members[:, : _find_members(objects.data, objects.offsets, members)]


@lean_kernel
def _find_members(data: Bytes, offsets: Int64s, members: Int64s) -> int:
    count = 0
    for row in range(len(offsets) - 1):
        depth, quoted, escaped, start, colon = 0, False, False, offsets[row], -1
        for position in range(offsets[row], offsets[row + 1]):
            byte = data[position]
            if quoted:
                quoted, escaped = escaped or byte != _QUOTE, byte == _BACKSLASH and not escaped
                continue
            quoted = byte == _QUOTE
            depth += (byte == _OPEN_OBJECT) | (byte == _OPEN_LIST)
            if depth == 1 and byte == _COLON:
                colon = position
            elif depth == 1 and (byte == _OPEN_OBJECT) | (byte == _COMMA) | (byte == _CLOSE_OBJECT):
                if colon >= 0:
                    members[0, count], members[1, count] = row, start
                    members[2, count], members[3, count] = colon, position
                    count += 1
                start, colon = position + 1, -1
            depth -= (byte == _CLOSE_OBJECT) | (byte == _CLOSE_LIST)
    return count
