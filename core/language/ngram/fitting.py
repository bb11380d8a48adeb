"""Chooses the discounts and concentrations under which held-out text is likeliest."""

from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Float64Matrix, Float64s, Int32s
from wordprior.core.kernels import lean_kernel
from wordprior.core.language.ngram.lookup import Paths
from wordprior.core.language.ngram.seating import (
    CLASS_FLOORS,
    CLASSES,
    TABLE_POWER,
    Parameters,
    Seating,
    class_of,
    uniform_probability,
)
from wordprior.core.language.ngram.trie import Trie
from wordprior.core.text.vocabulary import ABSENT

PRIOR_STRENGTH = 10.0
"""Pulls the parameters toward their usual values, which matters only when there are a few dozen held-out tokens."""
LOG_CONCENTRATION_BOUNDS = (-5.0, 12.0)


class Evidence(NamedTuple):
    """All that the likelihood of held-out tokens depends on. Matrices have a row per token and a column per order."""

    weights: Float64s
    customers: Float64Matrix
    tables: Float64Matrix
    restaurants: np.ndarray[tuple[int, int], np.dtype[np.int32]]
    """The row of `totals` for the token's context, or ABSENT."""
    totals: Float64Matrix
    """A context's tables in each class, and last its customers."""
    uniform: float


def evidence_of(trie: Trie, seating: Seating, paths: Paths, weights: Float64s) -> Evidence:
    contexts, ngrams = np.ascontiguousarray(paths.contexts.T), np.ascontiguousarray(paths.ngrams.T)
    seen = contexts != ABSENT
    distinct, rows = np.unique(contexts[seen], return_inverse=True)
    restaurants = np.full_like(contexts, ABSENT)
    restaurants[seen], restaurants[:, 0] = rows + 1, 0
    firsts = np.concatenate([[0], trie.nodes.firsts[distinct]], dtype=np.int32)
    lasts = np.concatenate([[trie.levels[1]], trie.nodes.firsts[distinct + 1]], dtype=np.int32)
    totals = np.zeros((len(firsts), CLASSES + 1))
    _add_up(seating, firsts, lasts, totals)
    customers, tables = (np.where(ngrams != ABSENT, column[ngrams], 0).astype(np.float64) for column in seating)
    return Evidence(weights, customers, tables, restaurants, totals, uniform_probability(trie))


@lean_kernel
def _add_up(seating: Seating, firsts: Int32s, lasts: Int32s, totals: Float64Matrix) -> None:
    customers, tables = seating
    for context in range(len(firsts)):
        for node in range(firsts[context], lasts[context]):
            totals[context, class_of(customers[node])] += tables[node]
            totals[context, CLASSES] += customers[node]


def log_likelihood(evidence: Evidence, parameters: Parameters) -> tuple[float, Parameters]:
    """Of the held-out tokens, with its gradient."""
    gradient = Parameters(np.zeros_like(parameters.discounts), np.zeros_like(parameters.concentrations))
    order = len(parameters.concentrations)
    return _log_likelihood(
        evidence, parameters, gradient, np.empty(order + 1), np.empty(order), np.empty(order)
    ), gradient


@lean_kernel
def _log_likelihood(
    evidence: Evidence,
    parameters: Parameters,
    gradient: Parameters,
    chain: Float64s,
    passed: Float64s,
    scales: Float64s,
) -> float:
    """Runs up the orders for each token's probability, keeping each step's in `chain`, then back for the gradient."""
    weights, customers, tables, restaurants, totals, uniform = evidence
    (discounts, concentrations), (by_discount, by_concentration) = parameters, gradient
    total, chain[0] = 0.0, uniform
    for token in range(len(weights)):
        depth = 0
        while depth < len(concentrations) and restaurants[token, depth] != ABSENT:
            restaurant, shared = restaurants[token, depth], concentrations[depth]
            if totals[restaurant, CLASSES] == 0:
                break
            for kind in range(CLASSES):
                shared += discounts[depth, kind] * totals[restaurant, kind]
            own = customers[token, depth] - discounts[depth, class_of(customers[token, depth])] * tables[token, depth]
            scales[depth] = 1 / (concentrations[depth] + totals[restaurant, CLASSES])
            passed[depth] = shared * scales[depth]
            chain[depth + 1] = own * scales[depth] + passed[depth] * chain[depth]
            depth += 1
        total += weights[token] * np.log(chain[depth])
        slope = weights[token] / chain[depth]
        for step in range(depth - 1, -1, -1):
            restaurant, scaled = restaurants[token, step], slope * scales[step]
            by_concentration[step] += scaled * (chain[step] - chain[step + 1])
            by_discount[step, class_of(customers[token, step])] -= scaled * tables[token, step]
            for kind in range(CLASSES):
                by_discount[step, kind] += scaled * chain[step] * totals[restaurant, kind]
            slope *= passed[step]
    return total


def usual_parameters(order: int, discount: float | None = None, concentration: float | None = None) -> Parameters:
    """With the same discount and concentration throughout: those given, or values that suit most text."""
    return Parameters(
        np.full((order, CLASSES), 0.75 if discount is None else float(discount)),
        np.full(order, 1.0 if concentration is None else float(concentration)),
    )


def fit(evidence: Evidence, start: Parameters, *, fix_discounts: bool, fix_concentrations: bool) -> Parameters:
    """L-BFGS from `start`, which is also the centre of a weak prior. Discounts are bounded so that d·t < c."""
    if fix_discounts and fix_concentrations:
        return start
    from scipy.optimize import Bounds, minimize

    order, tokens = len(start.concentrations), float(evidence.weights.sum()) + PRIOR_STRENGTH
    ceilings = np.power(CLASS_FLOORS, 1 - TABLE_POWER)
    # The likelihood is far flatter in log θ than in d; stretching θ's axis saves most of the iterations.
    stretch, cut = 10.0, order * CLASSES
    centre = np.append(start.discounts, np.log(np.maximum(start.concentrations, 1e-9)) / stretch)
    least, most = (np.full(order, bound / stretch) for bound in LOG_CONCENTRATION_BOUNDS)
    bounds = Bounds(np.append(np.full(cut, 0.01), least), np.append(np.tile(0.999 * ceilings, order), most))

    def parameters_at(point: Float64s) -> Parameters:
        return Parameters(
            start.discounts if fix_discounts else point[:cut].reshape(order, CLASSES).copy(),
            start.concentrations if fix_concentrations else np.exp(point[cut:] * stretch),
        )

    def loss(point: Float64s) -> tuple[float, Float64s]:
        parameters, distance = parameters_at(point), point - centre
        value, (by_discount, by_concentration) = log_likelihood(evidence, parameters)
        by_logarithm = by_concentration * parameters.concentrations * stretch
        slope = np.append(by_discount * (not fix_discounts), by_logarithm * (not fix_concentrations))
        penalty = PRIOR_STRENGTH * float(distance @ distance) / 2
        return (penalty - value) / tokens, (PRIOR_STRENGTH * distance - slope) / tokens

    first = np.clip(centre, bounds.lb, bounds.ub)
    found = minimize(loss, first, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 100, "ftol": 1e-6})
    return parameters_at(found.x)
