"""CSV and TSV. Every cell stays text."""

import csv
import io
import re
from collections.abc import Iterator
from functools import reduce
from itertools import chain, pairwise

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from wordprior.app.ingest.layout import NO_DELIMITER, Layout, layout_of
from wordprior.app.ingest.roles import is_number
from wordprior.app.ingest.source import SAMPLE_BYTES, Block, Source, count_lines
from wordprior.core.errors import InputError

_QUOTED = rb'"[^"]*+(?:""[^"]*+)*+'


def read_delimited(source: Source, usual_delimiter: str, remembered: dict[str, str]) -> Iterator[pa.RecordBatch]:
    csv.field_size_limit(2**31 - 1)  # `Limits` does this job
    head = source.head()
    sample = head[: head.find(b"\n", SAMPLE_BYTES) + 1 or None].decode(errors="ignore")
    layout = layout_of(sample, source.hints, usual_delimiter, remembered)
    if layout is None:
        if any(block.data.strip(b' \t\n,;|"') for block in source.lines()):
            raise InputError("The table begins with over a hundred empty rows. Remove them.")
        return
    if layout.doubtful:
        cells = ", ".join(repr(name[:40]) for name in layout.names[:5])
        raise InputError(
            f"It is unclear whether the row {cells} names the columns or is data. "
            f"Give `header_row={layout.header_row}` if it names them, or `header_row=0` if the table has no header."
        )
    source.limits.check_columns(len(layout.names))
    source.detected |= {
        "delimiter": None if layout.delimiter == NO_DELIMITER else layout.delimiter,
        "header": layout.header_row > 0,
        "skipped_title_rows": layout.title_rows,
    }
    yield from _Table(source, layout).batches()


def distinct_names(names: list[str]) -> list[str]:
    distinct: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        name = name or f"column_{number}"
        while name in distinct:
            name = f"{name}_{number}"
        distinct[name] = None
    return list(distinct)


class _Table:
    """Arrow parses each block of whole rows. It forgives broken quotes in silence, so those are looked for first."""

    def __init__(self, source: Source, layout: Layout) -> None:
        self.source, self.layout = source, layout
        self.names = distinct_names(layout.names)
        self.unused = [name for name, given in zip(self.names, layout.names, strict=True) if not given]
        self.quotes = source.hints.quotes
        self.quotes_seen = False
        edge = re.escape(layout.delimiter.encode()) + b"\n"
        before = edge + b" " * layout.padded
        # A quote opens a cell only at its start; anywhere else it is text, as in 5" disk.
        cells = rb'(?>(?:[^"\n]++|(?<![^%b])%b"(?= *[%b])|(?<=[^%b])")*)' % (before, _QUOTED, edge, before)
        self.whole_rows = re.compile(rb"(?>(?:%b\n)*)" % cells)
        self.open_row = re.compile(cells + _QUOTED)

    def batches(self) -> Iterator[pa.RecordBatch]:
        for batch, following in pairwise(chain(self._filled_rows(), [None])):
            assert batch is not None
            if following is None and _is_total([column[-1].as_py() for column in batch.columns]):
                self.source.detected["skipped_total_row"] = True
                batch = batch[:-1]
            yield batch

    def _filled_rows(self) -> Iterator[pa.RecordBatch]:
        for block in self._blocks():
            try:
                table = self._parsed_slowly(block) if self.layout.padded else self._parsed(block.data)
            except pa.ArrowInvalid:
                table = self._parsed_slowly(block)
            blank = reduce(pc.and_, map(_is_blank, table.columns))
            table = table.filter(pc.invert(blank)) if pc.any(blank).as_py() else table
            if len(table):
                yield self._without_unused_columns(table).combine_chunks().to_batches()[0]

    def _blocks(self) -> Iterator[Block]:
        pending, line = b"", self.layout.skipped_lines + 1
        for data, first_line in self.source.lines():
            if first_line < line and not pending:
                data = b"".join(data.split(b"\n", line - first_line)[line - first_line :])
            data = pending + data
            end = self._end_of_rows(data, line)
            if end:
                yield Block(data[:end], line)
            pending, line = data[end:], line + count_lines(data[:end])
            self.source.limits.check_document(len(pending), f"Line {line} (is a quote left open?)")
        if pending:
            raise InputError(f"Line {line}: a quote is never closed. Close it, or give `quotes=false`.")

    def _end_of_rows(self, data: bytes, line: int) -> int:
        if self.quotes is False or b'"' not in data:
            return len(data)
        rows = self.whole_rows.match(data)
        end = rows.end() if rows else 0
        sound = end == len(data) or self.open_row.fullmatch(data, end)
        if self.quotes is None and not self.quotes_seen and self._quotes_are_text(data, end, bool(sound)):
            self.quotes = self.source.detected["quotes"] = False
            return len(data)
        if not sound:
            line += data.count(b"\n", 0, end)
            raise InputError(
                f"Line {line}: a quoted cell is not closed where it ends. "
                'Write a quote inside a cell as "", or give `quotes=false`.'
            )
        self.quotes_seen |= data.startswith(b'"') or any(
            edge + b'"' in data for edge in (b"\n", self.layout.delimiter.encode())
        )
        return end

    def _quotes_are_text(self, data: bytes, end: int, sound: bool) -> bool:
        """Many programs write TSV with no quoting. Then every line is a whole row, but its quotes need not pair up."""
        if self.layout.delimiter == NO_DELIMITER:
            return not sound
        if self.layout.delimiter != "\t":
            return False
        lines = list(filter(None, data.split(b"\n")))
        return all(line.count(b"\t") == len(self.names) - 1 for line in lines) and (
            end < len(data) or not all(self.whole_rows.fullmatch(line + b"\n") for line in lines if b'"' in line)
        )

    def _parsed(self, data: bytes) -> pa.Table:
        return pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=self.names, block_size=len(data) + 1, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=self.layout.delimiter, quote_char=self.quotes is not False and '"', newlines_in_values=True
            ),
            pyarrow.csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(self.names, pa.large_string())),
        )

    def _parsed_slowly(self, block: Block) -> pa.Table:
        """For rows of uneven length, which are mended if nothing can be lost and otherwise refused."""
        reader = csv.reader(
            io.StringIO(block.data.decode()),
            delimiter=self.layout.delimiter,
            quoting=csv.QUOTE_NONE if self.quotes is False else csv.QUOTE_MINIMAL,
            skipinitialspace=self.layout.padded,
        )
        rows: list[list[str]] = []
        width, line, before = len(self.names), block.first_line, 0
        named = max((number for number, name in enumerate(self.layout.names, 1) if name), default=width)
        for cells in reader:
            if any(map(str.strip, cells)):
                # Editors strip the tabs at a line's end. Any other short row is a piece of a broken one.
                stripped = self.layout.delimiter == "\t" and len(cells) > 1 and before + len(cells) != width + 1
                stripped &= len(rows) * width < 2**22  # a few bytes must not stand for endless empty cells
                before = len(cells)
                if any(map(str.strip, cells[width:])) or (len(cells) < named and not stripped):
                    raise InputError(
                        f"Line {line}: the row has {len(cells)} cells, but the table has {width} columns. Put quotes "
                        "around a cell that holds the delimiter or a line break, or give `delimiter` or `header_row`."
                    )
                rows.append(cells[:width] + [""] * (width - len(cells)))
            line = block.first_line + reader.line_num
        columns = zip(*rows, strict=True) if rows else [()] * width
        return pa.table([pa.array(column, pa.large_string()) for column in columns], self.names)

    def _without_unused_columns(self, table: pa.Table) -> pa.Table:
        """Spreadsheets save empty columns that have no name."""
        self.unused = [name for name in self.unused if pc.all(_is_blank(table[name])).as_py()]
        return table.drop_columns(self.unused)


def _is_total(cells: list[str]) -> bool:
    """A spreadsheet's sums: the word, empty cells under the text, and numbers."""
    filled = list(filter(str.strip, cells))
    named = re.fullmatch(r"(grand )?totals?:?", filled[0].strip(), re.IGNORECASE)
    return bool(named) and 1 < len(filled) < len(cells) and all(map(is_number, filled[1:]))


def _is_blank(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.or_(pc.equal(pc.binary_length(column), pa.scalar(0, pa.int64())), pc.ascii_is_space(column))
