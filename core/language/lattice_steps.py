"""How a lattice's search asks a model about many paths and arcs at once."""

from functools import reduce
from itertools import chain
from typing import Any

import numpy as np

from wordprior.core.arrays import Float64Matrix, Float64s, Int32Matrix, Int32s, Int64s, offsets_of
from wordprior.core.kernels import lean_kernel
from wordprior.core.language.model import AnyModel
from wordprior.core.language.prediction import phrase_logprobs, state_after
from wordprior.core.language.stream import END, Stream

_MIXER = 0x2545F4914F6CDD1D


class Steps:
    """For any model, through its states. No two wordings are known to have the same future."""

    def __init__(self, model: AnyModel, phrases: list[list[int]]) -> None:
        self.model, self.phrases = model, phrases

    def start(self, context: str) -> Any:
        return state_after(self.model, context)

    def advance(self, state: Any, phrase: int) -> Any:
        return reduce(self.model.advance, self.phrases[phrase], state)

    def weigh(self, states: list[Any], phrases: list[int]) -> tuple[Float64Matrix, list[int] | None]:
        """Each phrase's logprob after each state; and, row by row, numbers that are equal where the futures are."""
        words = [self.phrases[phrase] for phrase in phrases]
        return np.array([phrase_logprobs(self.model, state, words) for state in states]), None


class ShortSightedSteps(Steps):
    """For a model with a reach. A state is that many ids, and all of a node's steps are scored as one stream."""

    def __init__(self, model: AnyModel, phrases: list[list[int]], reach: int) -> None:
        super().__init__(model, phrases)
        self.reach = max(reach, 1)
        self.lengths = list(map(len, phrases))
        self.ids, self.offsets = np.fromiter(chain.from_iterable(phrases), np.int32), offsets_of(self.lengths)

    def start(self, context: str) -> list[int]:
        recent: list[int] = self.model.lexicon.history(context)[-self.reach :].tolist()
        return [END] * (self.reach - len(recent)) + recent

    def advance(self, state: list[int], phrase: int) -> list[int]:
        return (state + self.phrases[phrase])[-self.reach :]

    def weigh(self, states: list[list[int]], phrases: list[int]) -> tuple[Float64Matrix, list[int]]:
        size = len(states) * sum(self.reach + self.lengths[phrase] for phrase in phrases) + 1
        stream = Stream(np.empty(size, np.int32), np.array((0, size)))
        ends = np.empty(len(states) * len(phrases), np.int64)
        _lay_out(np.array(states, np.int32), self.ids, self.offsets, np.array(phrases), stream.ids, ends)
        matched = self.model.matched(stream)
        matched = np.full(size, self.reach, np.int32) if matched is None else matched
        scores = self.model.logprobs(stream).astype(np.float64, copy=False)
        logprobs, futures = np.empty(len(ends)), np.empty(len(ends), np.int64)
        _sum_up(stream.ids, scores, matched, ends, self.reach, logprobs, futures)
        return logprobs.reshape(len(states), -1), futures.tolist()


def steps_for(model: AnyModel, phrases: list[list[int]]) -> Steps:
    return Steps(model, phrases) if model.reach is None else ShortSightedSteps(model, phrases, model.reach)


@lean_kernel
def _lay_out(states: Int32Matrix, words: Int32s, offsets: Int64s, phrases: Int64s, ids: Int32s, ends: Int64s) -> None:
    """Writes each state followed by each phrase, and notes where each such pair ends."""
    size = 0
    for row in range(len(states)):
        for column in range(len(phrases)):
            for place in range(states.shape[1]):
                ids[size] = states[row, place]
                size += 1
            for place in range(offsets[phrases[column]], offsets[phrases[column] + 1]):
                ids[size] = words[place]
                size += 1
            ends[row * len(phrases) + column] = size
    ids[size] = END


@lean_kernel
def _sum_up(
    ids: Int32s, scores: Float64s, matched: Int32s, ends: Int64s, reach: int, logprobs: Float64s, futures: Int64s
) -> None:
    """A future is a hash of the longest n-gram that the path ends in, since no word before that can matter again."""
    start = 0
    for pair in range(len(ends)):
        end, logprob, future = ends[pair], 0.0, 0
        for position in range(start + reach, end):
            logprob += scores[position]
        for position in range(end - 1, end - 1 - min(matched[end - 1] + 1, reach), -1):
            future = (future ^ (future >> 29)) * _MIXER + ids[position] + 1
            if ids[position] == END:
                break
        logprobs[pair], futures[pair], start = logprob, future, end
