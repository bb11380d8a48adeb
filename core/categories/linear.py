"""Ways to fit a weight for each feature and label, and to turn the scores they give into honest probabilities."""

import math
from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Float32Matrix, Float32s, Float64Matrix, Float64s, Int32s, Int64s
from wordprior.core.kernels import fast_kernel, lean_kernel, prefetch
from wordprior.core.sparse import Sparse

_CONSTANT = 0.3  # the value of a feature that every text has, whose weights are the biases
_NEWTON_STEPS = 3


class Linear(NamedTuple):
    weights: Float32Matrix
    """By feature, then label."""
    biases: Float32s

    def scores(self, texts: Sparse) -> Float64Matrix:
        scores = np.empty((texts.height, len(self.biases)))
        _score(texts, self.weights, scores)
        scores += self.biases
        return scores


@lean_kernel
def _score(texts: Sparse, weights: Float32Matrix, scores: Float64Matrix) -> None:
    """texts·weights, four labels at a time: so few columns are quicker summed in registers than by `Sparse.times`."""
    offsets, columns, values, _ = texts
    last = weights.shape[1] - 1
    for text in range(len(scores)):
        for entry in range(np.uint64(offsets[text]), np.uint64(offsets[text + 1])):
            prefetch(weights, columns[entry])
        for label in range(0, last + 1, 4):
            a, b = np.uint32(label), np.uint32(min(label + 1, last))
            c, d = np.uint32(min(label + 2, last)), np.uint32(min(label + 3, last))
            sum_a = sum_b = sum_c = sum_d = np.float32(0)
            for entry in range(np.uint64(offsets[text]), np.uint64(offsets[text + 1])):
                feature, value = np.uint32(columns[entry]), values[entry]
                sum_a, sum_b = sum_a + value * weights[feature, a], sum_b + value * weights[feature, b]
                sum_c, sum_d = sum_c + value * weights[feature, c], sum_d + value * weights[feature, d]
            scores[text, a], scores[text, b], scores[text, c], scores[text, d] = sum_a, sum_b, sum_c, sum_d


def softmax(scores: Float64Matrix) -> Float64Matrix:
    exponentials: Float64Matrix = np.exp(scores - scores.max(axis=1, keepdims=True))
    exponentials /= exponentials.sum(axis=1, keepdims=True)
    return exponentials


def fit_naive_bayes(texts: Sparse, labels: Int32s, count: int, smoothing: float) -> Linear:
    """log P(feature | label), less its mean over the labels. The labels' priors are left to calibration."""
    cells = texts.columns.astype(np.int64) * count + labels[texts.rows()]
    masses = np.bincount(cells, texts.values, texts.width * count).reshape(-1, count).astype(np.float32)
    seen = masses.sum(axis=1) > 0
    # Smoothing in proportion to a label's size gives a feature that two labels lack the same probability in both.
    shares = masses / np.maximum(masses.sum(axis=0), 1e-9)
    weights = np.log(shares + np.float32(smoothing / max(seen.sum(), 1)))
    return Linear((weights - weights.mean(axis=1, keepdims=True)) * seen[:, None], np.zeros(count, np.float32))


def fit_maxent(
    texts: Sparse, labels: Int32s, count: int, variance: float, random: np.random.Generator, tolerance: float = 0.02
) -> Linear:
    """Maximizes Σ log P(label | text) − ‖W‖² / (2·variance), by stochastic dual coordinate ascent.

    Stops when the duality gap, which bounds the distance from the optimum, is `tolerance` of the loss.
    """
    model = Linear(np.zeros((texts.width, count), np.float32), np.zeros(count, np.float32))
    duals = np.zeros((texts.height, count), np.float32)
    duals[np.arange(texts.height), labels] = 1
    for _ in range(round(0.5 / tolerance)):
        gap, loss = _ascend(texts, labels, variance, random.permutation(texts.height), duals, model)
        if gap <= tolerance * loss:
            break
    return model


@fast_kernel
def _ascend(
    texts: Sparse, labels: Int32s, variance: float, order: Int64s, duals: Float32Matrix, model: Linear
) -> tuple[float, float]:
    """One pass. W = variance·Σ x·(label − q), and each text's q moves toward the model's prediction p.

    Returns Σ KL(q ‖ p), which is the duality gap, and the loss.
    """
    offsets, columns, values, _ = texts
    weights, biases = model
    count, gap, loss = len(biases), 0.0, 0.0
    scores, direction = np.empty(count, np.float32), np.empty(count, np.float32)
    for text in order:
        squares = _CONSTANT**2
        for entry in range(offsets[text], offsets[text + 1]):
            prefetch(weights, columns[entry])
            squares += values[entry] ** 2
        for label in range(count):
            scores[label] = biases[label]
        for entry in range(offsets[text], offsets[text + 1]):
            feature, value = np.uint32(columns[entry]), values[entry]
            for label in range(count):
                scores[label] += value * weights[feature, label]
        highest, total, curvature = -np.inf, 0.0, 0.0
        for label in range(count):
            highest = max(highest, scores[label])
        for label in range(count):
            direction[label] = math.exp(scores[label] - highest)
            total += direction[label]
        for label in range(count):
            scores[label] -= highest + math.log(total)
            direction[label] = direction[label] / total - duals[text, label]
            curvature += variance * squares * direction[label] ** 2
            gap += duals[text, label] * (math.log(duals[text, label] + 1e-30) - scores[label])
        loss -= scores[labels[text]]
        step = _best_step(duals[text], direction, scores, curvature)
        for label in range(count):
            duals[text, label] = max(duals[text, label] + step * direction[label], 0)
            direction[label] *= step * variance
            biases[label] -= _CONSTANT**2 * direction[label]
        for entry in range(offsets[text], offsets[text + 1]):
            feature, value = np.uint32(columns[entry]), values[entry]
            for label in range(count):
                weights[feature, label] -= value * direction[label]
    return gap, loss


@fast_kernel
def _best_step(dual: Float32s, direction: Float32s, scores: Float32s, curvature: float) -> float:
    """The s in (0, 1) that maximizes H(q + s·d) + s·d·scores − s²·curvature / 2, by Newton's method in log s."""
    step = 0.5 / (1 + curvature)
    for _ in range(_NEWTON_STEPS):
        slope, bend = -step * curvature, curvature + 1e-30
        for label in range(len(dual)):
            moved = max(dual[label] + step * direction[label], 1e-30)
            slope += direction[label] * (scores[label] - math.log(moved))
            bend += direction[label] ** 2 / moved
        step = min(step * math.exp(max(-2.0, min(slope / (bend * step), 1.0))), (1 + step) / 2)
    return step


class Calibration(NamedTuple):
    sharpness: float
    shifts: Float64s
    loss: float
    """The mean of −log P(label)."""

    def probabilities(self, scores: Float64Matrix) -> Float64Matrix:
        return softmax(self.sharpness * scores + self.shifts)

    def folded_into(self, model: Linear) -> Linear:
        biases = self.sharpness * model.biases + self.shifts
        return Linear(model.weights * np.float32(self.sharpness), biases.astype(np.float32))


def calibrate(scores: Float64Matrix, labels: Int32s) -> Calibration:
    """Fits softmax(sharpness·scores + shifts) to held-out labels.

    Standard normal priors on the shifts and on log sharpness keep a handful of texts from settling much.
    """
    from scipy.optimize import minimize

    texts, count = scores.shape
    own = np.arange(texts), labels

    def cost(parameters: Float64s) -> tuple[float, Float64s]:
        sharpness = math.exp(parameters[0])
        errors = softmax(sharpness * scores + parameters[1:])
        loss = -np.log(errors[own] + 1e-300).sum()
        errors[own] -= 1
        gradient = np.concatenate(([sharpness * (errors * scores).sum()], errors.sum(axis=0)))
        return loss + parameters @ parameters / 2, gradient + parameters

    fitted = minimize(cost, np.zeros(count + 1), jac=True, method="L-BFGS-B", bounds=[(-12, 12)] * (count + 1))
    return Calibration(math.exp(fitted.x[0]), fitted.x[1:], float(fitted.fun - fitted.x @ fitted.x / 2) / max(texts, 1))
