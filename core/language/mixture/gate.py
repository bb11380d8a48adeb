"""The gate: a small network that sets the components' weights for each token from signs of how much each knows."""

from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Bools, Float32Matrix, Float32s, Float64Matrix, Float64s, require
from wordprior.core.bundle import stored

_HIDDEN = 24
_BATCH = 256
_EPOCHS = 8
_LEAST_STEPS = 150
_RATE = 0.01
_PRIOR_PRECISION = 8.0
_LOGIT_LIMIT = 12  # no component is ever quite shut out


class Evidence(NamedTuple):
    """A row for each token."""

    signs: Float32Matrix
    """All from the text before the token."""
    present: Bools
    """Which components have anything to say."""
    probabilities: Float64Matrix
    """What each gives the token."""


@stored("gate")
class Gate(NamedTuple):
    """weights = softmax(tanh(signs · inputs + input_biases) · outputs + biases)"""

    inputs: Float32Matrix
    input_biases: Float32s
    outputs: Float32Matrix
    biases: Float32s

    def hidden(self, signs: Float32Matrix) -> Float32Matrix:
        # einsum rather than @: BLAS would start threads of its own beside those that serve requests.
        return np.tanh(np.einsum("ts,sh->th", signs, self.inputs) + self.input_biases)  # type: ignore[no-any-return]

    def weights(self, signs: Float32Matrix, present: Bools) -> Float64Matrix:
        return self.weights_from(self.hidden(signs), present)

    def weights_from(self, hidden: Float32Matrix, present: Bools) -> Float64Matrix:
        logits = np.einsum("th,ch->tc", hidden, self.outputs) + self.biases
        weights: Float64Matrix = np.exp(logits.clip(-_LOGIT_LIMIT, _LOGIT_LIMIT), dtype=np.float64) * present
        weights /= weights.sum(axis=1, keepdims=True)
        return weights

    def mix(self, evidence: Evidence) -> Float64s:
        return np.einsum("tc,tc->t", self.weights(evidence.signs, evidence.present), evidence.probabilities)  # type: ignore[no-any-return]

    def check(self) -> None:
        require(self.outputs.shape == (len(self.biases), len(self.input_biases)), "the gate's shape")
        require(self.inputs.shape[1] == len(self.input_biases), "the gate's shape")
        require(all((abs(part) < 1e6).all() for part in self), "the gate's weights are out of range")


def fit_gate(evidence: Evidence, usual: Float64s, seed: int) -> Gate:
    """Maximizes the likelihood by Adam, under a prior that keeps to the `usual` weights while evidence is scarce."""
    random, (tokens, signs) = np.random.default_rng(seed), evidence.signs.shape
    shapes = (signs, _HIDDEN), (_HIDDEN,), (len(usual), _HIDDEN)
    prior = Gate(*(np.zeros(shape, np.float32) for shape in shapes), np.log(usual).astype(np.float32))  # type: ignore[call-arg]
    if tokens == 0:
        return prior
    gate = Gate(*(part.copy() for part in prior))
    gate.inputs[:] = random.normal(0, signs**-0.5, gate.inputs.shape)
    mean, spread = evidence.signs.mean(axis=0), evidence.signs.std(axis=0) + np.float32(0.1)
    evidence = evidence._replace(signs=(evidence.signs - mean) / spread)
    momenta, squares = [np.zeros_like(part) for part in gate], [np.zeros_like(part) for part in gate]
    steps = max(_EPOCHS * tokens // _BATCH, _LEAST_STEPS)
    for step in range(steps):
        rows = random.integers(tokens, size=_BATCH)
        slopes = gradient(gate, Evidence._make(column[rows] for column in evidence))
        for part, centre, slope, momentum, square in zip(gate, prior, slopes, momenta, squares, strict=True):
            slope -= _PRIOR_PRECISION / tokens * (part - centre)
            momentum += 0.1 * (slope - momentum)
            square += 0.01 * (slope * slope - square)
            part += _RATE * (1 - step / steps) * momentum / (np.sqrt(square) + 1e-8)
    inputs = gate.inputs / spread[:, None]
    return gate._replace(inputs=inputs, input_biases=gate.input_biases - mean @ inputs)


def gradient(gate: Gate, evidence: Evidence) -> Gate:
    """Of the mean logprob. At a component's logit it is its share of the token's probability, less its weight."""
    hidden = gate.hidden(evidence.signs)
    weights = gate.weights_from(hidden, evidence.present)
    shares = weights * evidence.probabilities
    errors = ((shares / shares.sum(axis=1, keepdims=True) - weights) / len(weights)).astype(hidden.dtype)
    hidden_errors = errors @ gate.outputs * (1 - hidden * hidden)
    return Gate(evidence.signs.T @ hidden_errors, hidden_errors.sum(axis=0), errors.T @ hidden, errors.sum(axis=0))
