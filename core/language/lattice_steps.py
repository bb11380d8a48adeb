"""What a lattice's search remembers of each path, so that a model can weigh many next steps at once."""

from functools import reduce
from itertools import chain, pairwise
from typing import Any

import numpy as np

from wordprior.core.arrays import Float64s, Int32Matrix, Int32s, Int64s, offsets_of
from wordprior.core.kernels import lean_inlined, lean_kernel
from wordprior.core.language.model import AnyModel
from wordprior.core.language.prediction import phrase_logprobs, state_after
from wordprior.core.language.stream import END, Stream

_STEPS_AT_ONCE = 4096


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


class LastWords:
    """The same for a model with a reach. A state is that many ids, and steps are scored as one stream."""

    def __init__(self, model: AnyModel, phrases: list[list[int]], paths: int) -> None:
        self.model, self.reach = model, model.reach or 1
        self.lengths = np.fromiter(map(len, phrases), np.int64)
        self.words, self.offsets = np.fromiter(chain.from_iterable(phrases), np.int32), offsets_of(self.lengths)
        self.recent = np.empty((paths, self.reach), np.int32)

    def start(self, path: int, context: str) -> None:
        history = self.model.lexicon.history(context)[-self.reach :].tolist() if context else []
        self.recent[path] = [END] * (self.reach - len(history)) + history

    def weigh(self, paths: Int64s, arcs: Int64s) -> tuple[Float64s, Int64s]:
        logprobs, futures = np.empty(len(paths)), np.empty(len(paths), np.int64)
        for first in range(0, len(paths), _STEPS_AT_ONCE):
            some = slice(first, first + _STEPS_AT_ONCE)
            ends = (self.lengths[arcs[some]] + self.reach).cumsum()
            stream = Stream(np.empty(ends[-1] + 1, np.int32), np.array((0, ends[-1] + 1)))
            _lay_out(self.recent, self.words, self.offsets, paths[some], arcs[some], stream.ids)
            matched = self.model.matched(stream)
            matched = np.full(len(stream.ids), self.reach, np.int32) if matched is None else matched
            scores = self.model.logprobs(stream).astype(np.float64, copy=False)
            _sum_up(stream.ids, scores, matched, ends, self.reach, logprobs[some], futures[some])
        return logprobs, futures

    def advance(self, paths: Int64s, arcs: Int64s, longer: Int64s) -> None:
        _shift(self.recent, self.words, self.offsets, paths, arcs, longer)

    def forget(self, paths: Int64s) -> None:
        pass


@lean_inlined
def mixed(digest: int, value: int) -> int:
    """A hash of a sequence, from that of all but its last value."""
    digest = (digest * 0x100000001B3 + value + 1) * 0x2545F4914F6CDD1D
    return digest ^ ((digest >> 32) & 0xFFFFFFFF)


@lean_kernel
def _lay_out(recent: Int32Matrix, words: Int32s, offsets: Int64s, paths: Int64s, arcs: Int64s, ids: Int32s) -> None:
    size = 0
    for step in range(len(paths)):
        for place in range(recent.shape[1]):
            ids[size] = recent[paths[step], place]
            size += 1
        for place in range(offsets[arcs[step]], offsets[arcs[step] + 1]):
            ids[size] = words[place]
            size += 1
    ids[size] = END


@lean_kernel
def _sum_up(
    ids: Int32s, scores: Float64s, matched: Int32s, ends: Int64s, reach: int, logprobs: Float64s, futures: Int64s
) -> None:
    """A future is a hash of the longest n-gram that the path ends in, since no word before that can matter again."""
    start = 0
    for step in range(len(ends)):
        end, logprob, future = ends[step], 0.0, 0
        for position in range(start + reach, end):
            logprob += scores[position]
        for position in range(end - 1, end - 1 - min(matched[end - 1] + 1, reach), -1):
            future = mixed(future, int(ids[position]))
            if ids[position] == END:
                break
        logprobs[step], futures[step], start = logprob, future, end


@lean_kernel
def _shift(recent: Int32Matrix, words: Int32s, offsets: Int64s, paths: Int64s, arcs: Int64s, longer: Int64s) -> None:
    reach = recent.shape[1]
    for step in range(len(paths)):
        start, end = offsets[arcs[step]], offsets[arcs[step] + 1]
        for place in range(reach):
            at = place + end - start
            recent[longer[step], place] = recent[paths[step], at] if at < reach else words[start + at - reach]
