"""Conversions inside kernels. To a type checker their results are the plain numbers that they stand for."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

wide = cast(Callable[[Any], int], np.int64)
"""A helper is compiled anew for each type and each literal that it is given, unless they are widened first."""
unsigned = cast(Callable[[Any], int], np.uint64)
"""An index that cannot be negative needs no test for wrapping round, which would keep a loop from vectorizing."""
narrow = cast(Callable[[Any], int], np.uint32)
"""The same for indices that are added to others."""
single = cast(Callable[[Any], float], np.float32)
