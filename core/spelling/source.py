"""P(meant): a word's own probability, whether the corpus has it or not, and what its context adds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from wordprior.core.arrays import Bools, Float32s, Int32s, require
from wordprior.core.bundle import stored
from wordprior.core.kernels import lean_inlined
from wordprior.core.language.ngram.model import NgramModel
from wordprior.core.language.ngram.trie import Nodes, successor
from wordprior.core.spelling.letters import Spellings, spellings_of
from wordprior.core.text.vocabulary import ABSENT, Vocabulary

ORDER = 3


@stored("spelling-dictionary")
@dataclass(frozen=True, eq=False)
class Dictionary:
    """The words that may be proposed, those most often misspelt first."""

    vocabulary: Vocabulary
    logprobs: Float32s
    misspelt_logprobs: Float32s
    """log P(word | it is misspelt)."""
    is_name: Bools
    tokens: Int32s
    """Each word's id in the language model."""

    @property
    def size(self) -> int:
        return self.vocabulary.size

    @cached_property
    def spellings(self) -> Spellings:
        return spellings_of(self.vocabulary.words)

    def check(self) -> None:
        lengths = {self.size, len(self.logprobs), len(self.misspelt_logprobs), len(self.is_name), len(self.tokens)}
        require(self.size > 0 and len(lengths) == 1, "the dictionary's columns differ in length")
        require_logprobs(self.logprobs)
        require_logprobs(self.misspelt_logprobs)


@stored("spelling-context")
@dataclass(frozen=True, eq=False)
class Context:
    """A trigram model of words without punctuation, used as a ratio: P(word | context) / P(word)."""

    model: NgramModel
    baselines: Float32s
    """log P(word), by the model's ids."""
    weight: float
    """The power of the ratio: 0 for a list of words, and below 1 because texts stray from the corpus."""

    def check(self) -> None:
        require(self.model.trie.order == ORDER and 0 <= self.weight <= 1, "the speller's language model")
        require(len(self.baselines) == self.model.lexicon.size, "the words' baselines")
        require_logprobs(self.baselines)


def require_logprobs(logprobs: Float32s) -> None:
    require(((logprobs > -1e4) & (logprobs < 20)).all(), "a log probability is out of range")


@lean_inlined
def lift(nodes: Nodes, baselines: Float32s, word: int, pair: int, token: Any) -> tuple[float, int]:
    """log P(token | history) − log P(token), and the next `pair`. The history is the trie's nodes for the last word
    and the last two, either of which may be ABSENT."""
    if word == ABSENT:
        return 0.0, ABSENT
    bigram = successor(nodes, word, token)
    trigram = ABSENT if pair == ABSENT or bigram == ABSENT else successor(nodes, pair, token)
    if trigram != ABSENT:
        return nodes.logprobs[trigram] - baselines[token], bigram
    logprob = nodes.backoffs[word] + nodes.logprobs[token] if bigram == ABSENT else nodes.logprobs[bigram]
    return logprob + (0.0 if pair == ABSENT else nodes.backoffs[pair]) - baselines[token], bigram
