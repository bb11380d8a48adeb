"""Workbooks: every visible sheet that holds the same table, each read as it would be if saved as CSV."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, NamedTuple

import orjson
import pyarrow as pa

from wordprior.app.ingest.binary import decoding
from wordprior.app.ingest.delimited import distinct_names, read_delimited
from wordprior.app.ingest.hints import Hints
from wordprior.app.ingest.layout import layout_of
from wordprior.app.ingest.roles import SHEET, simplified
from wordprior.app.ingest.source import Source
from wordprior.app.ingest.unpacking import Unpacker
from wordprior.core.errors import InputError

COVER_ROWS = 30


class _Sheet(NamedTuple):
    name: str
    rows: int
    columns: list[str]

    @property
    def keys(self) -> set[str]:
        return set(map(simplified, self.columns))


def read_workbook(
    source: Source, path: Path, unpacker: Unpacker, remembered: dict[str, str]
) -> Iterator[pa.RecordBatch]:
    hints = source.hints.model_copy(update={"encoding": "utf-8", "delimiter": ",", "quotes": True})
    with decoding("xlsx", source, path) as output:
        names, starts = orjson.loads(output.readline() or b"[[], []]")
        sheets = [_Sheet(name, rows, _columns(start, hints, remembered)) for name, rows, start in starts]
        table = _one_table(sheets) if sheets else []
        source.detected |= {
            "sheet": table[0].name if len(table) == 1 else None,
            "sheets": names,
            "sheets_read": [sheet.name for sheet in table],
            "skipped_sheets": [name for name in names if all(name != sheet.name for sheet in table)],
        }
        for sheet in sheets:
            part = replace(source, chunks=_frames(output, unpacker), hints=hints, detected={})
            part.decode()
            if sheet in table:
                try:
                    for batch in read_delimited(part, ",", remembered):
                        yield _with_sheet(batch, sheet.name, table[0].columns) if len(table) > 1 else batch
                except InputError as error:
                    error.args = (f"Sheet {sheet.name!r}: {error}", *error.args[1:])
                    raise
                for key in ("header", "skipped_title_rows"):
                    source.detected.setdefault(key, part.detected.get(key))
            for _ in part.chunks:
                pass


def _frames(output: IO[bytes], unpacker: Unpacker) -> Iterator[bytes]:
    while size := int(output.readline() or 0):
        unpacker.spend(size)
        yield output.read(size)


def _columns(start: str, hints: Hints, remembered: dict[str, str]) -> list[str]:
    try:
        layout = layout_of(start, hints, ",", remembered)
    except InputError:  # a cover need not have the row that `header_row` names
        return []
    return (list(filter(None, layout.names)) or distinct_names(layout.names)) if layout else []


def _one_table(sheets: list[_Sheet]) -> list[_Sheet]:
    """The sheets with the columns of the longest. Any other must be no more than a cover or a page of notes."""
    longest = max(sheets, key=lambda sheet: sheet.rows)
    table = [sheet for sheet in sheets if sheet.keys == longest.keys]
    if others := [sheet for sheet in sheets if sheet not in table and not _is_cover(sheet, longest)]:
        listed = ", ".join(f"{sheet.name!r} ({sheet.rows:,} rows)" for sheet in [*table, *others][:50])
        raise InputError(
            f"The workbook's sheets do not all have the same columns: {listed}. "
            "Name the one to read with `?sheet=`, and upload the others in turn."
        )
    return table


def _is_cover(sheet: _Sheet, longest: _Sheet) -> bool:
    related = 2 * len(sheet.keys & longest.keys) >= len(longest.keys)
    slight = len(sheet.columns) <= 1 or sheet.rows <= max(3, longest.rows // 4)
    return sheet.rows <= 1 or (sheet.rows <= COVER_ROWS and slight and not related)


def _with_sheet(batch: pa.RecordBatch, sheet: str, columns: list[str]) -> pa.RecordBatch:
    """Also spells the columns' names as the first sheet does."""
    spelling = {simplified(name): name for name in columns}
    names = [name if name in columns else spelling.get(simplified(name), name) for name in batch.schema.names]
    added = pa.repeat(pa.scalar(sheet, pa.large_string()), len(batch))
    return pa.record_batch([*batch.columns, added], distinct_names([*names, SHEET]))
