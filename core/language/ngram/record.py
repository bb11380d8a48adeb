"""A seating as it is stored, so that a probability can be checked by hand."""

from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Bytes, Float32s, require
from wordprior.core.bundle import stored
from wordprior.core.language.ngram.seating import CLASSES, TABLE_POWER, Parameters, Seating


@stored("ngram-record")
class Record(NamedTuple):
    """Most n-grams have one customer at one table, and are left out."""

    parameters: Parameters
    listed: Bytes
    """A bit for each node: whether it is in `customers`."""
    customers: Float32s
    tables: Float32s | None
    """If they were sampled."""

    def between(self, first: int, last: int) -> Seating:
        """The seating of a range of nodes."""
        bits = np.unpackbits(self.listed[first // 8 : last // 8 + 1])
        row = int(np.bitwise_count(self.listed[: first // 8]).sum() + bits[: first % 8].sum())
        places = np.flatnonzero(bits[first % 8 :][: last - first])
        rows = slice(row, row + len(places))
        customers, tables = np.ones((2, last - first), np.float32)
        customers[places] = self.customers[rows]
        tables[places] = self.customers[rows] ** np.float32(TABLE_POWER) if self.tables is None else self.tables[rows]
        return Seating(customers, tables)

    def check(self) -> None:
        discounts, concentrations = self.parameters
        require(discounts.shape == (len(concentrations), CLASSES), "the discounts' shape")
        tables = self.customers if self.tables is None else self.tables
        require(np.bitwise_count(self.listed).sum() == len(self.customers) == len(tables), "the seating's shape")
        for numbers in (discounts, concentrations, self.customers, tables):
            require(((numbers >= 0) & (numbers < np.inf)).all(), "a count or parameter is out of range")


def record_of(seating: Seating, parameters: Parameters, *, sampled: bool) -> Record:
    listed = seating.customers != 1
    nodes = np.flatnonzero(listed)
    return Record(parameters, np.packbits(listed), seating.customers[nodes], seating.tables[nodes] if sampled else None)
