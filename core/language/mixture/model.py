"""The default mixture: an n-gram model, maxent models and caches, weighed afresh for each token."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wordprior.core.arrays import Bools, Float32Matrix, Float64Matrix, Float64s, Int32s, Int64s, require
from wordprior.core.bundle import stored
from wordprior.core.language.lexicon import Lexicon
from wordprior.core.language.maxent.model import MaxentModel
from wordprior.core.language.maxent.outlook import draw_from, top_of
from wordprior.core.language.maxent.passages import Passage, logprobs_by_passage, passage_after
from wordprior.core.language.mixture.caches import CACHES, Recall, recall, recall_next
from wordprior.core.language.mixture.gate import Evidence, Gate
from wordprior.core.language.mixture.outlook import MixedOutlook
from wordprior.core.language.model import LanguageModel, State
from wordprior.core.language.ngram.model import NgramModel
from wordprior.core.language.stream import END, UNKNOWN, Stream


class Blend(NamedTuple):
    """How a mixture comes to the probabilities of some candidates: Σ weight · probability."""

    names: list[str]
    weights: Float64s
    probabilities: Float64Matrix
    """A row for each component."""

    def logprobs(self) -> Float64s:
        with np.errstate(divide="ignore"):
            logprobs: Float64s = np.log(np.einsum("c,cw->w", self.weights, self.probabilities))
        return logprobs


class Mixture(LanguageModel[State]):
    """A weighted sum of components."""

    @abstractmethod
    def blend(self, state: State, words: Int32s) -> Blend: ...

    def logprobs_after(self, state: State, words: Int32s) -> Float64s:
        return self.blend(state, words).logprobs()


@stored("mixture-components")
@dataclass(frozen=True, eq=False)
class Components:
    ngram: NgramModel
    members: tuple[MaxentModel, ...]

    @property
    def names(self) -> list[str]:
        return ["ngram", *(f"maxent {number}" for number in range(1, len(self.members) + 1)), *CACHES]

    def evidence(self, passage: Passage) -> Evidence:
        recalled, words = recall(passage), self._ngram_words(passage)
        logprobs = self.ngram.logprobs(Stream(words, np.array([0, len(words)])))[-passage.size :]
        models = [np.exp(logprobs), *(member.token_probabilities(passage) for member in self.members)]
        return Evidence(*self.signs(passage, recalled), np.column_stack([*models, recalled.probabilities]))

    def signs(self, passage: Passage, recalled: Recall) -> tuple[Float32Matrix, Bools]:
        """What the gate goes by, and which components it may choose among."""
        successors, backoffs = (
            part[-passage.size :] for part in self.ngram.context_statistics(self._ngram_words(passage))
        )
        ages = passage.ages[passage.start :]
        last = np.where(ages > 0, passage.words[np.arange(passage.start, len(passage.words)) - 1], END)
        last_count = self.ngram.lexicon.counts[last]
        amounts: list[NDArray[Any]] = [successors, recalled.longest, np.minimum(ages, 2000), last_count]
        signs: list[NDArray[Any]] = [
            np.log1p(np.column_stack(amounts)),
            np.log(recalled.totals + 0.01),
            backoffs.clip(-20, 20),
        ]
        present = [np.ones((passage.size, 1 + len(self.members)), bool), recalled.totals > 0]
        signs += [last == END, last == UNKNOWN]
        return np.column_stack(signs).astype(np.float32), np.hstack(present)

    def sign_count(self) -> int:
        return 2 * self.ngram.reach + len(CACHES) + 5

    def _ngram_words(self, passage: Passage) -> Int32s:
        return passage.words[max(passage.start - self.ngram.reach, 0) :]

    def check(self) -> None:
        sizes = {model.lexicon.size for model in (self.ngram, *self.members)}
        require(self.members and len(sizes) == 1, "the components' vocabularies differ")


@stored("mixture")
@dataclass(frozen=True, eq=False)
class MixtureModel(Mixture[Int32s]):
    """A state is the last few thousand ids."""

    lexicon: Lexicon
    components: Components
    gate: Gate

    @property
    def maxent(self) -> MaxentModel:
        """The members all have the same topics, so the first speaks for them."""
        return self.components.members[0]

    def logprobs(self, stream: Stream) -> Float64s:
        return logprobs_by_passage(lambda passage: self.gate.mix(self.components.evidence(passage)), stream)

    def state(self, history: Int32s) -> Int32s:
        return self.maxent.state(history)

    def advance(self, state: Int32s, word: int) -> Int32s:
        return self.maxent.advance(state, word)

    def distribution(self, state: Int32s) -> Float64s:
        return self._outlook(state).probabilities()

    def top(self, state: Int32s, k: int, first: int, last: int) -> tuple[Int64s, Float64s]:
        return top_of(self._outlook(state), k, first, last)

    def draw(self, state: Int32s, random: np.random.Generator) -> tuple[int, float]:
        return draw_from(self._outlook(state), random)

    def blend(self, state: Int32s, words: Int32s) -> Blend:
        ngram, (weights, caches) = self.components.ngram, self._weigh(state)
        rows = [np.exp(ngram.logprobs_after(ngram.state(state), words))]
        rows += [member.outlook(state).probabilities(words) for member in self.components.members]
        distinct, places = np.unique(words, return_inverse=True)
        for cached, probabilities in caches:
            slots = np.searchsorted(distinct, cached)
            asked = np.append(distinct, -1)[slots] == cached
            rows.append(np.bincount(slots[asked], probabilities[asked], len(distinct))[places])
        return Blend(self.components.names, weights, np.array(rows))

    def matched(self, stream: Stream) -> Int32s:
        return self.components.ngram.matched(stream)

    def with_topic(self, topic: int) -> Self:
        members = tuple(member.with_topic(topic) for member in self.components.members)
        return replace(self, components=replace(self.components, members=members))

    def _outlook(self, state: Int32s) -> MixedOutlook:
        ngram, members = self.components.ngram, self.components.members
        weights, caches = self._weigh(state)
        listed = weights[0] * ngram.distribution(ngram.state(state))
        for weight, (words, probabilities) in zip(weights[-len(caches) :], caches, strict=True):
            np.add.at(listed, words, weight * probabilities)
        return MixedOutlook(listed, [member.outlook(state) for member in members], weights[1 : -len(caches)])

    def _weigh(self, state: Int32s) -> tuple[Float64s, list[tuple[Int32s, Float64s]]]:
        passage = passage_after(state)
        recalled, caches = recall_next(passage)
        return self.gate.weights(*self.components.signs(passage, recalled))[0], caches

    def check(self) -> None:
        require(self.lexicon.size == self.components.ngram.lexicon.size, "the components' vocabularies differ")
        require(len(self.gate.biases) == len(self.components.names), "the gate's outputs are not the components")
        require(len(self.gate.inputs) == self.components.sign_count(), "the gate's inputs")
