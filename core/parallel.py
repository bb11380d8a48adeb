"""Runs kernels side by side. They release the GIL, so threads are enough."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Protocol, TypeVar

import numpy as np

from wordprior.core.arrays import Int64s

Item = TypeVar("Item")
Result = TypeVar("Result")

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
THREADS = int(os.environ.get("WORDPRIOR_THREADS") or _CORES)


class Map(Protocol):
    """Does as `in_parallel` does, perhaps on other machines: `work` must be pure, and it and the items picklable."""

    def __call__(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]: ...


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`work` on each item, in order. Each call has its own threads, so no request queues behind another."""
    if len(items) <= 1 or THREADS == 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(min(THREADS, len(items))) as pool:
        return list(pool.map(work, items))


def blocks(offsets: Int64s, least: int) -> list[tuple[int, int]]:
    """Cuts runs into a (first, last) range per thread, even in size and of about `least` items or more."""
    runs, total = len(offsets) - 1, int(offsets[-1] - offsets[0])
    count = min(THREADS, total // least)
    if count <= 1:
        return [(0, runs)]
    cuts = np.searchsorted(offsets, offsets[0] + total * np.arange(1, count) // count)
    return list(pairwise(sorted({0, *cuts.tolist(), runs})))
