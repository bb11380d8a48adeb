"""A hidden Markov model over discrete symbols, with no end state."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wordprior.core.arrays import Bools, Bytes, Float64Matrix, Float64s, Int32Matrix, Int32s, Int64s, require
from wordprior.core.bundle import stored
from wordprior.core.kernels import lean_kernel
from wordprior.core.sequence.forward_backward import posteriors
from wordprior.core.sequence.lanes import aligned
from wordprior.core.sequence.trellis import Trellis, chain, require_room
from wordprior.core.sequence.viterbi import Paths, best_paths, exact_margin
from wordprior.core.text.tokenizers import TokenizerName
from wordprior.core.text.vocabulary import Vocabulary, look_up


@stored("hmm")
@dataclass(frozen=True, eq=False)
class HiddenMarkovModel:
    states: list[str]
    symbols: Vocabulary
    start: Float64s
    transitions: Float64Matrix
    emissions: Float64Matrix
    """Rows are states."""
    tokenizer: TokenizerName = "whitespace"

    def check(self) -> None:
        states = len(self.states)
        shapes = self.start.shape, self.transitions.shape, self.emissions.shape
        require(states and shapes == ((states,), (states, states), (states, self.symbols.size)), "a matrix's shape")
        for rows in (self.start, self.transitions, self.emissions):
            require((rows >= 0).all() and np.allclose(rows.sum(axis=-1), 1), "a row is not a distribution")

    @cached_property
    def _weights(self) -> tuple[Float64Matrix, Float64Matrix]:
        """The trellis's nodes and edges. Row 0 of the nodes is for unknown symbols, which no state emits."""
        nodes = np.zeros((self.symbols.size + 1, len(self.states)))
        nodes[1:] = self.emissions.T
        return nodes, aligned(np.vstack([self.start, self.transitions]))

    @cached_property
    def _log_weights(self) -> tuple[Float64Matrix, Float64Matrix, float]:
        with np.errstate(divide="ignore"):
            nodes, edges = map(np.log, self._weights)
        return nodes, aligned(edges), exact_margin(edges[1:])

    def encode(self, data: Bytes, starts: Int64s, ends: Int64s) -> Int32s:
        """The id of each span's symbol, or −1."""
        return look_up(self.symbols, data, starts, ends)

    def trellis(self, observed: Int32s, sequences: Int64s) -> Trellis:
        """In plain probabilities, for sums over paths."""
        nodes, edges = self._weights
        return chain(sequences, nodes, observed + 1, edges)

    def decode(self, observed: Int32s, sequences: Int64s, k: int = 1) -> Paths:
        """The k likeliest paths of each sequence, with their joint logprobs."""
        nodes, edges, margin = self._log_weights
        return best_paths(chain(sequences, nodes, observed + 1, edges), k, margin)

    def posteriors(self, observed: Int32s, sequences: Int64s) -> tuple[Float64s, Float64Matrix]:
        """Each sequence's logprob, and P(state | its sequence) at each position."""
        logprobs, shares = posteriors(self.trellis(observed, sequences))
        return logprobs, shares.reshape(-1, len(self.states))

    def likeliest_states(self, observed: Int32s, sequences: Int64s) -> tuple[Paths, Bools]:
        """The path of each position's likeliest state, and whether each sequence is possible at all."""
        require_room(len(observed) * len(self.states))
        logprobs, shares = self.posteriors(observed, sequences)
        states = shares.argmax(axis=1).astype(np.int32)
        return Paths(states[None], self._joint_logprobs(observed, sequences, states)[:, None]), logprobs > -np.inf

    def _joint_logprobs(self, observed: Int32s, sequences: Int64s, states: Int32s) -> Float64s:
        """log P(symbols, states) of each sequence."""
        nodes, edges, _ = self._log_weights
        sources = np.concatenate([[0], states + 1])
        sources[sequences] = 0
        owners = np.repeat(np.arange(len(sequences) - 1), np.diff(sequences))
        terms = nodes[observed + 1, states] + edges[sources[:-1], states]
        return np.bincount(owners, terms, len(sequences) - 1).astype(np.float64)

    @cached_property
    def _cumulative(self) -> tuple[Float64Matrix, Float64Matrix]:
        return self._weights[1].cumsum(axis=1), np.ascontiguousarray(self.emissions.cumsum(axis=1))

    def sample(self, count: int, length: int, seed: int | None) -> tuple[Int32Matrix, Int32Matrix]:
        """The states and the symbols of `count` sequences."""
        states, symbols = np.empty((2, count, length), np.int32)
        _walk(*self._cumulative, np.random.default_rng(seed).random((count, length, 2)), states, symbols)
        return states, symbols


@lean_kernel
def _draw(cumulative: Float64Matrix, row: int, uniform: float) -> int:
    """The first column whose running sum passes the mark, which is never one of probability 0."""
    low, high = 0, cumulative.shape[1] - 1
    mark = uniform * cumulative[row, high]
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if cumulative[row, middle] > mark else (middle + 1, high)
    return low


@lean_kernel
def _walk(
    edges: Float64Matrix, emissions: Float64Matrix, uniforms: Float64s, states: Int32Matrix, symbols: Int32Matrix
) -> None:
    for sequence in range(len(states)):
        state = -1
        for position in range(states.shape[1]):
            state = _draw(edges, state + 1, uniforms[sequence, position, 0])
            states[sequence, position] = state
            symbols[sequence, position] = _draw(emissions, state, uniforms[sequence, position, 1])
