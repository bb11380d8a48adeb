"""JSON Lines, and JSON of any size: an array, bare or under a key, or one object after another."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.json
from numpy.typing import NDArray

from wordprior.app.ingest.documents import Records
from wordprior.app.ingest.source import Block, Source
from wordprior.core.arrays import Int64s
from wordprior.core.errors import InputError

LOOKS_LIKE_JSON = re.compile(rb'\s*(\[\s*("([^"\\\n]|\\.)*"\s*[,\]]|\{\s*["}]|\]\s*$)|\{\s*"([^"\\\n]|\\.)*"\s*:)')
_WRAPPER = re.compile(
    rb'"(?:texts|documents)"\s*:\s*(\[)|"(?:data|items|records|results|rows)"\s*:\s*(\[)(?=\s*\{)|"(?:text|tokens)"\s*:'
)
_DEEPEST = 250
_LEAST_FOR_ARROW = 2**14
_FLAT_TYPES = {str: pa.large_string(), int: pa.int64()}
_STRUCTURAL = bytes(byte in b'"[]{},' for byte in range(256))
_DEPTH_STEP = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], np.int8)


def read_json(source: Source) -> Iterator[pa.RecordBatch | Records]:
    """The content decides, since each kind of JSON is often saved under the other's name."""
    head = source.head().lstrip()
    first_line, _, rest = head.partition(b"\n")
    if rest and not rest.isspace() and _is_json(first_line):
        source.detected["format"] = "jsonl"
    elif head.startswith((b"[", b"{")):
        yield from _Scanner(source).records()
        return
    schema = _flat_schema(first_line) if len(head) > _LEAST_FOR_ARROW else None
    for block in source.lines():
        if schema and (table := _as_table(block.data, schema)):
            yield table
            continue
        schema = None
        lines = block.data.split(b"\n")[:-1]
        try:
            values = list(map(orjson.loads, filter(None, lines)))
        except orjson.JSONDecodeError:
            values = [_parsed(line, number) for number, line in enumerate(lines, block.first_line) if line.strip()]
        yield _records(values, partial(_line_of, block))


def _flat_schema(line: bytes) -> pa.Schema | None:
    """The columns of an object that holds only a few strings and integers."""
    row = _parsed(line, 1) if _is_json(line) else None
    if isinstance(row, dict) and len(row) <= 100 and all(key and type(row[key]) in _FLAT_TYPES for key in row):
        return pa.schema({key: _FLAT_TYPES[type(value)] for key, value in row.items()})
    return None


def _as_table(data: bytes, schema: pa.Schema) -> pa.RecordBatch | None:
    """None unless every line is one object with just these columns. Arrow alone would not keep to that."""
    marks = np.frombuffer(data, np.uint8)
    ends = np.flatnonzero(marks == ord("\n"))
    if (marks[ends - 1] != ord("}")).any() or (marks[np.append(0, ends[:-1] + 1)] != ord("{")).any():
        return None
    reading = pyarrow.json.ReadOptions(use_threads=False, block_size=len(data) + 1)
    parsing = pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")
    try:
        table = pyarrow.json.read_json(pa.BufferReader(data), reading, parsing)
    except pa.ArrowInvalid:
        return None
    is_whole = len(table) == len(ends) and not any(column.null_count for column in table.columns)
    return table.combine_chunks().to_batches()[0] if is_whole else None


class _Scanner:
    """Cuts JSON between its elements, so that a few megabytes are parsed at a time."""

    def __init__(self, source: Source) -> None:
        self.source, self.buffer, self.line, self.count = source, b"", 1, 0

    def records(self) -> Iterator[Records]:
        while self._fill() and not self.buffer.strip():
            pass
        start = self._array_start()
        if start is None:
            yield from self._objects()
            return
        self.source.detected["format"] = "json"
        first_line, opening = self.line, self._take(start)
        yield from self._elements()
        while self._fill():
            pass
        if opening.strip() == b"[" and self.buffer.strip() != b"]":
            raise InputError(f"Line {self.line}: the array is not the whole file. Upload one array, or JSON Lines.")
        # What surrounds the array must be sound too.
        around = _parsed(opening + self.buffer, max(first_line, self.line - opening.count(b"\n")))
        if isinstance(around, dict) and len(around) > 1:
            self.source.detected["skipped_keys"] = [key for key, value in around.items() if value != []][:50]

    def _array_start(self) -> int | None:
        if self.buffer.lstrip().startswith(b"["):
            return self.buffer.index(b"[") + 1
        while True:
            positions, depths = _structure(self.buffer)
            closed = positions[depths == 0]
            if len(closed) and self.buffer[closed[0] + 1 :].strip():
                return None
            for key in _WRAPPER.finditer(self.buffer):
                if depths[np.searchsorted(positions, key.start()) - 1] == 1:
                    if key[0].startswith(b'"text"') and self.buffer[key.end() :].lstrip().startswith(b"["):
                        raise InputError('"text" holds a list. For a document apiece, name it "texts".')
                    return key.end() if key.lastindex else None
            if len(closed) or not self._fill():
                return None

    def _elements(self) -> Iterator[Records]:
        while True:
            positions, depths = _structure(self.buffer)
            closed = positions[depths < 0]
            between = positions[depths == 0]
            commas = between[np.frombuffer(self.buffer, np.uint8)[between] == ord(",")]
            if len(closed) or len(commas):
                line = self.line
                if values := _parsed(b"[%b]" % self._take(closed[0] if len(closed) else commas[-1]), line):
                    yield self._numbered(values)
                if len(closed):
                    return
                self._take(1)
            if not self._fill():
                _parsed(b"[" + self.buffer, self.line)

    def _objects(self) -> Iterator[Records]:
        while True:
            positions, depths = _structure(self.buffer)
            values, start, line = [], 0, self.line
            for end in (positions[depths == 0] + 1).tolist():
                values.append(_parsed(self.buffer[start:end], line))
                start, line = end, line + self.buffer.count(b"\n", start, end)
            self._take(start)
            if values:
                yield self._numbered(values)
            if not self._fill():
                break
        if self.buffer.strip():
            yield self._numbered([_parsed(self.buffer, self.line)])

    def _numbered(self, values: list[Any]) -> Records:
        first, self.count = self.count + 1, self.count + len(values)
        return _records(values, lambda index: f"Document {first + index}")

    def _fill(self) -> bool:
        """Reads on, by as much again as is held, so that a long element is scanned only a few times."""
        self.source.limits.check_document(len(self.buffer), f"Line {self.line}")
        wanted = min(len(self.buffer), self.source.limits.document_bytes - len(self.buffer))
        chunks = []
        for chunk in self.source.chunks:
            chunks.append(chunk)
            if (wanted := wanted - len(chunk)) < 0:
                break
        self.buffer = b"".join(chain([self.buffer], chunks))
        return any(chunks)

    def _take(self, size: int) -> bytes:
        taken, self.buffer = self.buffer[:size], self.buffer[size:]
        self.line += taken.count(b"\n")
        return taken


def _structure(data: bytes) -> tuple[Int64s, NDArray[np.int32]]:
    """Where the brackets and commas outside strings are, and the depth after each."""
    if b"\\" in data:
        data = data.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    positions = np.flatnonzero(np.frombuffer(data.translate(_STRUCTURAL), bool))
    marks = np.frombuffer(data, np.uint8)[positions]
    quotes = marks == ord('"')
    outside = ~(np.logical_xor.accumulate(quotes) | quotes)
    depths = np.cumsum(_DEPTH_STEP[marks[outside]], dtype=np.int32)
    if depths.max(initial=0) > _DEEPEST:
        raise InputError(f"The JSON is nested more than {_DEEPEST} levels deep. Flatten it.")
    return positions[outside], depths


def _parsed(data: bytes, line: int) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError as error:
        try:
            return json.loads(data)  # takes the NaN that Python and pandas write
        except (ValueError, RecursionError) as second:
            fault = second if isinstance(second, json.JSONDecodeError) else error
            raise InputError(
                f"Line {line + fault.lineno - 1}: this is not valid JSON ({fault.msg.removesuffix(' at')}). "
                "Mend it, or give `format=text` to read plain text."
            ) from error


def _is_json(line: bytes) -> bool:
    try:
        _parsed(line, 1)
    except InputError:
        return False
    return True


def _records(values: list[Any], place: Callable[[int], str]) -> Records:
    if set(map(type, values)) != {dict}:
        for index, value in enumerate(values):
            if isinstance(value, str):
                values[index] = {"text": value}
            elif not isinstance(value, dict):
                raise InputError(f'{place(index)}: a document must be a string or an object, such as {{"text": "…"}}.')
    return Records(values, place)


def _line_of(block: Block, index: int) -> str:
    numbers = [number for number, line in enumerate(block.data.split(b"\n"), block.first_line) if line.strip()]
    return f"Line {numbers[index]}"
