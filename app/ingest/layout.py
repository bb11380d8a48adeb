"""Where a table's header is and what parts its cells, judged from its first rows."""

import csv
import io
import math
import re
from collections import Counter
from itertools import islice
from typing import NamedTuple

from wordprior.app.ingest.hints import Hints
from wordprior.app.ingest.roles import KNOWN_NAMES, ROLES, count_words, is_number, simplified
from wordprior.core.errors import InputError

NO_DELIMITER = "\x1f"
"""For a table of one column, whose commas are text."""
_TITLE_ROWS = 30
_SAMPLE_ROWS = 120


class Layout(NamedTuple):
    delimiter: str
    names: list[str]
    """A name for each cell of a row. It is empty where the header gives none."""
    title_rows: int
    skipped_lines: int
    """The lines before the first row of data."""
    header_row: int
    """From 1, or 0 if there is none."""
    padded: bool
    """Whether a space follows each delimiter."""
    doubtful: bool
    """Whether the header could as well be the first row of data."""


class _Row(NamedTuple):
    cells: list[str]
    last_line: int
    filled: int


def layout_of(sample: str, hints: Hints, usual_delimiter: str, remembered: dict[str, str]) -> Layout | None:
    """None if the table is empty."""
    asked = [getattr(hints, f"{role}_field") for role in ROLES]
    known = KNOWN_NAMES | {simplified(name) for name in (*asked, *remembered.values()) if name}
    declared = re.match(r'"?sep=([\t -~])"?\n', sample)  # Excel's way to name the delimiter
    if declared:
        sample = sample[declared.end() - 1 :]
    given = hints.delimiter or (declared[1] if declared else None)
    choices = [given if len(given) == 1 else "\t"] if given else list(dict.fromkeys(usual_delimiter + ",;\t|"))
    parsed = {delimiter: _rows(sample, delimiter, hints.quotes) for delimiter in choices}
    delimiter = max(choices, key=lambda choice: _regularity(parsed[choice], known))
    rows = parsed[delimiter]
    if not any(row.filled for row in rows):
        return None

    doubtful = False
    if hints.header_row is None:
        index = _header_index(rows, known)
        numbered = {f"column_{number}" for number, cell in enumerate(rows[index].cells, 1) if cell.strip()}
        has_header = numbered.isdisjoint(asked) and _names_columns(rows[index:], known)
        doubtful = has_header and not _names_columns(rows[index:], known, surely=True) and _like_data(rows[index:])
        doubtful = doubtful and not _gives_units(rows[index + 1 :])
        if doubtful and remembered.get("text_field") in numbered:
            has_header = doubtful = False
    elif hints.header_row > len(rows) or (hints.header_row and not rows[hints.header_row - 1].filled):
        raise InputError(f"`header_row` is {hints.header_row}, but that row is empty.")
    else:
        index, has_header = max(hints.header_row - 1, 0), hints.header_row > 0
    cells = rows[index].cells if has_header else [""] * _usual_width(rows[index:])
    units = has_header and hints.header_row is None and _gives_units(rows[index + 1 :])
    above = rows[: index + has_header + units]
    return Layout(
        delimiter if len(cells) > 1 else NO_DELIMITER,
        [" ".join(cell.split()) for cell in cells],
        sum(row.filled > 0 for row in rows[:index]) + units,
        above[-1].last_line if above else 0,
        index + 1 if has_header else 0,
        len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:]) and not cells[0].startswith(" "),
        doubtful,
    )


def _rows(sample: str, delimiter: str, quotes: bool | None) -> list[_Row]:
    reader = csv.reader(
        io.StringIO(sample), delimiter=delimiter, quoting=csv.QUOTE_NONE if quotes is False else csv.QUOTE_MINIMAL
    )
    return [
        _Row(cells, reader.line_num, sum(map(bool, map(str.strip, cells)))) for cells in islice(reader, _SAMPLE_ROWS)
    ]


def _recognized(row: _Row, known: frozenset[str]) -> int:
    return len({simplified(cell.strip(' "')) for cell in row.cells if len(cell) < 200} & known)


def _usual_width(rows: list[_Row]) -> int:
    widths = Counter(len(row.cells) for row in rows if row.filled)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _regularity(rows: list[_Row], known: frozenset[str]) -> tuple[int, float]:
    """The right delimiter brings out familiar names, and gives the rows one width."""
    width = _usual_width(rows)
    filled = [row for row in rows if row.filled]
    names = max((_recognized(row, known) for row in rows[:_TITLE_ROWS] if len(row.cells) == width > 1), default=0)
    share = sum(len(row.cells) == width for row in filled) / len(filled) if width > 1 else 0
    return names, share


def _header_index(rows: list[_Row], known: frozenset[str]) -> int:
    width = _usual_width(rows)
    usual = Counter(row.filled for row in rows if row.filled).most_common(1)[0][0]
    first = next(index for index, row in enumerate(rows) if row.filled)
    top = list(enumerate(rows[: first + _TITLE_ROWS]))[first:]
    full = next((index for index, row in top if row.filled * 2 > usual and len(row.cells) >= width), first)
    # A title can be as wide as the table. Then familiar names below it, or a gap, give the header away.
    best, most = full, 0
    for index, row in top:
        names = _recognized(row, known)
        set_apart = index == full or (index > first and not rows[index - 1].filled)
        likely = (set_apart and row.filled * 2 >= usual) or (names >= 2 and not most)
        if names > most and likely and (index == full or not any(map(is_number, row.cells))):
            best, most = index, names
    if most:
        return best
    alone = [index for index, row in top[: full - first] if _recognized(row, known) and row.filled == 1]
    if alone and not _names_columns(rows[full:], known, surely=True):
        return alone[0]  # such as `,text`, or `text` above lines with commas in them
    if rows[full + 2 :] and rows[full].filled < rows[full + 1].filled and _heads_numbers(rows[full + 1 :]):
        return full + 1  # the names of groups of columns lie above the header
    below = [index for index, row in top if index > full + 1 and row.filled >= usual and not rows[index - 1].filled]
    if below and not any(row.filled for row in rows[full + 1 : below[0]]):
        return below[0] if _names_columns(rows[below[0] :], known, surely=True) else full
    if full > first and len(rows[first].cells) == 1 and not _names_columns(rows[full:], known):
        return first if full == first + 1 else full
    return full


def _columns(rows: list[_Row]) -> list[tuple[str, list[str]]]:
    """Each filled cell of the first row, with the cells below it."""
    header, body = rows[0].cells, [row.cells for row in rows[1:] if len(row.cells) == len(rows[0].cells)]
    return [(name.strip(), [cells[index] for cells in body]) for index, name in enumerate(header) if name.strip()]


def _heads_numbers(rows: list[_Row]) -> bool:
    return any(values and not is_number(name) and all(map(is_number, values)) for name, values in _columns(rows))


def _gives_units(rows: list[_Row]) -> bool:
    """Whether the first row holds only the likes of `kg` and `$`, each above a column of numbers."""
    columns = _columns(rows) if len(rows) > 2 and len(rows[0].cells) > 1 else []
    return bool(columns) and all(
        len(name) < 10 and not is_number(name) and values and all(map(is_number, values)) for name, values in columns
    )


def _names_columns(rows: list[_Row], known: frozenset[str], surely: bool = False) -> bool:
    """Whether the first row is a header. In doubt it is, unless `surely`."""
    header = rows[0].cells
    numbered = len(header) > 1 and header == [str(number) for number in range(len(header))]  # as pandas names them
    if numbered or _recognized(rows[0], known) or _heads_numbers(rows):
        return True
    for name, values in _columns(rows):
        sentence = (len(name.split()) > 2 and name[-1] in ".!。") or (len(name.split()) > 7 and name[-1] not in "?:)")
        if is_number(name) or name in values or sentence:
            return False
    return not surely


def _like_data(rows: list[_Row]) -> bool:
    """Whether as many as one in a hundred rows of data would look like the first."""
    columns = [(name, list(filter(None, map(str.strip, values)))) for name, values in _columns(rows)]
    if len(rows[0].cells) == 1:
        columns = [(rows[0].cells[0].strip(), [",".join(row.cells) for row in rows[1:] if row.filled])]
    return math.prod(_share_alike(name, values) for name, values in columns if values) >= 0.01


def _share_alike(name: str, values: list[str]) -> float:
    """How many of a column's cells are of the same sort as its name: as short, as free of digits, and as new."""

    def differs(value: str) -> bool:
        longer = count_words(name) <= 3 and count_words(value) >= count_words(name) + 2 and len(value) > 2 * len(name)
        coded = not re.search(r"[\d@/]", name) and (4 * sum(map(str.isdigit, value)) > len(value) or _is_address(value))
        return longer or coded or ("_" in name and name.isidentifier() and not value.isidentifier())

    new = sum(count == 1 for count in Counter(values).values())  # Good and Turing's estimate
    return min(1 - sum(map(differs, values)) / len(values), (new + 0.5) / len(values))


def _is_address(value: str) -> bool:
    return " " not in value and ("@" in value or "://" in value)
