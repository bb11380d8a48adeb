"""What the two taggers share: everything but how a trellis is weighted."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Float64Matrix, Float64s, Int32Matrix, Int32s, Int64s
from wordprior.core.errors import InputError
from wordprior.core.parallel import THREADS, in_parallel
from wordprior.core.sequence.forward_backward import posteriors
from wordprior.core.sequence.lexicon import Described, Lexicon
from wordprior.core.sequence.splitter import Split, Splitter
from wordprior.core.sequence.tagset import TagSet
from wordprior.core.sequence.trellis import Trellis, choice_offsets, pieces
from wordprior.core.sequence.viterbi import best_paths
from wordprior.core.text.strings import Strings
from wordprior.core.text.vocabulary import distinct

_TOKENS_WORTH_A_THREAD = 3_000
_SCORES_IN_A_PIECE = 400_000


class Lattice(NamedTuple):
    trellis: Trellis
    """In logarithms."""
    tags: Int32s | None = None
    """The tag of each of the trellis's node weights, unless a choice is itself a tag."""
    margin: float = np.inf


class Taggings(NamedTuple):
    tags: Int32Matrix
    """By rank and token."""
    logprobs: Float64Matrix
    """By sequence and rank: log P(tags | tokens), or −∞ if there are no more taggings."""
    confidences: Float64s
    """For each token, the probability of the tag that the best tagging gives it."""


@dataclass(frozen=True, eq=False)
class Tagger(ABC):
    tags: TagSet
    lexicon: Lexicon
    splitter: Splitter | None
    """None during training, which learns it alongside, and in a tagger that is part of another."""

    @abstractmethod
    def lattice(self, words: Described, tokens: Int32s, sequences: Int64s, sentences: Int64s) -> Lattice:
        """The trellis of tokens that are given as positions among distinct words."""

    def split(self, texts: Strings) -> Split:
        if self.splitter is None:
            raise InputError("This model cannot split raw text. Send `sentences`.")
        return self.splitter.split(texts)

    def tag(
        self, tokens: Strings, sequences: Int64s, sentences: Int64s, k: int = 1, *, probabilities: bool = False
    ) -> Taggings:
        """The k best taggings of each sequence. `sentences` has the offsets of `sequences`, and perhaps more.

        Without `probabilities`, logprobs are not normalized and confidences are not set.
        """
        found = Taggings(np.empty((k, tokens.size), np.int32), np.empty((len(sequences) - 1, k)), np.empty(tokens.size))

        def tag_piece(piece: tuple[int, int]) -> None:
            first, last = piece
            start, end = sequences[first], sequences[last]
            inside = sentences[sentences.searchsorted(start) : sentences.searchsorted(end, "right")] - start
            words, ids = distinct(tokens.between(start, end))
            trellis, tags, margin = self.lattice(
                self.lexicon.describe(words), ids, sequences[first : last + 1] - start, inside
            )
            choices, scores = best_paths(trellis, k, margin)
            found.tags[:, start:end] = choices if tags is None else tags[trellis.node_at + choices]
            found.logprobs[first:last] = scores
            if probabilities:
                totals, shares = posteriors(trellis.exponentiated())
                found.logprobs[first:last] = np.minimum(scores - totals[:, None], 0)
                found.confidences[start:end] = shares[choice_offsets(trellis)[:-1] + choices[0]]

        share = max(_TOKENS_WORTH_A_THREAD, tokens.size // THREADS + 1)
        in_parallel(tag_piece, pieces(sequences, min(share, _SCORES_IN_A_PIECE // len(self.tags))))
        return found
