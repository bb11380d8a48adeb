"""CSV in which users' text stays text when a spreadsheet opens it."""

import csv
import io
import re
from collections.abc import Iterable

# Where the list separator is not a comma, a spreadsheet may also start a cell after a semicolon, tab or line break.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[^\S\t\r\n]*+\"*+[=+\-@＝＋－＠])|^(?=[\t\r])")


def csv_rows(rows: Iterable[Iterable[object]], *, first: bool = False) -> bytes:
    """The `first` rows of a file get a byte-order mark, without which Excel does not read UTF-8."""
    text = io.StringIO()
    guarded = ([_FORMULA.sub("'", cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(text).writerows(guarded)
    return text.getvalue().encode("utf-8-sig" if first else "utf-8")
