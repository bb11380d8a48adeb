"""Many strings in one UTF-8 buffer, so that kernels read them with no Python object apiece."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from wordprior.core.arrays import Bytes, Int64s, require_offsets
from wordprior.core.bundle import stored
from wordprior.core.errors import InputError


@stored("strings")
class Strings(NamedTuple):
    """String i is `data[offsets[i]:offsets[i + 1]]`. Both arrays are writable: numba compiles anew for read-only."""

    data: Bytes
    offsets: Int64s

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @property
    def spans(self) -> tuple[Bytes, Int64s, Int64s]:
        """The bytes, and where each string starts and ends."""
        return self.data, self.offsets[:-1], self.offsets[1:]

    def get(self, index: int) -> str:
        return self.data[self.offsets[index] : self.offsets[index + 1]].tobytes().decode()

    def pick(self, indices: NDArray[np.integer[Any]]) -> list[str]:
        picked: list[str] = self.to_arrow().take(indices).to_pylist()
        return picked

    def take(self, indices: NDArray[np.integer[Any]]) -> "Strings":
        return strings_from_arrow(self.to_arrow().take(indices))

    def between(self, first: int, last: int) -> "Strings":
        """Strings `first` up to `last`, sharing this buffer."""
        start = self.offsets[first]
        return Strings(self.data[start : self.offsets[last]], self.offsets[first : last + 1] - start)

    def to_list(self) -> list[str]:
        strings: list[str] = self.to_arrow().to_pylist()
        return strings

    def to_arrow(self) -> pa.LargeStringArray:
        return pa.LargeStringArray.from_buffers(self.size, pa.py_buffer(self.offsets), pa.py_buffer(self.data))

    def check(self) -> None:
        require_offsets(self.offsets, self.size, len(self.data), "strings")
        self.to_arrow().validate(full=True)


def strings_from(texts: Sequence[str]) -> Strings:
    try:
        if len(texts) == 1:  # the usual request, for which Arrow's set-up would cost more than the work
            data = np.frombuffer(bytearray(texts[0], "utf-8"), np.uint8)
            return Strings(data, np.array((0, len(data)), np.int64))
        return strings_from_arrow(pa.array(texts, pa.large_string()))
    except UnicodeEncodeError as error:
        raise InputError("The text holds half of a surrogate pair; send well-formed Unicode.") from error


def strings_from_arrow(column: pa.Array | pa.ChunkedArray) -> Strings:
    """A column of strings with no nulls."""
    column = column.cast(pa.large_string())
    array = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    if len(array) == 0:
        return Strings(np.zeros(0, np.uint8), np.zeros(1, np.int64))
    offsets = np.frombuffer(array.buffers()[1], np.int64)[array.offset : array.offset + len(array) + 1]
    data = np.frombuffer(array.buffers()[2], np.uint8)[offsets[0] : offsets[-1]]
    return Strings(np.require(data, requirements="W"), offsets - offsets[0])
