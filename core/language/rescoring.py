"""Reranking another system's n-best lists."""

from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Float64s, Int32s, Int64s, offsets_of
from wordprior.core.errors import InputError
from wordprior.core.kernels import kernel
from wordprior.core.language.model import AnyModel
from wordprior.core.language.scoring import sum_runs, unknown_words
from wordprior.core.language.stream import END, Stream
from wordprior.core.parallel import blocks, in_parallel
from wordprior.core.text.strings import Strings

MAX_TOKENS = 20_000_000
_TOKEN_BYTES = 5
_LEAST_QUICK_BYTES, _LEAST_SLOW_BYTES = 100_000, 10_000


class Weights(NamedTuple):
    """total = the caller's score + lm_weight · logprob − length_penalty · words − the charge for unknown words."""

    lm_weight: float = 1.0
    length_penalty: float = 0.0
    unknown_penalty: float | None = None
    """For each unknown word. None charges the cost of spelling it out, weighted like the logprob."""

    def penalties(self, words: Int64s, unknown: Int64s, spelling: Float64s) -> Float64s:
        charges = -self.lm_weight * spelling if self.unknown_penalty is None else self.unknown_penalty * unknown
        return self.length_penalty * words + charges


class Rescored(NamedTuple):
    """An entry for each hypothesis."""

    total: Float64s
    logprob: Float64s
    words: Int64s
    unknown: Int64s


def rescore(
    model: AnyModel, contexts: list[str], sizes: list[int], texts: Strings, scores: Float64s, weights: Weights
) -> Rescored:
    """The first `sizes[0]` hypotheses each continue `contexts[0]` and end a sentence, and so on."""
    histories = [_history(model, context) for context in contexts]
    lengths = np.array([len(history) for history in histories], np.int64)
    history_starts, history_lengths = np.repeat(offsets_of(lengths)[:-1], sizes), np.repeat(lengths, sizes)
    every_history = np.concatenate([np.zeros(0, np.int32), *histories])
    least = _LEAST_SLOW_BYTES if model.reach is None else _LEAST_QUICK_BYTES
    cuts = blocks(texts.offsets + _TOKEN_BYTES * offsets_of(history_lengths), least)
    readings = dict(zip(cuts, in_parallel(lambda cut: model.lexicon.read(texts.between(*cut)), cuts), strict=True))
    if history_lengths.sum() + sum(len(reading.stream.ids) for reading in readings.values()) > MAX_TOKENS:
        raise InputError(f"With their contexts the hypotheses have over {MAX_TOKENS:,} tokens. Send fewer at a time.")

    def rescore_block(cut: tuple[int, int]) -> Rescored:
        reading, some = readings[cut], slice(*cut)
        tokens, before = np.diff(reading.stream.documents), history_lengths[some]
        documents = offsets_of(before + np.maximum(tokens, 1))  # saying nothing still ends the sentence
        stream, starts = Stream(np.full(documents[-1], END, np.int32), documents), documents[:-1] + before
        _copy_runs(every_history, history_starts[some], before, stream.ids, documents[:-1])
        _copy_runs(reading.stream.ids, reading.stream.documents[:-1], tokens, stream.ids, starts)
        logprobs = sum_runs(model.logprobs(stream).astype(np.float64, copy=False), starts, documents[1:])
        words = tokens - np.diff(reading.spans.documents)
        unknown, spelling = unknown_words(model.lexicon, texts.between(*cut), reading)
        weighted = weights.lm_weight * logprobs if weights.lm_weight else 0.0
        return Rescored(scores[some] + weighted - weights.penalties(words, unknown, spelling), logprobs, words, unknown)

    return Rescored(*map(np.concatenate, zip(*in_parallel(rescore_block, cuts), strict=True)))


def _history(model: AnyModel, context: str) -> Int32s:
    history = model.lexicon.history(context) if context else np.zeros(0, np.int32)
    return history if model.reach is None else history[max(0, len(history) - model.reach) :]


@kernel
def _copy_runs(source: Int32s, starts: Int64s, lengths: Int64s, target: Int32s, places: Int64s) -> None:
    for run in range(len(starts)):
        for position in range(lengths[run]):
            target[places[run] + position] = source[starts[run] + position]
