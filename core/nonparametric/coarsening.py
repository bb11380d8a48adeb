"""Merges clusters of texts that differ only in ways that nobody would call a topic.

No topic is truly a multinomial, so with enough text the posterior keeps adding clusters for wording and style.
A coarsened posterior (Miller and Dunson 2019) raises the likelihood to a power below 1, and keeps only what a few
words of each text would show.
"""

import numpy as np

from wordprior.core.arrays import Int32s
from wordprior.core.nonparametric.mixture import State, settled
from wordprior.core.nonparametric.multinomial import Multinomial

_USUAL_EVIDENCE = 5.0
_SHORTEST = 8  # words; the clusters of shorter texts need merging too
_SWALLOWED = 0.75
_STAGES = (1.65, 1.35, 1.15, 1.0)


def coarsen(state: State[Multinomial], evidence: float | None, random: np.random.Generator) -> tuple[Int32s, float]:
    """The seating when an average item counts as `evidence` words, and that number.

    By default it is 5, raised for as long as one cluster swallows a corpus that is all on one broad subject.
    """
    length = max(len(state.family.items.columns) / state.family.size, _SHORTEST)
    words = evidence or _USUAL_EVIDENCE
    while True:
        seating = _coarsened(state, words / length, random)
        if evidence or words >= length or np.mean(seating == 0) <= _SWALLOWED:
            return seating, words
        words *= 1.25


def _coarsened(state: State[Multinomial], power: float, random: np.random.Generator) -> Int32s:
    """The power falls in stages, and the items resettle after each."""
    for stage in _STAGES:
        state = settled(state, min(1.0, power * stage), random)
    return state.seating
