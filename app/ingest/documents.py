"""Rows of any format as documents: an id, a text, and the other columns as JSON."""

from collections.abc import Callable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from wordprior.app.ingest.roles import Roles
from wordprior.core.corpus import DOCUMENTS
from wordprior.core.errors import InputError
from wordprior.core.text.strings import strings_from_arrow

SAMPLE_ROWS = 500
_STRING = pa.large_string()


class Records(NamedTuple):
    """Objects that need not have the same keys, and where in the file each one is."""

    rows: list[dict[str, Any]]
    place: Callable[[int], str]


class Document(NamedTuple):
    """One document, from a reader that finds them one by one."""

    id: str | None
    text: str
    fields: bytes


def from_documents(documents: list[Document]) -> pa.RecordBatch:
    columns = [[document[column] for document in documents] for column in range(len(Document._fields))]
    return pa.record_batch([*columns, np.zeros(len(documents), bool)], schema=DOCUMENTS)


def from_records(records: Records, roles: Roles) -> pa.RecordBatch:
    rows = records.rows

    def sample(column: str) -> list[Any]:
        return [row.get(column) for row in rows[:SAMPLE_ROWS]]

    roles.meet(dict.fromkeys(chain.from_iterable(rows)), sample)
    id_column, text_column = roles.chosen.get("id"), roles.chosen.get("text")
    ids = [row.get(id_column) for row in rows] if id_column else [None] * len(rows)
    texts = [row.get(text_column) for row in rows] if text_column else [None] * len(rows)
    if tokens := roles.chosen.get("tokens"):
        texts = [_joined(row.get(tokens)) if text is None else text for text, row in zip(texts, rows, strict=True)]

    renames = roles.renames()
    kept = {column for key, column in renames if key == column}
    copies = [(key, column) for key, column in renames if key != column]
    moved = [(key, column, [row.get(column, row) for row in rows]) for key, column in copies]
    for column in roles.columns.keys() - kept:
        for row in rows:
            row.pop(column, None)
    for key, _, values in moved:
        for row, value in zip(rows, values, strict=True):
            if value is not row:  # the row itself stands for a key that it lacks
                row[key] = value
    try:
        fields = pa.array(list(map(orjson.dumps, rows)), pa.large_binary()).view(_STRING)
    except orjson.JSONEncodeError:
        fields = pa.array(_each(_encoded, rows, records.place), pa.large_binary()).view(_STRING)
    return _batch(_strings(ids, _id_of, records.place), _strings(texts, _text_of, records.place), fields)


def from_table(table: pa.RecordBatch, roles: Roles, trim_ids: bool) -> pa.RecordBatch:
    """For columns of text or integers, which take no Python object per cell."""
    roles.meet(table.schema.names, lambda column: table[column][:SAMPLE_ROWS].to_pylist())
    id_column, text_column = roles.chosen.get("id"), roles.chosen.get("text", roles.chosen.get("tokens"))
    nothing = pa.nulls(len(table), _STRING)
    for column in roles.columns.keys() - set(table.schema.names):  # an unnamed column of an earlier sheet
        table = table.append_column(column, nothing.fill_null(""))
    ids = table[id_column].cast(_STRING) if id_column else nothing
    ids = pc.utf8_trim_whitespace(ids) if trim_ids else ids
    texts = table[text_column].cast(_STRING) if text_column else nothing

    pieces, opening = [], "{"
    for key, column in roles.renames():
        values, quote = _as_json(table[column])
        pieces += [pa.scalar(f"{opening}{orjson.dumps(key).decode()}:{quote}", _STRING), values]
        opening = quote + ","
    if pieces:
        ending = pa.scalar(opening[:-1] + "}", _STRING)
        return _batch(ids, texts, pc.binary_join_element_wise(*pieces, ending, pa.scalar("", _STRING)))
    return _batch(ids, texts, pa.repeat(pa.scalar("{}", _STRING), len(table)))


def _batch(ids: pa.Array, texts: pa.Array, fields: pa.Array) -> pa.RecordBatch:
    if pc.min(pc.binary_length(ids)).as_py() == 0:
        ids = pc.if_else(pc.equal(ids, ""), None, ids)
    texts = texts.fill_null("") if texts.null_count else texts
    return pa.record_batch([ids, texts, fields, np.zeros(len(ids), bool)], schema=DOCUMENTS)


def _as_json(column: pa.Array) -> tuple[pa.Array, str]:
    """Each value as JSON, less the quotes that must still go around it."""
    if pa.types.is_integer(column.type):
        return column.cast(_STRING).fill_null("null"), ""
    if not column.null_count:
        data = strings_from_arrow(column).data
        controls = data[data < 32]
        if np.isin(controls, (ord("\n"), ord("\t"))).all():
            column, present = column.cast(_STRING), data.tobytes()
            for character, escape in (("\\", "\\\\"), ('"', '\\"'), ("\n", "\\n"), ("\t", "\\t")):
                if character.encode() in present:
                    column = pc.replace_substring(column, character, escape)
            return column, '"'
    return pa.array(list(map(orjson.dumps, column.to_pylist())), pa.large_binary()).view(_STRING), ""


def _strings(values: list[Any], convert: Callable[[Any], str | None], place: Callable[[int], str]) -> pa.Array:
    try:
        return pa.array(list(map(str, values)) if set(map(type, values)) == {int} else values, _STRING)
    except (pa.ArrowException, UnicodeError):
        return pa.array(_each(convert, values, place), _STRING)


def _each(convert: Callable[[Any], Any], values: list[Any], place: Callable[[int], str]) -> list[Any]:
    converted = []
    try:
        for value in values:
            converted.append(convert(value))
    except UnicodeError as error:
        raise InputError(f"{place(len(converted))}: the text is not well-formed Unicode. Mend or remove it.") from error
    except InputError as error:
        raise InputError(f"{place(len(converted))}: {error}") from error
    return converted


def _encoded(row: dict[str, Any]) -> bytes:
    try:
        return orjson.dumps(row, default=_plain)
    except orjson.JSONEncodeError as error:
        raise InputError(f"a value cannot be kept ({error}). Mend or remove it.") from error


def _plain(value: object) -> str:
    """Decimals, durations and bytes, which JSON lacks."""
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _joined(tokens: Any) -> str | None:
    if isinstance(tokens, list):
        return " ".join(map(str, tokens))
    return tokens if isinstance(tokens, str) else None


def _id_of(value: Any) -> str | None:
    if isinstance(value, dict) and len(value) == 1:  # MongoDB's {"$oid": "…"}
        return _id_of(*value.values())
    if isinstance(value, float) and abs(value) >= 2**53:
        raise InputError("the id is a number too long to hold exactly. Write it as a string.")
    if isinstance(value, dict | list):
        raise InputError("the id is not a string or a number. Name another column with `id_field`, or leave it empty.")
    return _text_of(int(value) if isinstance(value, float) and value.is_integer() else value)


def _text_of(value: Any) -> str | None:
    if value is None or value != value:  # NaN is how pandas writes a missing value
        return None
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = " ".join(value)
    if isinstance(value, dict | list):
        raise InputError("the text is not a string. Name another column with `text_field`.")
    return (value if isinstance(value, bytes) else str(value).encode()).decode()
