"""The table of results."""

import contextlib
import os
import platform
import re
from pathlib import Path
from typing import NamedTuple

import psutil


class Row(NamedTuple):
    family: str
    what: str
    ours: float
    peer: str
    theirs: float
    unit: str
    higher_is_better: bool
    floor: float | None
    """The least ratio that passes."""
    carrying: float | None = None
    """The seconds that HTTP and parsing the request would take, with no work done."""

    @property
    def ratio(self) -> float:
        """Above 1, wordprior is ahead."""
        better, worse = (self.ours, self.theirs) if self.higher_is_better else (self.theirs, self.ours)
        return better / worse if worse else float("inf")

    @property
    def missed(self) -> bool:
        return self.floor is not None and not self.ratio >= self.floor

    def markdown(self) -> str:
        floor = "" if self.floor is None else f"{self.floor:g}×{' **missed**' * self.missed}"
        ours, theirs = (_quantity(value, self.unit) for value in (self.ours, self.theirs))
        carrying = "" if self.carrying is None else _quantity(self.carrying, "s")
        cells = self.family, self.what, ours, self.peer, theirs, f"{self.ratio:.2f}×", floor, carrying
        return f"| {' | '.join(cells)} |"


def table(rows: list[Row]) -> str:
    """Worst ratio first."""
    header = [
        "| Family | What | wordprior | Beside | Its figure | Ratio | Floor | Transport alone |",
        "|---|---|--:|---|--:|--:|--:|--:|",
    ]
    return "\n".join(header + [row.markdown() for row in sorted(rows, key=lambda row: row.ratio)])


def machine() -> str:
    processor = platform.processor() or platform.machine()
    with contextlib.suppress(OSError):
        if found := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            processor = found[1]
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory = psutil.virtual_memory().total / 2**30
    return f"{processor}, {cores} cores, {memory:.0f} GiB, {platform.system()}, Python {platform.python_version()}"


def _quantity(value: float, unit: str) -> str:
    if unit == "s" and value < 1:
        value, unit = value * 1000, "ms"
    return f"{value:,.0f} {unit}" if abs(value) >= 1000 else f"{value:.{4 if value >= 100 else 3}g} {unit}"
