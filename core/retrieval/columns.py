"""Filters and facets on one column of the documents."""

import operator
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from wordprior.core.arrays import Bools, Float64s, Int32s
from wordprior.core.errors import InputError
from wordprior.core.retrieval.cells import iso_moment, moments_in, numbers_in
from wordprior.core.top import top_k

Value = str | bool | int | float | None
Condition = Value | list[Value] | Mapping[str, str | float]
"""Equal to a value, equal to one of several, or within bounds named gt, gte, lt and lte."""

_COMPARISONS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
_DAY = 86_400


class Column:
    """Documents share cells, and a cell holds one value or, if it is a list, several. An empty cell holds null."""

    def __init__(self, name: str, cells: list[Any], cell_of: Int32s, day_first: bool | None = None) -> None:
        self._day_first = day_first
        self.name, self._cell_of, self._cells = name, cell_of, len(cells)
        self._numbered: dict[str, int] = {"": 0}
        self._values: list[Value] = [None]
        held = [dict.fromkeys(map(self._number, cell if cell and type(cell) is list else [cell])) for cell in cells]
        self._holders = np.repeat(np.arange(len(cells)), [len(values) for values in held])
        self._held = np.array([value for values in held for value in values], np.int64)

    def passing(self, condition: Condition) -> Bools:
        """Which documents hold a value that meets the condition."""
        if isinstance(condition, Mapping):
            chosen = np.ones(len(self._values), np.bool_)
            for comparison, bound in condition.items():
                chosen &= self._compared(comparison, bound)
        else:
            chosen = self._among(condition if isinstance(condition, list) else [condition])
        cells = np.zeros(self._cells, np.bool_)
        cells[self._holders[chosen[self._held]]] = True
        return cells.take(self._cell_of)

    def facet(self, matching: Bools, size: int) -> list[tuple[Value, int]]:
        """The commonest values among the matching documents, with the number that hold each."""
        per_cell = np.bincount(self._cell_of[matching], minlength=self._cells)
        counts = np.bincount(self._held, per_cell[self._holders], len(self._values)).astype(np.float64)
        counts[0] = 0
        return [(self._values[value], int(counts[value])) for value in top_k(counts, size) if counts[value]]

    def _number(self, value: Any) -> int:
        """Values are one if they are written alike, as are 5 from JSON and "5" from a table."""
        number = self._numbered.setdefault(_written(value), len(self._values))
        if number == len(self._values):
            self._values.append(_written(value) if isinstance(value, dict | list) else value)
        return number

    @cached_property
    def _numbers(self) -> Float64s:
        return numbers_in(list(self._numbered))

    @cached_property
    def _moments(self) -> Float64s:
        return moments_in(list(self._numbered), self._day_first)

    def _among(self, values: list[Value]) -> Bools:
        chosen = np.zeros(len(self._values), np.bool_)
        written = [_written(value) for value in values]
        written += [spell(str(value)) for value in values if type(value) is bool for spell in (str.title, str.upper)]
        chosen[[self._numbered[text] for text in written if text in self._numbered]] = True
        # Past 2⁵³ a float no longer tells one integer from the next, so such numbers match only as written.
        exact = [value for value in values if isinstance(value, int | float) and abs(value) < 2**53]
        if numbers := [value for value in exact if type(value) is not bool]:
            chosen |= np.isin(self._numbers, numbers)
        if dates := [(text, moment) for text in written if (moment := iso_moment(text)) == moment]:
            chosen |= np.isin(self._moments, [moment for _, moment in dates])
            chosen |= np.isin(self._moments // _DAY, [moment // _DAY for text, moment in dates if _is_day(text)])
        return chosen

    def _compared(self, comparison: str, bound: str | float) -> Bools:
        if np.isfinite(limit := numbers_in([str(bound)])[0]):
            values, kind = self._numbers, "number"
        elif np.isfinite(limit := iso_moment(str(bound))):
            values, kind = self._moments // _DAY * _DAY if _is_day(str(bound)) else self._moments, "date"
        else:
            raise InputError(f"A bound on {self.name!r} must be a number or an ISO date, such as 2025-01-31.")
        if len(values) > 1 and np.isnan(values).all():
            raise InputError(f"The column {self.name!r} holds no {kind}, so a {kind} cannot be a bound on it.")
        passing: Bools = _COMPARISONS[comparison](values, limit)
        return passing


def column_from(name: str, encoded: pa.ChunkedArray, day_first: bool | None) -> Column:
    """From each document's cell as JSON, which is empty where the document lacks the column."""
    coded = pc.dictionary_encode(encoded.combine_chunks())
    cells = [orjson.loads(cell or "null") for cell in coded.dictionary.to_pylist()]
    return Column(name, cells, coded.indices.to_numpy(), day_first)


def _written(value: Any) -> str:
    if isinstance(value, str) or type(value) is int:
        return str(value)
    return "" if value in (None, []) else orjson.dumps(value).decode()


def _is_day(date: str) -> bool:
    """A date with no time stands for its whole day."""
    return len(date) == len("2025-01-31")
