"""What a lattice's search remembers of each path, so that a model can weigh many next steps at once."""

from functools import reduce
from itertools import chain, pairwise
from typing import Any

import numpy as np

from wordprior.core.arrays import Float64s, Int32Matrix, Int32s, Int64s, offsets_of
from wordprior.core.kernels import lean_inlined, lean_kernel
from wordprior.core.language.model import AnyModel
from wordprior.core.language.ngram.model import NgramModel
from wordprior.core.language.ngram.trie import Nodes, successor
from wordprior.core.language.prediction import phrase_logprobs, state_after
from wordprior.core.language.stream import BEGIN, END
from wordprior.core.text.vocabulary import ABSENT


class States:
    """For any model. A step is a path and an arc that leaves its end; the steps of a path lie side by side."""

    def __init__(self, model: AnyModel, phrases: list[list[int]]) -> None:
        self.model, self.phrases = model, phrases
        self.states: dict[int, Any] = {}

    def start(self, path: int, context: str) -> None:
        self.states[path] = state_after(self.model, context)

    def weigh(self, paths: Int64s, arcs: Int64s) -> tuple[Float64s, Int64s]:
        """Each step's logprob, and a number that is equal for steps after which the model will say the same."""
        logprobs, edges = np.empty(len(paths)), np.flatnonzero(np.diff(paths, prepend=-1, append=-1)).tolist()
        for first, last in pairwise(edges):
            phrases = [self.phrases[arc] for arc in arcs[first:last].tolist()]
            logprobs[first:last] = phrase_logprobs(self.model, self.states[paths[first]], phrases)
        return logprobs, np.arange(len(paths))

    def advance(self, paths: Int64s, arcs: Int64s, longer: Int64s) -> None:
        for path, arc, following in zip(paths.tolist(), arcs.tolist(), longer.tolist(), strict=True):
            self.states[following] = reduce(self.model.advance, self.phrases[arc], self.states[path])

    def forget(self, paths: Int64s) -> None:
        for path in paths.tolist():
            self.states.pop(path, None)


class NgramStates:
    """The same for an n-gram model, whose state is a row of the trie's nodes for the last word, the last two, …"""

    def __init__(self, model: NgramModel, phrases: list[list[int]], paths: int) -> None:
        self.model = model
        self.phrases = np.fromiter(chain.from_iterable(phrases), np.int32), offsets_of(list(map(len, phrases)))
        self.states = np.empty((paths + 1, model.reach), np.int32)
        self.spare = paths

    def start(self, path: int, context: str) -> None:
        history = np.array([END, *(self.model.state(self.model.lexicon.history(context)) if context else ())], np.int32)
        self.states[path], rows = ABSENT, np.array([path])
        self._walk((history, np.array([0, len(history)])), rows, np.zeros(1, np.int64), rows)

    def weigh(self, paths: Int64s, arcs: Int64s) -> tuple[Float64s, Int64s]:
        return self._walk(self.phrases, paths, arcs, np.full(len(paths), self.spare))

    def advance(self, paths: Int64s, arcs: Int64s, longer: Int64s) -> None:
        self._walk(self.phrases, paths, arcs, longer)

    def forget(self, paths: Int64s) -> None:
        pass

    def _walk(
        self, phrases: tuple[Int32s, Int64s], paths: Int64s, arcs: Int64s, longer: Int64s
    ) -> tuple[Float64s, Int64s]:
        logprobs, futures = np.empty(len(paths)), np.empty(len(paths), np.int64)
        _walk(self.model.trie.nodes, self.states, *phrases, paths, arcs, longer, logprobs, futures)
        return logprobs, futures


@lean_inlined
def _read_word(nodes: Nodes, states: Int32Matrix, row: int, word: int) -> float:
    """Moves a state on. The logprob is that of the longest n-gram, plus the back-offs of the longer contexts."""
    logprob, ngram = np.float64(nodes.logprobs[word]), word
    for length in range(states.shape[1]):
        context, states[row, length] = states[row, length], ngram
        if word == END:
            states[row, length] = ABSENT if length else BEGIN
        ngram = ABSENT if context == ABSENT or ngram == ABSENT else successor(nodes, context, word)
        if ngram != ABSENT:
            logprob = np.float64(nodes.logprobs[ngram])
        elif context != ABSENT:
            logprob += nodes.backoffs[context]
    return logprob


@lean_kernel
def _walk(
    nodes: Nodes,
    states: Int32Matrix,
    words: Int32s,
    offsets: Int64s,
    paths: Int64s,
    arcs: Int64s,
    longer: Int64s,
    logprobs: Float64s,
    futures: Int64s,
) -> None:
    """A future is the longest context that can still change a probability."""
    for step in range(len(paths)):
        row, logprob, future = longer[step], 0.0, ABSENT
        for length in range(states.shape[1]):
            states[row, length] = states[paths[step], length]
        for place in range(offsets[arcs[step]], offsets[arcs[step] + 1]):
            logprob += _read_word(nodes, states, row, words[place])
        for length in range(states.shape[1]):
            node = states[row, length]
            if node != ABSENT and (nodes.backoffs[node] != 0 or nodes.firsts[node] < nodes.firsts[node + 1]):
                future = node
        logprobs[step], futures[step] = logprob, future


def states_for(model: AnyModel, phrases: list[list[int]], paths: int) -> States | NgramStates:
    return NgramStates(model, phrases, paths) if isinstance(model, NgramModel) else States(model, phrases)
