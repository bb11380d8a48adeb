"""P(written | meant), as the likeliest way to cut both words into pieces and edit one into the other.

This is the channel of Brill and Moore (2000): an edit α → β rewrites up to three letters (`ph` → `f`), and its
probability depends on whether α lies at the start of the word, inside it or at its end.
"""

from typing import Annotated, NamedTuple

import numpy as np

from wordprior.core.arrays import Bytes, Int32Matrix, Int32s, require, require_ids
from wordprior.core.bundle import stored
from wordprior.core.kernels import inlined, lean_inlined, lean_kernel
from wordprior.core.spelling.letters import LONGEST_WORD

LONGEST_PIECE = 3
EMPTY, NO_PIECE = 0, 1
START, INSIDE, END = range(3)
STEPS_PER_NAT = 8
"""Costs are −log P, rounded to bytes so that the table stays in the CPU's cache."""
NEVER = 255
SHARPNESS, REFUND = 1.25, 1.7
"""Costs are scaled up, and a little given back: independent edits would make wild misspellings far too likely."""
_DETOUR = 2
"""How far an alignment may stray from the diagonal, beyond the difference in length."""


@stored("spelling-channel")
class Channel(NamedTuple):
    classes: Bytes
    """By code point. Rare letters share class 0."""
    longer: Int32Matrix
    """[piece, class]: the piece with one more letter, or NO_PIECE."""
    costs: Annotated[Bytes, 3]
    """[place, meant piece, written piece]."""
    # Slips of the hand cost the same whatever the letters, so that they need no pieces.
    swap: int
    doubling: int
    undoubling: int

    def check(self) -> None:
        pieces, classes = self.longer.shape
        shaped = self.costs.shape == (3, pieces, pieces) and self.costs.flags.c_contiguous
        require(shaped and pieces > NO_PIECE and classes > 0, "the channel's tables differ in size")
        require_ids(self.classes, classes, "classes of letters")
        require_ids(self.longer, pieces, "pieces of words")
        require(all(0 <= cost <= NEVER for cost in (self.swap, self.doubling, self.undoubling)), "a slip's cost")


@inlined
def new_tables() -> tuple[Int32Matrix, Int32Matrix, Int32Matrix]:
    """Room for the pieces of a meant and of a written word, and for aligning them."""
    rows = LONGEST_WORD + 1
    pieces = (rows, LONGEST_PIECE + 1)
    return np.empty(pieces, np.int32), np.empty(pieces, np.int32), np.empty((rows, rows), np.int32)


@lean_inlined
def find_pieces(channel: Channel, word: Int32s, pieces: Int32Matrix) -> None:
    """`pieces[end, length]` becomes the piece `word[end - length:end]`."""
    classes, longer = channel.classes, channel.longer
    for length in range(LONGEST_PIECE + 1):
        pieces[0, length] = NO_PIECE if length else EMPTY
    for end in range(1, len(word) + 1):
        letter = classes[word[end - 1]] if word[end - 1] < len(classes) else 0
        pieces[end, 0] = EMPTY
        for length in range(1, LONGEST_PIECE + 1):
            pieces[end, length] = longer[pieces[end - 1, length - 1], letter]


@lean_inlined
def _shared_ends(meant: Int32s, written: Int32s) -> tuple[int, int]:
    """How many letters at the start and at the end are the same, and too far from a difference to be edited."""
    shortest, head, tail = min(len(meant), len(written)), 0, 0
    while head < shortest and meant[head] == written[head]:
        head += 1
    while head + tail < shortest and meant[len(meant) - 1 - tail] == written[len(written) - 1 - tail]:
        tail += 1
    return max(0, head - LONGEST_PIECE + 1), max(0, tail - LONGEST_PIECE + 1)


@lean_kernel
def edit_cost(
    channel: Channel,
    meant: Int32s,
    written: Int32s,
    meant_pieces: Int32Matrix,
    written_pieces: Int32Matrix,
    table: Int32Matrix,
    limit: float,
) -> float:
    """−log P(written | meant, a mistake), or ∞ once it is bound to pass the limit.

    table[i, j] = min over edits α → β of table[i − |α|, j − |β|] + cost(α → β); a letter left alone is free.
    """
    costs = channel.costs
    head, tail = _shared_ends(meant, written)
    last_row, last_column = len(meant) - tail, len(written) - tail
    below, above = min(0, last_column - last_row) - _DETOUR, max(0, last_column - last_row) + _DETOUR
    hopeless_rows = 0
    for i in range(head, last_row + 1):
        for j in range(head, last_column + 1):
            table[i, j] = 0 if i == j == head else 1 << 20
        first, last = max(head, i + below), min(last_column, i + above)
        for taken in range(1, min(LONGEST_PIECE, i - head) + 1):
            piece = meant_pieces[i, taken]
            if piece != NO_PIECE:
                place = START if i == taken else END if i == len(meant) else INSIDE
                for j in range(first, last + 1):
                    best = table[i, j]
                    for given in range(min(LONGEST_PIECE, j - head) + 1):
                        best = min(best, table[i - taken, j - given] + costs[place, piece, written_pieces[j, given]])
                    table[i, j] = best
        place = START if i == 0 else END if i == len(meant) else INSIDE
        least = 1 << 20
        for j in range(first, last + 1):
            best = table[i, j]
            if j > head:
                best = min(best, table[i, j - 1] + costs[place, EMPTY, written_pieces[j, 1]])
            if i > head and j > head:
                if meant[i - 1] == written[j - 1]:
                    best = min(best, table[i - 1, j - 1])
                    if j - 1 > head and written[j - 2] == written[j - 1]:
                        best = min(best, table[i, j - 1] + channel.doubling)
                    if i - 1 > head and meant[i - 2] == meant[i - 1]:
                        best = min(best, table[i - 1, j] + channel.undoubling)
                elif min(i, j) - 1 > head and meant[i - 1] == written[j - 2] and meant[i - 2] == written[j - 1]:
                    best = min(best, table[i - 2, j - 2] + channel.swap)
            table[i, j] = best
            least = min(least, best)
        hopeless_rows = hopeless_rows + 1 if least > (limit + REFUND) * STEPS_PER_NAT else 0
        if hopeless_rows == LONGEST_PIECE:
            return np.inf
    return float(table[last_row, last_column] / STEPS_PER_NAT - REFUND)
