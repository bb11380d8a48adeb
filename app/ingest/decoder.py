"""The process that decodes a workbook or a Parquet file, and writes its rows to standard output.

A few kilobytes of either format can ask their libraries for terabytes, and a failed allocation there ends the
process. So they run here, under a cap, and not in the service. This file imports nothing of the service.
"""

import contextlib
import datetime
import json
import sys
from typing import Any

BATCH_BYTES = 2**22
REFUSED = 3
"""The exit status for a file that cannot be read. Standard error then says why."""


def write_sheet(path: str, wanted: str) -> None:
    """A line of JSON that names the sheets, then one sheet as CSV."""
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
    sheet = max(map(workbook.get_sheet_by_name, names), key=lambda sheet: sheet.height)
    with open(sys.stdout.fileno(), "w", encoding="utf-8", newline="", buffering=2**20) as output:  # noqa: PTH123
        print(json.dumps({"sheet": sheet.name, "sheets": workbook.sheet_names}), file=output)
        if sheet.height:
            rows = ([cell if type(cell) is str else _shown(cell) for cell in row] for row in sheet.iter_rows())
            output.writelines('"' + "\0".join(row).replace('"', '""').replace("\0", '","') + '"\n' for row in rows)


def _shown(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:.0f}" if cell.is_integer() and abs(cell) < 1e18 else f"{cell:.15g}"
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return str(cell.date())
    return str(cell).upper() if isinstance(cell, bool) else str(cell)


def write_parquet(path: str) -> None:
    """Its rows as an Arrow stream."""
    sys.modules["numpy"] = None  # type: ignore[assignment]  # Arrow does without it, and starts twice as fast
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
        write_sheet(path, json.loads(sheet)) if kind == "xlsx" else write_parquet(path)
    except MemoryError:
        sys.exit(1)
    except BaseException as error:  # a panic in Rust is no Exception
        print(str(error).replace(path, "the file"), file=sys.stderr)
        sys.exit(REFUSED)


if __name__ == "__main__":
    main(*sys.argv[1:])
