"""The k highest scores. Ties go to the lower id, so a ranking never depends on the order of offers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordprior.core.arrays import Float64s, Int64s
from wordprior.core.kernels import inlined, kernel


@inlined
def _worse(score: float, item: int, other_score: float, other_item: int) -> bool:
    return score < other_score or (score == other_score and item > other_item)


@inlined
def _replace_worst(scores: Float64s, items: Int64s, size: int, score: float, item: int) -> None:
    slot, child = 0, 1
    while child < size:
        if child + 1 < size and _worse(scores[child + 1], items[child + 1], scores[child], items[child]):
            child += 1
        if not _worse(scores[child], items[child], score, item):
            break
        scores[slot], items[slot] = scores[child], items[child]
        slot, child = child, 2 * child + 1
    scores[slot], items[slot] = score, item


@inlined
def new_heap(k: int) -> tuple[Float64s, Int64s]:
    """A heap of k ≥ 1 vacant places. `scores[0]` is always the score to beat."""
    return np.full(k, -np.inf), np.full(k, -1, np.int64)


@inlined
def offer(scores: Float64s, items: Int64s, score: float, item: int) -> None:
    """Keeps the item if it is among the best so far. A score of −∞ is never kept."""
    if _worse(scores[0], items[0], score, item):
        _replace_worst(scores, items, len(scores), score, item)


@kernel
def sort_heap(scores: Float64s, items: Int64s) -> int:
    """Sorts a heap in place, best first, and returns how many of its places are filled."""
    filled = len(scores)
    for size in range(len(scores) - 1, -1, -1):
        score, item = scores[size], items[size]
        worst_score, worst_item = scores[0], items[0]
        _replace_worst(scores, items, size, score, item)
        scores[size], items[size] = worst_score, worst_item
        filled -= worst_item < 0
    return filled


@kernel
def top_k(values: NDArray[np.floating[Any]], k: int) -> Int64s:
    """The positions of the k highest values above −∞, best first."""
    scores, items = new_heap(max(1, min(k, len(values))))
    for position in range(len(values)):
        if values[position] > scores[0]:
            offer(scores, items, values[position], position)
    return items[: min(k, sort_heap(scores, items))]
