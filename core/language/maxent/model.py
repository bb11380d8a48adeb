"""The maxent model as the verbs see it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from wordprior.core.arrays import Float32s, Float64s, Int32s, Int64s, require
from wordprior.core.bundle import stored
from wordprior.core.errors import InputError
from wordprior.core.language.lexicon import Lexicon
from wordprior.core.language.maxent.network import FEATURES, Network
from wordprior.core.language.maxent.outlook import TreeOutlook, draw_from, top_of
from wordprior.core.language.maxent.passages import Passage, logprobs_by_passage, passage_after, remembered
from wordprior.core.language.maxent.scoring import token_probabilities
from wordprior.core.language.maxent.topics import INFERRED
from wordprior.core.language.maxent.tree import Leaves, leaves_of
from wordprior.core.language.model import LanguageModel
from wordprior.core.language.stream import Stream
from wordprior.core.top import top_k


@stored("maxent")
@dataclass(frozen=True, eq=False)
class MaxentModel(LanguageModel[Int32s]):
    """A state is the last few thousand ids."""

    lexicon: Lexicon
    network: Network
    topic: int = INFERRED

    def logprobs(self, stream: Stream) -> Float64s:
        return logprobs_by_passage(self.token_probabilities, stream)

    def token_probabilities(self, passage: Passage) -> Float64s:
        return token_probabilities(self.network, passage, self.topic)

    def state(self, history: Int32s) -> Int32s:
        return remembered(history)

    def advance(self, state: Int32s, word: int) -> Int32s:
        return remembered(np.append(state, np.int32(word)))

    def distribution(self, state: Int32s) -> Float64s:
        return self.outlook(state).probabilities()

    def top(self, state: Int32s, k: int, first: int, last: int) -> tuple[Int64s, Float64s]:
        return top_of(self.outlook(state), k, first, last)

    def logprobs_after(self, state: Int32s, words: Int32s) -> Float64s:
        with np.errstate(divide="ignore"):
            return np.log(self.outlook(state).probabilities(words))

    def draw(self, state: Int32s, random: np.random.Generator) -> tuple[int, float]:
        return draw_from(self.outlook(state), random)

    def outlook(self, state: Int32s) -> TreeOutlook:
        return TreeOutlook(self.network, self._leaves, passage_after(state), self.topic)

    @cached_property
    def _leaves(self) -> Leaves:
        return leaves_of(self.network.tree)

    def with_topic(self, topic: int) -> Self:
        count = self.network.topics.size
        if count == 0:
            raise InputError("This model has no topics. Leave `topic` out, or train it with topics on a longer text.")
        if not 0 <= topic < count:
            raise InputError(f"There is no topic {topic}. This model's topics are numbered from 0 to {count - 1}.")
        return replace(self, topic=topic)

    def topic_strengths(self, state: Int32s) -> Float32s:
        """The value of each topic's features for the next word."""
        return self.outlook(state).space.strengths

    def topic_words(self, topic: int, count: int) -> list[str]:
        """The words that are the best evidence of a topic."""
        topics = self.network.topics
        words = np.flatnonzero(topics.rows)
        return self.lexicon.words.pick(words[top_k(topics.affinities[topics.rows[words], topic], count)])

    def breakdown(self, state: Int32s, words: Int32s) -> dict[str, Float64s]:
        """What each kind of feature adds to the words' logprobs. They are turned on one by one, so the sum is exact."""

        passage = passage_after(state)

        def logprobs(features: int) -> Float64s:
            outlook = TreeOutlook(self.network._replace(features=features), self._leaves, passage, self.topic)
            with np.errstate(divide="ignore"):
                return np.log(outlook.probabilities(words))

        before = logprobs(0)
        changes = {"frequency": before}
        for bit, name in enumerate(FEATURES):
            if self.network.features >> bit & 1:
                after = logprobs(self.network.features & ((2 << bit) - 1))
                changes[name], before = after - before, after
        return changes

    def check(self) -> None:
        require(len(self.network.ranks) == self.lexicon.size, "the tree's words are not the vocabulary")
        require(INFERRED <= self.topic < self.network.topics.size, "the topic is out of range")
