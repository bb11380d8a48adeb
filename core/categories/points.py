"""Numeric columns as the points that are clustered."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wordprior.core.arrays import Float64Matrix, Float64s, require
from wordprior.core.bundle import stored
from wordprior.core.corpus import Corpus
from wordprior.core.errors import InputError
from wordprior.core.nonparametric.gaussian import Gaussians, log_densities

MAX_COLUMNS = 50
_LARGEST = 1e100
_FARTHEST = 1e9  # standard deviations; squares of more could overflow
_MISSING = {"", "na", "n/a", "nan", "null", "none", "-", "?"}


@stored("point-clusters")
@dataclass(frozen=True, eq=False)
class PointClusters:
    columns: list[str]
    centre: Float64s
    scale: Float64s
    gaussians: Gaussians
    """Over (point − centre) / scale, with the prior last."""

    @property
    def size(self) -> int:
        return len(self.gaussians.sizes) - 1

    @cached_property
    def means(self) -> Float64Matrix:
        return self.gaussians.means[:-1] * self.scale + self.centre

    @cached_property
    def deviations(self) -> Float64Matrix:
        """By cluster and column, from the posterior mean of the covariance."""
        scatters = np.linalg.pinv(self.gaussians.inverses[:-1]).diagonal(axis1=1, axis2=2)
        return np.asarray(np.sqrt(np.abs(scatters) / (self.gaussians.sizes[:-1, None] + 1)) * self.scale)

    def score(self, points: list[list[float]] | Float64Matrix) -> Float64Matrix:
        """log P(point | cluster), with a new cluster last."""
        width = len(self.columns)
        if (odd := next((place for place, point in enumerate(points) if len(point) != width), None)) is not None:
            raise InputError(f"points[{odd}] must have {width} numbers, for: {', '.join(self.columns)}.")
        bounded = np.array(points, np.float64).reshape(-1, width).clip(-_LARGEST, _LARGEST)
        return log_densities(self.gaussians, ((bounded - self.centre) / self.scale).clip(-_FARTHEST, _FARTHEST))

    def check(self) -> None:
        widths = {len(self.columns), len(self.centre), len(self.scale), self.gaussians.means.shape[1]}
        require(len(widths) == 1 and 1 <= len(self.columns) <= MAX_COLUMNS, "the number of columns")
        require(np.isfinite([self.centre, self.scale]).all() and (self.scale > 0).all(), "the columns' scales")


def _number(cell: object) -> float:
    """NaN where it is missing, and infinity where it is something other than a number."""
    if cell is None or (isinstance(cell, str) and cell.strip().lower() in _MISSING):
        return math.nan
    try:
        return float(cell) if isinstance(cell, str | int | float) and not isinstance(cell, bool) else math.inf
    except ValueError:
        return math.inf


def read_points(corpus: Corpus, columns: list[str] | None) -> tuple[list[str], Float64Matrix]:
    """The named columns, or else every numeric one that varies, but for the label. A missing value is NaN."""
    names = columns or [name for name in corpus.columns if name.casefold() != "label"]
    found = {}
    for name in names:
        values = np.array([_number(cell) for cell in corpus.values(name)])
        present, wrong = values[~np.isnan(values)], np.flatnonzero(np.abs(values) > _LARGEST)
        if columns and not len(present):
            raise InputError(f"No document has a `{name}`. The columns are: {', '.join(corpus.columns[:50])}.")
        if columns and len(wrong):
            raise InputError(f"`{name}` is not a number in document {wrong[0] + 1}. Mend it, or leave the cell empty.")
        if columns or (len(present) and not len(wrong) and present.min() < present.max()):
            found[name] = values
        if len(found) > MAX_COLUMNS:
            raise InputError(f"There are over {MAX_COLUMNS} numeric columns. Pick up to that many with `columns`.")
    if not found:
        raise InputError("The corpus has no numeric column that varies. Upload a table of numbers, or name `columns`.")
    return list(found), np.column_stack(list(found.values()))


def dithered(points: Float64Matrix, random: np.random.Generator) -> Float64Matrix:
    """With noise of half of each column's finest step, or every value of a count would be a cluster of no width."""
    steps = [np.diff(np.unique(column)).min(initial=2.0) * (np.ptp(column) > 0) for column in points.T]
    return points + random.normal(0, 0.5, points.shape) * np.maximum(steps, 1e-4)
