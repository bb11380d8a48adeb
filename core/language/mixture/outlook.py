"""A mixture's next word, without working out its maxent models' whole distributions."""

from dataclasses import dataclass

import numpy as np

from wordprior.core.arrays import Float64s, Int32s
from wordprior.core.language.maxent.outlook import TreeOutlook
from wordprior.core.language.model import draw_by_weight


@dataclass(frozen=True)
class MixedOutlook:
    """P(word) = listed[word] + Σ weight · member's P(word)"""

    listed: Float64s
    """The weighted sum of the components that are quick to work out in full."""
    members: list[TreeOutlook]
    weights: Float64s

    def probabilities(self, words: Int32s | None = None) -> Float64s:
        mixed = self.listed if words is None else self.listed[words]
        for weight, member in zip(self.weights, self.members, strict=True):
            mixed = mixed + weight * member.probabilities(words)
        return mixed

    def candidates(self, floor: float, first: int, last: int) -> Int32s:
        """A weighted mean reaches the floor only if one of its terms does."""
        listed = first + np.flatnonzero(self.listed[first:last] >= floor * (1 - self.weights.sum())).astype(np.int32)
        return np.unique(np.concatenate([listed, *(member.candidates(floor, first, last) for member in self.members)]))

    def draw(self, random: np.random.Generator) -> int:
        chosen = draw_by_weight(np.append(self.weights, self.listed.sum()), random)
        return self.members[chosen].draw(random) if chosen < len(self.members) else draw_by_weight(self.listed, random)
