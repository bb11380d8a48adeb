"""The parameters of an HMM as a user gives them: all of them, or those that training should start from."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Float64Matrix, Float64s
from wordprior.core.errors import InputError
from wordprior.core.sequence.hmm import HiddenMarkovModel
from wordprior.core.text.strings import strings_from
from wordprior.core.text.vocabulary import vocabulary_of

MAX_STATES = 2_000
MAX_EMISSIONS = 50_000_000
_ROUNDING = 0.005
"""How far from 1 a row may sum, so that 0.333 three times is a row."""


class Parameters(NamedTuple):
    states: list[str] | None = None
    symbols: list[str] | None = None
    start: Float64s | None = None
    transitions: Float64Matrix | None = None
    emissions: Float64Matrix | None = None

    def missing(self) -> list[str]:
        return [name for name, value in self._asdict().items() if value is None]

    def model(self) -> HiddenMarkovModel:
        states, symbols, start, transitions, emissions = self
        if states is None or symbols is None or start is None or transitions is None or emissions is None:
            names = ", ".join(f"`{name}`" for name in self.missing())
            raise InputError(f"Give a `corpus` to learn from, or all the parameters. Missing: {names}.")
        return HiddenMarkovModel(states, vocabulary_of(strings_from(symbols)), start, transitions, emissions)


def require_size(states: int, symbols: int) -> None:
    if states > MAX_STATES or states * symbols > MAX_EMISSIONS:
        raise InputError(
            f"An HMM may have {MAX_STATES:,} states, and {MAX_EMISSIONS:,} for states times symbols; "
            f"this one has {states:,} states and {symbols:,} symbols. Use fewer."
        )


def parameters_from(
    states: int | list[str] | None,
    symbols: list[str] | None,
    start: list[float] | None,
    transitions: list[list[float]] | None,
    emissions: list[list[float]] | None,
) -> Parameters:
    """Checks what is given, and makes its rows sum to exactly 1. States that are only counted are named 0, 1, …"""
    if states is None and (rows := start or transitions or emissions):
        states = len(rows)
    require_size(states if isinstance(states, int) else len(states or ()), len(symbols or ()))
    names = list(map(str, range(states))) if isinstance(states, int) else states
    for field, listed in (("states", names), ("symbols", symbols)):
        if listed and len(set(listed)) < len(listed):
            raise InputError(f"`{field}` lists {Counter(listed).most_common(1)[0][0]!r} twice. Names must differ.")
    if emissions is not None and symbols is None:
        raise InputError("`emissions` needs `symbols`, to name its columns.")
    labels, columns = names or [], len(symbols or ())
    return Parameters(
        names,
        symbols,
        None if start is None else _distribution("`start`", start, len(labels), "state"),
        None if transitions is None else _matrix("transitions", transitions, labels, len(labels), "state"),
        None if emissions is None else _matrix("emissions", emissions, labels, columns, "symbol"),
    )


def _matrix(field: str, rows: list[list[float]], states: list[str], columns: int, column: str) -> Float64Matrix:
    if len(rows) != len(states):
        raise InputError(f"`{field}` has {len(rows)} rows. Give it one for each of the {len(states)} states.")
    places = (f"Row {number} of `{field}` (state {state!r})" for number, state in enumerate(states))
    return np.array([_distribution(place, row, columns, column) for place, row in zip(places, rows, strict=True)])


def _distribution(place: str, values: list[float], size: int, column: str) -> Float64s:
    if len(values) != size:
        raise InputError(f"{place} has {len(values)} numbers. Give it one for each of the {size} {column}s.")
    row = np.array(values, np.float64)
    if not ((row >= 0) & (row <= 1 + _ROUNDING)).all():
        raise InputError(f"{place} holds a number that is no probability. Keep each between 0 and 1.")
    total = float(row.sum())
    if abs(total - 1) > _ROUNDING:
        raise InputError(f"{place} sums to {total:.6g}. Make it sum to 1.")
    return row if abs(total - 1) < 1e-12 else row / total  # a row read from a model comes back bit for bit
