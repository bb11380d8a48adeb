"""An n-gram model in back-off form, however it was made."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from wordprior.core.arrays import Float32Matrix, Float32s, Float64s, Int32s, Int64s, require
from wordprior.core.bundle import stored
from wordprior.core.language.lexicon import Lexicon
from wordprior.core.language.model import LanguageModel
from wordprior.core.language.ngram.lookup import logprobs_after, logprobs_of, paths_of
from wordprior.core.language.ngram.ranking import Peaks, best_words, fill_distribution, runs_in
from wordprior.core.language.ngram.record import Record
from wordprior.core.language.ngram.trie import Trie
from wordprior.core.language.stream import Stream
from wordprior.core.text.vocabulary import ABSENT


class ContextStatistics(NamedTuple):
    """What is known of each token's context before seeing it. Column n is for the last n + 1 words, 0 if unseen."""

    successors: Float32Matrix
    """How many different words followed that context."""
    backoffs: Float32Matrix
    """The log of the share of probability that it leaves to shorter ones."""


@stored("ngram")
@dataclass(frozen=True, eq=False)
class NgramModel(LanguageModel[Int32s]):
    """A state is the last order − 1 ids."""

    lexicon: Lexicon
    trie: Trie
    peaks: Peaks
    record: Record | None = None
    """The seating behind the probabilities. An imported or pruned model has none."""

    @property
    def order(self) -> int:
        return self.trie.order

    @property
    def reach(self) -> int:
        return self.trie.order - 1

    def logprobs(self, stream: Stream) -> Float64s:
        return logprobs_of(self.trie, stream.ids)

    def state(self, history: Int32s) -> Int32s:
        return history[max(0, len(history) - self.reach) :]

    def advance(self, state: Int32s, word: int) -> Int32s:
        return self.state(np.array([*state.tolist(), word], np.int32))

    def distribution(self, state: Int32s) -> Float64s:
        logprobs = np.empty(self.lexicon.size)
        fill_distribution(self.trie.nodes, self.order, state, logprobs)
        return np.exp(logprobs, out=logprobs)

    def top(self, state: Int32s, k: int, first: int, last: int) -> tuple[Int64s, Float64s]:
        return best_words(self.trie.nodes, self.peaks, self.order, state, k, first, last)

    def logprobs_after(self, state: Int32s, words: Int32s) -> Float64s:
        logprobs = np.empty(len(words))
        logprobs_after(self.trie.nodes, self.order, state, words, logprobs)
        return logprobs

    def matched(self, stream: Stream) -> Int32s:
        lengths: Int32s = (paths_of(self.trie, stream.ids).ngrams[1:] != ABSENT).sum(axis=0, dtype=np.int32)
        return lengths

    def context_statistics(self, ids: Int32s) -> ContextStatistics:
        """A row for each token of a stream. For the word to come, append any id to the state and take the last row."""
        contexts = np.ascontiguousarray(paths_of(self.trie, ids).contexts[1:].T)
        firsts, backoffs, seen = self.trie.nodes.firsts, self.trie.nodes.backoffs, contexts != ABSENT
        successors: Float32s = ((firsts[contexts + 1] - firsts[contexts]) * seen).astype(np.float32)
        return ContextStatistics(successors, backoffs[contexts] * seen)

    def check(self) -> None:
        require(self.trie.levels[1] == self.lexicon.size, "the unigrams are not the vocabulary")
        near, far = map(len, self.peaks)
        require(near == runs_in(self.trie.size) and far == runs_in(near), "the peaks do not cover the n-grams")
        if self.record is not None:
            require(len(self.record.parameters.concentrations) == self.order, "the parameters are of another order")
            require(len(self.record.listed) == -(-self.trie.size // 8), "the seating does not cover the n-grams")


def shape_of(model: NgramModel) -> dict[str, Any]:
    """The metrics of any n-gram model, trained or imported."""
    return {"order": model.order, "vocabulary": model.lexicon.size, "ngrams": np.diff(model.trie.levels).tolist()}
