"""Splits the lines of an ARPA section into numbers and words."""

from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Bytes, Float32s, Int64s
from wordprior.core.kernels import lean_inlined, lean_kernel

FINE, WRONG_FIELDS, BAD_LOGPROB, BAD_BACKOFF = range(4)
LOWEST = -100.0
"""Lower log₁₀ values, −inf among them, are raised to this. It is also what KenLM gives a missing `<unk>`."""
HIGHEST_LOGPROB = 1.0
"""Some toolkits round a little above 0. More than this is no log probability."""

_TAB, _NEWLINE, _RETURN, _BLANK, _BACKSLASH, _PLUS, _MINUS, _POINT, _ZERO, _E, _I, _N, _F = b"\t\n\r \\+-.0einf"
_LOWER_CASE = 0x20
_TENTHS = 10.0 ** -np.arange(32)


class Entries(NamedTuple):
    """Entry i's words are spans `i * order` and on of the text."""

    logprobs: Float32s
    backoffs: Float32s
    starts: Int64s
    ends: Int64s


def room_for_entries(size: int, order: int) -> Entries:
    """Enough for any text of this size, since each field takes at least two bytes."""
    most = size // (2 * order + 2) + 2
    return Entries(*np.empty((2, most), np.float32), *np.empty((2, most * order), np.int64))


@lean_inlined
def _is_gap(byte: int) -> bool:
    return (byte == _BLANK) | (byte == _TAB) | (byte == _RETURN)


@lean_inlined
def _next_field(text: Bytes, position: int) -> tuple[int, int]:
    """It is empty at the end of the line."""
    while _is_gap(text[np.uint64(position)]):
        position += 1
    start = position
    while text[np.uint64(position)] > _BLANK or not (_is_gap(text[position]) or text[position] == _NEWLINE):
        position += 1
    return start, position


@lean_inlined
def _digits(text: Bytes, position: int, value: float) -> tuple[int, float]:
    while 0 <= text[np.uint64(position)] - _ZERO <= 9:
        value = value * 10 + (text[np.uint64(position)] - _ZERO)
        position += 1
    return position, value


@lean_inlined
def _sign(text: Bytes, position: int) -> tuple[int, float]:
    is_minus = text[position] == _MINUS
    return position + int(is_minus or text[position] == _PLUS), -1.0 if is_minus else 1.0


@lean_inlined
def _number(text: Bytes, start: int, end: int) -> float:
    """A decimal with or without an exponent, or `-inf`. Anything else is NaN."""
    first, sign = _sign(text, start)
    position, value = _digits(text, first, 0.0)
    digits, decimals = position - first, 0
    if text[position] == _POINT:
        point = position
        position, value = _digits(text, point + 1, value)
        decimals = position - point - 1
    if digits + decimals == 0:
        spelt = end - first in (3, 8) and text[first] | _LOWER_CASE == _I
        spelt = spelt and text[first + 1] | _LOWER_CASE == _N and text[first + 2] | _LOWER_CASE == _F
        return sign * np.inf if spelt else np.nan
    value *= _TENTHS[decimals] if decimals < len(_TENTHS) else 10.0**-decimals
    if text[position] | _LOWER_CASE == _E:
        first, direction = _sign(text, position + 1)
        position, exponent = _digits(text, first, 0.0)
        value *= 10.0 ** (direction * exponent) if position > first else np.nan
    return sign * value if position == end else np.nan


@lean_kernel
def parse_entries(text: Bytes, order: int, entries: Entries) -> tuple[int, int, int, int]:
    """Reads whole lines up to a heading, a fault or the text's end, which is a newline.

    Returns the numbers of entries, bytes and lines before that point, and the fault.
    """
    logprobs, backoffs, starts, ends = entries
    count = line_start = lines = 0
    while line_start < len(text):
        start, position = _next_field(text, line_start)
        if text[start] == _BACKSLASH:
            break
        if position > start:
            logprob = _number(text, start, position)
            if not logprob <= HIGHEST_LOGPROB:
                return count, line_start, lines, BAD_LOGPROB
            for word in range(count * order, (count + 1) * order):
                start, position = _next_field(text, position)
                starts[word], ends[word] = start, position
            if start == position:
                return count, line_start, lines, WRONG_FIELDS
            start, position = _next_field(text, position)
            backoff = _number(text, start, position) if position > start else 0.0
            start, position = _next_field(text, position)
            if position > start:
                return count, line_start, lines, WRONG_FIELDS
            if not backoff <= -LOWEST:
                return count, line_start, lines, BAD_BACKOFF
            logprobs[count], backoffs[count] = max(logprob, LOWEST), max(backoff, LOWEST)
            count += 1
        line_start, lines = position + 1, lines + 1
    return count, line_start, lines, FINE
