"""Sampling text, a token at a time."""

import math
from collections import deque
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np

from wordprior.core.language.model import AnyModel, draw_by_weight
from wordprior.core.language.prediction import Ranking, likeliest_to_write, state_after
from wordprior.core.language.scoring import score_in_detail
from wordprior.core.language.stream import END
from wordprior.core.language.writing import Writer, writer_after
from wordprior.core.text.strings import strings_from

FinishReason = Literal["length", "stop"]


class Sampling(NamedTuple):
    max_tokens: int
    temperature: float = 1.0
    top_k: int | None = None
    top_p: float = 1.0
    stop: tuple[str, ...] = ()
    max_sentences: int | None = None
    alternatives: int = 0
    """How many of the likeliest tokens to report beside each one."""


class Token(NamedTuple):
    text: str
    """With the space before it, so that the tokens add up to the text."""
    logprob: float
    """The model's own, before temperature and cut-offs."""
    alternatives: dict[str, float]
    """The likeliest tokens in its place, and the token itself."""


class Generation:
    """Iterate over it once for the tokens; after that `finish_reason` says why they ended."""

    def __init__(self, model: AnyModel, context: str, sampling: Sampling, random: np.random.Generator) -> None:
        self._model, self._sampling, self._random = model, sampling, random
        self._state, self._writer = state_after(model, context), writer_after(model.lexicon, context)
        self.finish_reason: FinishReason = "length"

    def __iter__(self) -> Iterator[Token]:
        """Holds a token back while it may be part of a stop string, which is never given out."""
        stops, held, text = self._sampling.stop, deque[Token](), ""
        for token in self._sample():
            held.append(token)
            text += token.text
            if found := [position for stop in stops if (position := text.find(stop)) >= 0]:
                self.finish_reason = "stop"
                yield from _cut(held, min(found))
                return
            safe = min((_partial_start(text, stop) for stop in stops), default=len(text))
            while held and (length := len(held[0].text)) <= safe:
                text, safe = text[length:], safe - length
                yield held.popleft()
        yield from held

    def _sample(self) -> Iterator[Token]:
        model, sampling, state, writer = self._model, self._sampling, self._state, self._writer
        sentences = 0
        for _ in range(sampling.max_tokens):
            choice = _choose(model, state, sampling, self._random)
            sentences += choice is not None and choice[0] == END
            if choice is None or sentences == sampling.max_sentences:
                self.finish_reason = "stop"
                return
            word, logprob = choice
            piece = writer.piece(word)
            yield _token(model, state, writer, word, piece, logprob, sampling.alternatives)
            state, writer = model.advance(state, word), writer.after(piece, word)


def echo(model: AnyModel, text: str, alternatives: int) -> list[Token]:
    """A given text's tokens as if they had been generated. Its last sentence is left open."""
    details = score_in_detail(model, strings_from((text,)))[1]
    ids, logprobs = details.ids[:-1].tolist(), details.logprobs.tolist()
    # A sentence's end takes the white space that made it, and the last token whatever is left.
    cuts = [0, *np.where(details.ids[:-1] == END, details.starts[1:], details.ends[:-1])[:-1].tolist(), len(text)]
    state, writer, tokens = state_after(model, ""), writer_after(model.lexicon, ""), []
    for position, word in enumerate(ids):
        piece = text[cuts[position] : cuts[position + 1]]
        tokens.append(_token(model, state, writer, word, piece, logprobs[position], alternatives))
        if alternatives:
            state, writer = model.advance(state, word), writer.after(piece, word)
    return tokens


def _token(model: AnyModel, state: Any, writer: Writer, word: int, piece: str, logprob: float, count: int) -> Token:
    ranking: Ranking = likeliest_to_write(model, state, count) if count else []
    others = {writer.piece(other): value for other, value in ranking if other != word}
    return Token(piece, logprob, others | {piece: logprob})


def _partial_start(text: str, stop: str) -> int:
    """Where the longest ending of the text begins that more text could turn into the stop string."""
    start = text.find(stop[0], max(0, len(text) - len(stop) + 1))
    while start >= 0 and not stop.startswith(text[start:]):
        start = text.find(stop[0], start + 1)
    return len(text) if start < 0 else start


def _cut(tokens: deque[Token], length: int) -> Iterator[Token]:
    for token in tokens:
        if length > 0:
            yield token._replace(text=token.text[:length])
        length -= len(token.text)


def _choose(model: AnyModel, state: Any, sampling: Sampling, random: np.random.Generator) -> tuple[int, float] | None:
    """A token other than `<unk>`, and its logprob; None if the model allows none."""
    k = 1 if sampling.temperature == 0 else sampling.top_k
    if k is None and sampling.temperature == sampling.top_p == 1:
        word, probability = model.draw(state, random)
        if word >= END and 0 < probability < np.inf:  # or else draw again, without `<unk>`
            return word, math.log(probability)
    if k is None:
        probabilities = model.distribution(state)[END:]
    else:
        ids, logprobs = model.top(state, min(k, model.lexicon.size - END), END, model.lexicon.size)
        probabilities = np.exp(logprobs)
    highest = probabilities.max(initial=0)
    if not 0 < highest < np.inf:
        return None
    weights = probabilities if sampling.temperature in (0, 1) else (probabilities / highest) ** _power(sampling)
    chosen = _draw_from_nucleus(weights, sampling.top_p, random)
    return END + chosen if k is None else int(ids[chosen]), float(np.log(probabilities[chosen]))


def _power(sampling: Sampling) -> float:
    return 1 / max(sampling.temperature, 1e-6)


def _draw_from_nucleus(weights: Any, share: float, random: np.random.Generator) -> int:
    """Draws among the fewest heaviest weights that hold `share` of the total."""
    if share == 1:
        return draw_by_weight(weights, random)
    ascending = np.sort(weights)
    running = np.cumsum(ascending[::-1], dtype=np.float64)
    size = int(running.searchsorted(share * running[-1])) + 1
    rank = draw_by_weight(ascending[::-1][:size], random)
    equals = np.flatnonzero(weights == ascending[-1 - rank])
    return int(equals[rank - np.count_nonzero(weights > ascending[-1 - rank])])
