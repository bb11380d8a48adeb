"""A sparse matrix that kernels read and models store."""

from typing import Any, NamedTuple

import numpy as np

from wordprior.core.arrays import (
    Float32Matrix,
    Float32s,
    Int32s,
    Int64s,
    offsets_of,
    require,
    require_ids,
    require_offsets,
)
from wordprior.core.bundle import stored
from wordprior.core.kernels import fast_kernel, lean_kernel, prefetch
from wordprior.core.parallel import blocks, in_parallel

_ENTRIES_PER_THREAD = 50_000


@stored("sparse")
class Sparse(NamedTuple):
    """Compressed rows: row i has `values[j]` in `columns[j]` for j from `offsets[i]` up to `offsets[i + 1]`."""

    offsets: Int64s
    columns: Int32s
    values: Float32s
    width: int

    @property
    def height(self) -> int:
        return len(self.offsets) - 1

    def row(self, index: int) -> tuple[Int32s, Float32s]:
        entries = slice(self.offsets[index], self.offsets[index + 1])
        return self.columns[entries], self.values[entries]

    def between(self, first: int, last: int) -> "Sparse":
        """Rows `first` up to `last`, sharing these arrays."""
        start, end = self.offsets[first], self.offsets[last]
        return Sparse(
            self.offsets[first : last + 1] - start, self.columns[start:end], self.values[start:end], self.width
        )

    def rows(self) -> Int32s:
        """The row of each entry."""
        return np.repeat(np.arange(self.height, dtype=np.int32), np.diff(self.offsets))

    def with_values(self, values: Any) -> "Sparse":
        return self._replace(values=np.asarray(values, np.float32))

    def where(self, kept: Any) -> "Sparse":
        """The entries whose flag is set."""
        return Sparse(offsets_of(kept)[self.offsets], self.columns[kept], self.values[kept], self.width)

    def normalized(self) -> "Sparse":
        """With every row that is not all zeros scaled to length 1."""
        values = np.empty_like(self.values)
        _normalize(self, values)
        return self.with_values(values)

    def transposed(self) -> "Sparse":
        """The transpose, whose rows list their columns in rising order."""
        shares = blocks(self.offsets, _ENTRIES_PER_THREAD)
        # A counting sort, in which each thread fills its own stretch of every new row.
        cursors = np.zeros((len(shares), self.width), np.int64)
        in_parallel(lambda share: _count_columns(self, *shares[share], cursors[share]), range(len(shares)))
        offsets = offsets_of(cursors.sum(axis=0))
        cursors = offsets[:-1] + np.cumsum(cursors, axis=0) - cursors
        result = Sparse(offsets, np.empty_like(self.columns), np.empty_like(self.values), self.height)
        in_parallel(lambda share: _scatter(self, *shares[share], cursors[share], result), range(len(shares)))
        return result

    def times(self, dense: Float32Matrix, out: Float32Matrix | None = None) -> Float32Matrix:
        """The product with a dense matrix of `width` rows."""
        product = np.empty((self.height, dense.shape[1]), np.float32) if out is None else out
        in_parallel(lambda rows: _multiply(self, *rows, dense, product), blocks(self.offsets, _ENTRIES_PER_THREAD))
        return product

    def to_scipy(self) -> Any:
        from scipy.sparse import csr_array

        return csr_array((self.values, self.columns, self.offsets), (self.height, self.width), copy=True)

    def check(self) -> None:
        require_offsets(self.offsets, self.height, len(self.columns), "a sparse matrix")
        require_ids(self.columns, self.width, "a sparse matrix's columns")
        require(len(self.values) == len(self.columns) and np.isfinite(self.values).all(), "a sparse matrix's values")


def sparse_from(matrix: Any) -> Sparse:
    """From any of SciPy's sparse formats."""
    rows = matrix.tocsr()
    offsets, columns = np.asarray(rows.indptr, np.int64), np.asarray(rows.indices, np.int32)
    return Sparse(offsets, columns, np.asarray(rows.data, np.float32), int(rows.shape[1]))


@lean_kernel
def _normalize(matrix: Sparse, normalized: Float32s) -> None:
    offsets, _, values, _ = matrix
    for row in range(len(offsets) - 1):
        squares = 0.0
        for entry in range(offsets[row], offsets[row + 1]):
            squares += values[entry] * values[entry]
        scale = 1 / np.sqrt(squares) if squares > 0 else 0.0
        for entry in range(offsets[row], offsets[row + 1]):
            normalized[entry] = values[entry] * scale


@lean_kernel
def _count_columns(matrix: Sparse, first: int, last: int, counts: Int64s) -> None:
    for entry in range(matrix.offsets[first], matrix.offsets[last]):
        counts[matrix.columns[entry]] += 1


@lean_kernel
def _scatter(matrix: Sparse, first: int, last: int, cursors: Int64s, transpose: Sparse) -> None:
    offsets, columns, values, _ = matrix
    _, new_columns, new_values, _ = transpose
    for row in range(first, last):
        for entry in range(offsets[row], offsets[row + 1]):
            place = cursors[columns[entry]]
            cursors[columns[entry]] = place + 1
            new_columns[place], new_values[place] = row, values[entry]


@fast_kernel
def _multiply(matrix: Sparse, first: int, last: int, dense: Float32Matrix, product: Float32Matrix) -> None:
    offsets, columns, values, _ = matrix
    width, flat = dense.shape[1], dense.ravel()
    for row in range(first, last):
        for axis in range(width):
            product[row, axis] = 0
        for entry in range(offsets[row], offsets[row + 1]):
            # The rows of `dense` are read at random, so waiting for memory would be most of the time.
            ahead = columns[min(entry + 8, len(columns) - 1)] * width
            for line in range(0, width, 16):
                prefetch(flat, ahead + line)
            column, value = np.uint32(columns[entry]), values[entry]
            for axis in range(width):
                product[row, axis] += value * dense[column, axis]
