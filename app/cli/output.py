"""Tables and progress bars on a terminal, and plain lines or JSON anywhere else."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import orjson

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class CommandError(Exception):
    """Ends the command with this message and a non-zero status."""


def printable(value: object) -> str:
    """One line, in which users' text cannot move the cursor or break the columns."""
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, dict | list):
        value = orjson.dumps(value).decode()
    return "" if value is None else _CONTROL.sub(" ", str(value))


def write(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def note(message: str) -> None:
    """On standard error, so that it stays out of the results."""
    print(printable(message), file=sys.stderr)


def write_json_lines(values: Iterable[object]) -> None:
    write(b"".join(orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE) for value in values))


def write_table(rows: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> None:
    """Off a terminal it is tab-separated, with no header."""
    cells = [[printable(row.get(column)) for column in columns] for row in rows]
    if not sys.stdout.isatty():
        write("".join("\t".join(row) + "\n" for row in cells).encode())
        return
    if not cells:
        note("None.")
        return
    from rich import box, console, table, text

    drawn = table.Table(*(column.replace("_", " ") for column in columns), box=box.SIMPLE_HEAD, pad_edge=False)
    for row in cells:
        drawn.add_row(*map(text.Text, row))
    console.Console().print(drawn)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Gives a function of the stage and the share done. It draws on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda stage, done: None
        return
    from rich import console, progress

    columns = progress.TextColumn("{task.description:24}", markup=False), progress.BarColumn()
    timing = progress.TaskProgressColumn(), progress.TimeElapsedColumn()
    with progress.Progress(*columns, *timing, console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=1)
        yield lambda stage, done: bar.update(task, description=stage, completed=done)
