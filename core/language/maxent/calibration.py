"""Scales each family of weights to suit held-out text. On a small corpus they have learnt it too well."""

import numpy as np

from wordprior.core.language.maxent.network import Network
from wordprior.core.language.maxent.passages import passages_of
from wordprior.core.language.maxent.scoring import token_probabilities
from wordprior.core.language.stream import UNKNOWN, Stream, split

_TURNS = ("contexts", "outputs", "topics", "recency", "contexts", "outputs")
_LEAST_TOKENS = 100
_MOST_TOKENS = 16_000
_PROBE = 0.25


def scaled(network: Network, factors: dict[str, float]) -> Network:
    changed = {name: getattr(network.weights, name) * np.float32(factor) for name, factor in factors.items()}
    return network._replace(weights=network.weights._replace(**changed))


def best_factors(network: Network, held_out: Stream) -> dict[str, float]:
    """The log-likelihood is concave in each factor, so each in turn moves to the top of a parabola through it."""
    sample = split(held_out, 1.0, _MOST_TOKENS)[1] if len(held_out.ids) > 1.5 * _MOST_TOKENS else held_out
    passages, known = passages_of(sample), sample.ids != UNKNOWN
    factors = dict.fromkeys(_TURNS, 1.0)

    def likelihood(name: str, change: float) -> float:
        trial = scaled(network, factors | {name: factors[name] + change})
        probabilities = np.concatenate([token_probabilities(trial, passage) for passage in passages])
        return float(np.log(probabilities[known]).sum())

    for name in _TURNS if np.count_nonzero(known) >= _LEAST_TOKENS else ():
        lower, middle, upper = (likelihood(name, change) for change in (-_PROBE, 0, _PROBE))
        curvature = 2 * middle - lower - upper + 1  # the 1 holds a factor still when the text says nothing of it
        factors[name] = min(max(factors[name] + _PROBE * (upper - lower) / (2 * curvature), 0.1), 2.0)
    return factors
