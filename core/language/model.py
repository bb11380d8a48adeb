"""What every language model offers. The verbs are written once, against this."""

from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

import numpy as np

from wordprior.core.arrays import Float32s, Float64s, Int32s, Int64s
from wordprior.core.errors import InputError
from wordprior.core.language.lexicon import Lexicon
from wordprior.core.language.stream import Stream
from wordprior.core.top import top_k

State = TypeVar("State")

_GROUP = 512


class LanguageModel(ABC, Generic[State]):
    """A distribution over the next word, given the document so far. BEGIN always has probability 0.

    A `State` is whatever the model needs to remember of that document. Verbs branch from states and share them
    between threads, so a state is never changed.
    """

    lexicon: Lexicon

    @abstractmethod
    def logprobs(self, stream: Stream) -> Float32s | Float64s:
        """ln P(token | its document before it), for every token. Verbs call this on a block of documents a thread."""

    @abstractmethod
    def state(self, history: Int32s) -> State:
        """The state after the ids of a document so far. A sentence starts if there are none, or the last is END."""

    @abstractmethod
    def advance(self, state: State, word: int) -> State:
        """The state after one more token, which may be UNKNOWN or END."""

    @abstractmethod
    def distribution(self, state: State) -> Float32s | Float64s:
        """P(word | state) for every id. The caller does not write to it."""

    def top(self, state: State, k: int, first: int, last: int) -> tuple[Int64s, Float64s]:
        """The k likeliest possible ids in [first, last), best first, and their logprobs; 1 ≤ k ≤ last − first."""
        probabilities = self.distribution(state)[first:last]
        best = top_k(probabilities, k)
        best = best[probabilities[best] > 0]
        return best + first, np.log(probabilities[best], dtype=np.float64)

    def logprobs_after(self, state: State, words: Int32s) -> Float64s:
        """ln P(word | state) for each of a few candidates."""
        with np.errstate(divide="ignore"):
            logprobs: Float64s = np.log(self.distribution(state)[words], dtype=np.float64)
        return logprobs

    def draw(self, state: State, random: np.random.Generator) -> tuple[int, float]:
        """A token drawn from the distribution, which may be UNKNOWN, and its probability."""
        probabilities = self.distribution(state)
        word = draw_by_weight(probabilities, random)
        return word, float(probabilities[word])

    @property
    def reach(self) -> int | None:
        """How many earlier tokens matter, if only the open sentence's do; None if the whole document may.

        A model with a reach is taken to be quick: sentences are scored apart, and small requests need no thread.
        """
        return None

    def matched(self, stream: Stream) -> Int32s | None:
        """For each token, the length of the longest context (`<s>` included) that it followed in training."""
        return None

    def with_topic(self, topic: int) -> "LanguageModel[Any]":
        """The same model, held to one of its topics rather than inferring it from the text."""
        raise InputError("This model has no topics. Leave `topic` out, or train a maxent or mixture model.")


AnyModel = LanguageModel[Any]


def draw_by_weight(weights: Any, random: np.random.Generator) -> int:
    """A group of weights and then one within it, since plain sums are far quicker than running ones."""
    if len(weights) > _GROUP:
        first = _GROUP * draw_by_weight(np.add.reduceat(weights, np.arange(0, len(weights), _GROUP)), random)
        return first + draw_by_weight(weights[first : first + _GROUP], random)
    running: Float64s = np.cumsum(weights, dtype=np.float64)
    return int(running.searchsorted((1 - random.random()) * running[-1]))
