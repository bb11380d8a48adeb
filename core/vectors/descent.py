"""What word2vec and GloVe share: two tables of vectors, updated by threads that never touch the same row.

Words are dealt into a group for each thread. In each turn, every thread takes the pairs of words from one group and
contexts from another. So there are no races, and a seed and a number of threads fix the result.
"""

from collections.abc import Callable

import numpy as np

from wordprior.core.arrays import Float32Matrix
from wordprior.core.kernels import lean_inlined, prefetch
from wordprior.core.parallel import THREADS, in_parallel

_MOST_GROUPS = 8
_WORDS_PER_GROUP = 2000
_LANES = 16


def group_count(words: int) -> int:
    return max(1, min(THREADS, _MOST_GROUPS, words // _WORDS_PER_GROUP))


def in_turns(work: Callable[[int, int], object], groups: int) -> None:
    """Calls `work` once for every ordered pair of groups."""
    for turn in range(groups):
        pairs = [(group, (group + turn) % groups) for group in range(groups)]
        in_parallel(lambda pair: work(*pair), pairs)


def new_table(words: int, dimensions: int, spread: float, random: np.random.Generator) -> Float32Matrix:
    """Random rows, padded with zeros to whole cache lines. Gradients leave the padding at zero."""
    width = -(-dimensions // _LANES) * _LANES
    memory = np.zeros(words * width + _LANES, np.float32)
    table = memory[-memory.ctypes.data // 4 % _LANES :][: words * width].reshape(words, width)
    table[:, :dimensions] = (random.random((words, dimensions), np.float32) - 0.5) * spread
    return table


@lean_inlined
def fetch_row(table: Float32Matrix, row: int) -> None:
    for axis in range(0, table.shape[1], _LANES):
        prefetch(table[row], axis)
