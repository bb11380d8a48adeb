"""Cells of text as the numbers and dates that they look like. What a column leaves in doubt, all its cells settle."""

import re
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np

from wordprior.core.arrays import Float64s
from wordprior.core.errors import InputError

_UNITS = str.maketrans("−", "-", "$€£¥₹% \u00a0\u202f")
_WITH_POINT = re.compile(r"[-+]?((\d+|[1-9]\d{0,2}(,\d\d\d?)*,\d{3})(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_WITH_COMMA = re.compile(r"[-+]?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?", re.ASCII)

_NUMERIC_DATE = re.compile(r"(\d{1,4})([-/.])(\d\d?)\2(\d{4}|\d\d?)(?:[ T,]+(.+))?", re.ASCII)
_NAMED_DATE = re.compile(r"(?:[a-z]+, )?(?:(\d\d?)[ -]([a-z]+)|([a-z]+)\.? (\d\d?)),?[ -](\d{4})(?:[ ,]+(.+))?", re.I)
_CLOCK = re.compile(r"(\d\d?)(:\d\d(?::\d\d(?:\.\d+)?)?) ?(?:([AP])M)? ?(?:UTC|GMT|(Z|[-+][\d:]+))?", re.I)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def numbers_in(cells: list[str]) -> Float64s:
    """NaN where a cell is no number. The decimal mark is the one that explains more cells, or else the point."""
    bare = [cell.translate(_UNITS) for cell in cells]
    by_point = [cell.replace(",", "") if _WITH_POINT.fullmatch(cell) else "nan" for cell in bare]
    if any("," in cell for cell in bare):
        by_comma = [cell.replace(".", "").replace(",", ".") if _WITH_COMMA.fullmatch(cell) else "nan" for cell in bare]
        if by_comma.count("nan") < by_point.count("nan"):
            return np.array(by_comma, np.float64)
    return np.array(by_point, np.float64)


def moments_in(cells: list[str], day_first: bool | None = None) -> Float64s:
    """Seconds since 1970, or NaN where a cell is no date. `day_first` decides 3/4/2025 if no other cell does."""
    cells = [cell.strip() for cell in cells]
    dates = [date for date in map(_NUMERIC_DATE.fullmatch, cells) if date and len(date[1]) <= 2]
    if any(12 < int(date[1]) <= 31 for date in dates):
        day_first = True
    elif any(12 < int(date[3]) <= 31 for date in dates):
        day_first = False
    elif day_first is None:
        for date in dates:
            if abs(_moment(date[0], day_first=True) - _moment(date[0], day_first=False)) > 0:
                raise InputError(
                    f"The date {date[0]!r} could be day first or month first, and its column does not show which. "
                    "Train the index with `day_first` set to true or false."
                )
    return np.array([_moment(cell, bool(day_first)) for cell in cells], np.float64)


def iso_moment(text: str) -> float:
    """NaN unless the text is an ISO 8601 date or time. With no zone it is in UTC."""
    if text[4:5] == "-":
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(text)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return np.nan


def _moment(cell: str, day_first: bool) -> float:
    if (moment := iso_moment(cell)) == moment:
        return moment
    if date := _NUMERIC_DATE.fullmatch(cell):
        year, mark, month, day, clock = date.groups()
        if len(year) < 4:
            day, month, year = (year, month, day) if day_first or mark == "." else (month, year, day)
        if len(year) == 2:
            year = ("20" if year < "69" else "19") + year
    elif (date := _NAMED_DATE.fullmatch(cell)) and (name := (date[2] or date[3])[:3].lower()) in _MONTHS:
        year, month, day, clock = date[5], str(_MONTHS.index(name) + 1), date[1] or date[4], date[6]
    else:
        return np.nan
    time = _CLOCK.fullmatch(clock or "0:00")
    if time is None:
        return np.nan
    hour = int(time[1]) % 12 + 12 * (time[3] in "Pp") if time[3] else int(time[1])
    return iso_moment(f"{year}-{month:0>2}-{day:0>2}T{hour:02}{time[2]}{time[4] or ''}")
