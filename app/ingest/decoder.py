"""The process that decodes a workbook or a Parquet file, and writes its rows to standard output.

A few kilobytes of either format can ask their libraries for terabytes, and a failed allocation there ends the
process. So they run here, under a cap, and not in the service. This file imports nothing of the service.
"""

import contextlib
import datetime
import json
import os
import sys
from collections.abc import Iterator
from itertools import islice
from typing import Any

BATCH_BYTES = 2**22
START_ROWS = 120
_UNUSED_BY_ARROW = ["numpy", "cloudpickle", "pyarrow._s3fs", "pyarrow._gcsfs", "pyarrow._azurefs", "pyarrow._hdfs"]
"""It does without these, and starts over twice as fast."""
REFUSED = 3
"""The exit status for a file that cannot be read. Standard error then says why."""


def write_sheets(path: str, wanted: str) -> None:
    """A line of JSON with the start of each sheet. Then each as CSV, in pieces that follow their size, up to a 0."""
    import python_calamine as calamine

    with open(path, "rb") as file:  # noqa: PTH123
        workbook = calamine.CalamineWorkbook.from_filelike(file)
    names = [name for name in workbook.sheet_names if name.strip().casefold() == wanted.strip().casefold()]
    if wanted and not names:
        raise ValueError(f"it has no sheet named {wanted!r}, only {', '.join(map(repr, workbook.sheet_names))}")
    names = names or [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.typ == calamine.SheetTypeEnum.WorkSheet and sheet.visible == calamine.SheetVisibleEnum.Visible
    ]
    sheets = [sheet for sheet in map(workbook.get_sheet_by_name, names) if sheet.height]
    starts = [(sheet.name, sheet.height, next(_pieces(islice(sheet.iter_rows(), START_ROWS)))) for sheet in sheets]
    output = sys.stdout.buffer
    output.write(json.dumps([workbook.sheet_names, starts]).encode() + b"\n")
    for sheet in sheets:
        for piece in map(str.encode, _pieces(sheet.iter_rows())):
            output.writelines([b"%d\n" % len(piece), piece])
        output.write(b"0\n")


def _pieces(rows: Iterator[list[Any]]) -> Iterator[str]:
    lines, size = [], 0
    for row in rows:
        cells = "\0".join([cell if type(cell) is str else _shown(cell) for cell in row])
        lines.append('"' + cells.replace('"', '""').replace("\0", '","') + '"\n')
        if (size := size + len(lines[-1])) >= BATCH_BYTES // 4:
            yield "".join(lines)
            lines, size = [], 0
    if lines:
        yield "".join(lines)


def _shown(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:.0f}" if cell.is_integer() and abs(cell) < 1e18 else f"{cell:.15g}"
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return str(cell.date())
    return str(cell).upper() if isinstance(cell, bool) else str(cell)


def write_parquet(path: str) -> None:
    """Its rows as an Arrow stream."""
    sys.modules.update(dict.fromkeys(_UNUSED_BY_ARROW))  # type: ignore[arg-type]
    import pyarrow as pa
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False)
    with pa.ipc.new_stream(sys.stdout.buffer, file.schema_arrow) as output:
        for index in range(file.num_row_groups):
            group = file.metadata.row_group(index)
            rows = min(max(BATCH_BYTES * group.num_rows // max(group.total_byte_size, 1), 1), 16384)
            for batch in file.iter_batches(rows, [index], use_threads=False):
                batch.validate(full=True)
                output.write_batch(batch)


def main(kind: str, path: str, memory: str, sheet: str) -> None:
    with contextlib.suppress(ImportError, ValueError):  # not every system has these limits
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (int(memory), int(memory)))
        if kind == "xlsx":
            resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
    try:
        write_sheets(path, json.loads(sheet)) if kind == "xlsx" else write_parquet(path)
    except MemoryError:
        sys.exit(1)
    except BaseException as error:  # a panic in Rust is no Exception
        print(str(error).replace(path, "the file"), file=sys.stderr)
        sys.exit(REFUSED)
    sys.stdout.flush()
    os._exit(0)  # the upload would wait while the libraries are torn down


if __name__ == "__main__":
    main(*sys.argv[1:])
