"""Array types, and checks of the ids and offsets that kernels follow without bounds checks."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from wordprior.core.errors import MalformedModelError

# In a stored model these are checked on loading: one dimension, unless annotated with another number.
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
UInt64s = NDArray[np.uint64]
Float32s = NDArray[np.float32]
Float64s = NDArray[np.float64]
Int32Matrix = Annotated[Int32s, 2]
Float32Matrix = Annotated[Float32s, 2]
Float64Matrix = Annotated[Float64s, 2]


def offsets_of(lengths: NDArray[np.integer[Any]] | list[int]) -> Int64s:
    """Where each of consecutive runs begins, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    offsets[1:] = np.cumsum(lengths)
    return offsets


def require(condition: object, what: str) -> None:
    if not condition:
        raise MalformedModelError(f"The model is malformed: {what}.")


def require_ids(ids: NDArray[np.integer[Any]], limit: int, what: str, least: int = 0) -> None:
    """Every id lies in [least, limit)."""
    require(ids.size == 0 or (ids.min() >= least and ids.max() < limit), f"{what} are out of range")


def require_offsets(offsets: NDArray[np.integer[Any]], runs: int, total: int, what: str) -> None:
    """The offsets cut `total` items into `runs` consecutive runs."""
    bounded = runs >= 0 and len(offsets) == runs + 1 and offsets[0] == 0 and offsets[-1] == total
    require(bounded and (offsets[1:] >= offsets[:-1]).all(), f"the offsets of {what} are out of order")
