"""A speller: its source, its channel, and the index between them."""

from dataclasses import dataclass

from wordprior.core.arrays import Int32Matrix, require, require_ids
from wordprior.core.bundle import stored
from wordprior.core.spelling.candidates import CandidateIndex
from wordprior.core.spelling.channel import Channel
from wordprior.core.spelling.source import Context, Dictionary
from wordprior.core.spelling.unknown import NewWords
from wordprior.core.text.vocabulary import ABSENT, Vocabulary


@stored("speller")
@dataclass(frozen=True, eq=False)
class Speller:
    dictionary: Dictionary
    context: Context
    new_words: NewWords
    channel: Channel
    index: CandidateIndex
    listed: Vocabulary
    """The misspellings among the training pairs that are not words themselves."""
    listed_corrections: Int32Matrix
    """For each, a word and perhaps a second."""
    accents: str
    """The accented letters that the corpus uses often. A word with any other is a loan word or a name."""
    capital_share: float
    """How many of the corpus's words are written with a capital within a sentence."""

    def check(self) -> None:
        size, corrections = self.dictionary.size, self.listed_corrections
        require(size == len(self.index.signatures) == len(self.new_words.stems), "the speller's parts differ in size")
        require_ids(self.dictionary.tokens, self.context.model.lexicon.size, "the dictionary's tokens")
        require(corrections.shape == (self.listed.size, 2), "the listed corrections' shape")
        require_ids(corrections, size, "the listed corrections", least=ABSENT)
        require_ids(corrections[:, 0], size, "the listed corrections")
        require(0 < self.capital_share <= 1, "the share of capitals")
