"""How likely it is that a word which the corpus lacks is right: a new word, or two known ones run together."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Float32Matrix, Float32s, Float64s, Int32Matrix, Int64s, require
from wordprior.core.bundle import stored
from wordprior.core.kernels import kernel
from wordprior.core.language.ngram.model import NgramModel
from wordprior.core.spelling.letters import LONGEST_WORD, append
from wordprior.core.spelling.source import Dictionary, require_logprobs
from wordprior.core.text.strings import Strings
from wordprior.core.text.unicode import is_continuation
from wordprior.core.text.vocabulary import ABSENT, Interner, Vocabulary, find, look_up, vocabulary_of

PREFIX, SUFFIX = range(2)
_SHORTEST_STEM = 3
_LEAST_USES = 3
_COMMON_STEM = -8.0
_COINED, _BORROWED, _COMPOUNDED, _SHORTENED = 0.4, 0.3, 0.02, 0.3
"""The shares of new words that are spelt like the corpus's; that are not (names, abbreviations); that join any two
words; and that are a known word less a suffix."""
_COMMON_SUFFIXES = 4
_CLITIC = 2.0
"""A known word takes a known clitic, as in `storm's`, in proportion to its own frequency, whatever the corpus has."""
_APOSTROPHE = ord("'")


class Verdicts(NamedTuple):
    logprobs: Float64s
    """log P(word), as a new word."""
    halves: Int32Matrix
    """The likeliest two known words that spell it, or ABSENT."""


@stored("spelling-new-words")
@dataclass(frozen=True, eq=False)
class NewWords:
    """P(word) = P(new) · (P(its letters) + Σ P(stem) · P(affix) + Σ P(stem) · P(stem)), with weights."""

    logprob: float
    """That the next word is one that the corpus lacks."""
    letters: NgramModel
    affixes: Vocabulary
    """The commonest suffix first."""
    shares: Float32Matrix
    """[affix, PREFIX or SUFFIX]: the share of the dictionary that is another of its words with this affix."""
    stems: Float32s
    """log P(stem), by the dictionary's ids."""
    letter_cost: float
    """The entropy in nats of a letter or space, taken alone."""

    def judge(self, dictionary: Dictionary, words: Strings) -> Verdicts:
        stream = self.letters.lexicon.encode(words)
        totals = np.concatenate(([0], np.cumsum(self.letters.logprobs(stream), dtype=np.float64)))
        coined = _COINED * np.exp(np.diff(totals[stream.documents]))
        borrowed = _BORROWED * np.exp(-self.letter_cost * np.diff(stream.documents))
        halves = np.full((words.size, 2), ABSENT, np.int32)
        known = (dictionary.vocabulary, dictionary.logprobs, self.stems)
        derived = _derive(*known, self.affixes, self.shares, words, halves)
        return Verdicts(self.logprob + np.log(coined + borrowed + derived), halves)

    def check(self) -> None:
        require(-1e4 < self.logprob <= 0 and self.shares.shape == (self.affixes.size, 2), "the model of new words")
        require(((self.shares >= 0) & (self.shares <= 1)).all(), "an affix's share is out of range")
        require(0 <= self.letter_cost < 10, "the entropy of a letter")
        require_logprobs(self.stems)


@kernel
def _derive(
    known: Vocabulary,
    logprobs: Float32s,
    stems: Float32s,
    affixes: Vocabulary,
    shares: Float32Matrix,
    words: Strings,
    halves: Int32Matrix,
) -> Float64s:
    """The chance of making each word from known ones, summed over the places where it can be cut."""
    data, offsets = words
    suffix_data, suffix_offsets = affixes.words
    chances, longer = np.full(len(halves), 1e-300), np.empty(8 * LONGEST_WORD, np.uint8)
    for word in range(len(halves)):
        start, end, best = offsets[word], offsets[word + 1], -np.inf
        for suffix in range(min(_COMMON_SUFFIXES, len(shares))):
            size = append(
                longer,
                append(longer, 0, data, start, end),
                suffix_data,
                suffix_offsets[suffix],
                suffix_offsets[suffix + 1],
            )
            whole = find(known, longer, 0, size)
            chances[word] += 0 if whole == ABSENT else _SHORTENED * np.exp(stems[whole]) * shares[suffix, SUFFIX]
        for cut in range(start + 1, end):
            if is_continuation(data[cut]):
                continue
            left, right = find(known, data, start, cut), find(known, data, cut, end)
            left_stem, right_stem = cut - start >= _SHORTEST_STEM, end - cut >= _SHORTEST_STEM
            if left != ABSENT and left_stem:
                suffix = find(affixes, data, cut, end)
                chances[word] += 0 if suffix == ABSENT else np.exp(stems[left]) * shares[suffix, SUFFIX]
                if suffix != ABSENT and data[cut] == _APOSTROPHE:
                    chances[word] += _CLITIC * np.exp(logprobs[left])
            if right != ABSENT and right_stem:
                prefix = find(affixes, data, start, cut)
                chances[word] += 0 if prefix == ABSENT else np.exp(stems[right]) * shares[prefix, PREFIX]
            if left != ABSENT and right != ABSENT:
                both = logprobs[left] + logprobs[right]
                chances[word] += _COMPOUNDED * np.exp(stems[left] + stems[right]) * (left_stem and right_stem)
                if both > best:
                    best, halves[word, 0], halves[word, 1] = both, left, right
    return chances


def learn_new_words(dictionary: Dictionary, letters: NgramModel, logprob: float, letter_cost: float) -> NewWords:
    data, offsets = dictionary.vocabulary.words
    cuts: Int64s = np.flatnonzero((data & 0xC0) != 0x80)
    owners = np.searchsorted(offsets, cuts, "right") - 1
    starts, ends = offsets[owners], offsets[owners + 1]
    interner, uses = Interner(), []
    for stem, affix in (((cuts, ends), (starts, cuts)), ((starts, cuts), (cuts, ends))):
        found = (look_up(dictionary.vocabulary, data, *stem) != ABSENT) & (stem[1] - stem[0] >= _SHORTEST_STEM)
        found &= cuts > starts
        uses.append(interner.add(data, affix[0][found], affix[1][found]))
    counts = np.column_stack([np.bincount(side, minlength=interner.count) for side in uses])
    kept = np.flatnonzero(counts.max(axis=1) >= _LEAST_USES)
    kept = kept[np.argsort(-counts[kept, SUFFIX], kind="stable")]
    shares = (np.maximum(counts[kept] - 1, 0) / dictionary.size).astype(np.float32)
    # Common words have more derivatives than rare ones, but not in proportion, and the commonest have few.
    weights = np.exp(np.minimum(dictionary.logprobs, _COMMON_STEM) / 2)
    stems = np.log(weights / weights.sum()).astype(np.float32)
    return NewWords(logprob, letters, vocabulary_of(interner.words().take(kept)), shares, stems, letter_cost)
