"""Text laid out so that a kernel can look back from any position, which lets training visit it in any order."""

from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Int32s
from wordprior.core.kernels import lean_inlined, lean_kernel
from wordprior.core.language.maxent.passages import Passage
from wordprior.core.language.maxent.tree import Tree
from wordprior.core.language.stream import END

NOWHERE = -(1 << 30)


class History(NamedTuple):
    words: Int32s
    ages: Int32s
    """How many tokens of its own document come before each position."""
    classes: Int32s
    same_class: Int32s
    """The nearest earlier position whose word has the same class, or NOWHERE."""


def history_of(passage: Passage, tree: Tree) -> History:
    classes = tree.paths[passage.words, 0]
    return History(passage.words, passage.ages, classes, links(classes, tree.classes + 1))


def links(values: Int32s, limit: int) -> Int32s:
    """For each position, the nearest earlier one with the same value, or NOWHERE."""
    earlier = np.empty_like(values)
    _link(values, np.full(limit, NOWHERE, np.int32), earlier)
    return earlier


@lean_kernel
def _link(values: Int32s, latest: Int32s, earlier: Int32s) -> None:
    for position in range(len(values)):
        earlier[position], latest[values[position]] = latest[values[position]], position


@lean_inlined
def word_before(history: History, position: int, lag: int) -> int:
    """A document begins as if sentences had just ended."""
    return history.words[position - lag] if lag <= history.ages[position] else END


@lean_inlined
def agreement(values: Int32s, ages: Int32s, position: int, earlier: int, most: int) -> int:
    """For how many tokens, up to `most`, the text before two positions of a document is the same."""
    length, most = 0, min(most, ages[earlier])
    while length < most and values[position - 1 - length] == values[earlier - 1 - length]:
        length += 1
    return length
