"""Texts as terms. A word is folded; a term is all the words that share a stem."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wordprior.core.arrays import Bools, Float32s, Int32s, Int64s, offsets_of, require, require_ids
from wordprior.core.bundle import stored
from wordprior.core.kernels import lean_kernel
from wordprior.core.parallel import blocks, in_parallel
from wordprior.core.sparse import Sparse
from wordprior.core.text.folding import Words, beyond_ascii, fold, lower, split_words
from wordprior.core.text.languages import LANGUAGES, function_words, stem
from wordprior.core.text.strings import Strings, strings_from, strings_from_arrow
from wordprior.core.text.vocabulary import ABSENT, Interner, Vocabulary, distinct, look_up, vocabulary_of

_PIECE = 1 << 18  # bytes
_NO_IDS = np.zeros(0, np.int32)


class Tokens(NamedTuple):
    """Those of text i are `ids[offsets[i]:offsets[i + 1]]`, in order."""

    ids: Int32s
    offsets: Int64s


@stored("term-lexicon")
@dataclass(frozen=True, eq=False)
class Lexicon:
    language: str
    words: Vocabulary
    spellings: Strings
    """Each word as it is most often written, in lower case."""
    word_counts: Int64s
    word_terms: Int32s
    stems: Vocabulary
    """One for each term."""
    stop: Bools
    """Which terms are stop words. They are counted like any other: leave them out where they do harm."""

    @property
    def size(self) -> int:
        return self.stems.size

    @cached_property
    def commonest_words(self) -> Int64s:
        return commonest(self.word_terms, self.word_counts, self.size)

    def names(self, terms: NDArray[np.integer[Any]]) -> list[str]:
        """The terms as people would write them."""
        return self.spellings.pick(self.commonest_words[terms])

    def by_term(self, word_counts: Int64s) -> Int64s:
        return np.bincount(self.word_terms, word_counts, self.size).astype(np.int64)

    def identify(self, words: Words) -> tuple[Int32s, Int32s]:
        """Each word's id and its term, or ABSENT. A word that was never seen may still have a known stem."""
        ids = look_up(self.words, words.data, words.starts, words.ends)
        terms = self._word_terms_or_absent[ids]
        missed = np.flatnonzero(ids == ABSENT)
        if len(missed):
            distinct = Interner()
            repeats = distinct.add(words.data, words.starts[missed], words.ends[missed])
            ids[missed], terms[missed] = (found[repeats] for found in self._identify_by_folding(distinct.words()))
        return ids, terms

    def read(self, texts: Strings) -> Tokens:
        """The terms of each text, with ABSENT for an unknown word."""

        def read_piece(piece: Strings) -> Tokens:
            words = split_words(piece)
            return Tokens(self.identify(words)[1], words.offsets)

        return _joined(in_parallel(read_piece, pieces_of(texts)))

    def counts(self, texts: Strings) -> Sparse:
        """The document-term matrix of new texts."""
        return count_terms(self.read(texts), self.size)

    def keeping(self, kept: Bools) -> "Lexicon":
        """Only the flagged terms, numbered afresh in the same order."""
        words = np.flatnonzero(kept[self.word_terms])
        return Lexicon(
            self.language,
            vocabulary_of(self.words.words.take(words)),
            self.spellings.take(words),
            self.word_counts[words],
            (np.cumsum(kept, dtype=np.int32) - 1)[self.word_terms[words]],
            vocabulary_of(self.stems.words.take(np.flatnonzero(kept))),
            self.stop[kept],
        )

    def check(self) -> None:
        require(self.language in LANGUAGES, "the language is unknown")
        lengths = {self.words.size, self.spellings.size, len(self.word_counts), len(self.word_terms)}
        require(len(lengths) == 1 and len(self.stop) == self.size, "the lexicon's arrays differ in length")
        require_ids(self.word_terms, self.size, "terms")
        require_ids(self.word_counts, 2**40, "word counts")
        require(np.bincount(self.word_terms, minlength=self.size).all(), "a term has no word")

    @cached_property
    def _word_terms_or_absent(self) -> Int32s:
        return np.append(self.word_terms, np.int32(ABSENT))

    def _identify_by_folding(self, written: Strings) -> tuple[Int32s, Int32s]:
        ids = look_up(self.words, *beyond_ascii(fold, written).spans)
        terms = self._word_terms_or_absent[ids]
        unseen = np.flatnonzero(terms == ABSENT)
        if len(unseen) and self.language != "none":
            spellings = beyond_ascii(lower, written.take(unseen))
            terms[unseen] = look_up(self.stems, *_stems(spellings, self.language).spans)
        return ids, terms


def learn_terms(texts: Strings, language: str = "none") -> tuple[Lexicon, Sparse]:
    """The terms of the texts, and their document-term matrix of counts."""
    lexicon, words = learn_lexicon(texts, language)
    return lexicon, count_terms(words, lexicon.size, lexicon.word_terms)


def learn_lexicon(texts: Strings, language: str = "none") -> tuple[Lexicon, Tokens]:
    """The lexicon of the texts, and the texts as its words; `word_terms` makes those terms."""
    written, counts, tokens = _number_words(texts)
    spellings = beyond_ascii(lower, written)
    words, word_of = _distinct(beyond_ascii(fold, written))
    if words.size < written.size:
        # Accents stay on for the stemmer, yet a word is one term however it is written.
        spellings = spellings.take(commonest(word_of, counts, words.size))
        counts = np.bincount(word_of, counts, words.size).astype(np.int64)
        _renumber(tokens.ids, word_of)
    stems, word_terms = _distinct(_stems(spellings, language))
    stop = np.zeros(stems.size, np.bool_)
    stop[word_terms[_stop_words(words, counts, texts.size, language)]] = True
    return Lexicon(language, words, spellings, counts, word_terms, stems, stop), tokens


def count_terms(tokens: Tokens, size: int, word_terms: Int32s = _NO_IDS) -> Sparse:
    """How often each text holds each of `size` terms, in order of first occurrence.

    The tokens are terms, of which ABSENT is skipped, or words if `word_terms` is given.
    """
    columns, counts = np.empty(len(tokens.ids), np.int32), np.empty(len(tokens.ids), np.float32)
    offsets = np.zeros(len(tokens.offsets), np.int64)
    _count(tokens, word_terms, np.zeros(size, np.int32), offsets, columns, counts)
    return Sparse(offsets, columns[: offsets[-1]], counts[: offsets[-1]], size)


def commonest(groups: Int32s, counts: Int64s, size: int) -> Int64s:
    """For each of `size` groups, none of them empty, its first member of the highest count."""
    highest, members = np.zeros(size, np.int64), np.full(size, len(groups), np.int64)
    np.maximum.at(highest, groups, counts)
    leaders = np.flatnonzero(counts == highest[groups])
    np.minimum.at(members, groups[leaders], leaders)
    return members


def _number_words(texts: Strings) -> tuple[Strings, Int64s, Tokens]:
    """The distinct words as written, their counts, and the texts as their ids."""

    def number(share: tuple[int, int]) -> tuple[Interner, Tokens]:
        own = Interner()
        split = map(split_words, pieces_of(texts.between(*share)))
        return own, _joined([Tokens(own.add(data, starts, ends), offsets) for data, starts, ends, offsets in split])

    shares = in_parallel(number, blocks(texts.offsets, _PIECE))
    interner = shares[0][0]
    for other, tokens in shares[1:]:
        _renumber(tokens.ids, interner.add(*other.words().spans))
    tokens = _joined([tokens for _, tokens in shares])
    counts = np.zeros(interner.count, np.int64)
    np.add.at(counts, tokens.ids, 1)
    return interner.words(), counts, tokens


def pieces_of(texts: Strings) -> list[Strings]:
    """Runs of whole texts, each small enough to be split within the CPU's cache."""
    if len(texts.data) <= _PIECE:
        return [texts]
    cuts = np.searchsorted(texts.offsets, np.arange(0, len(texts.data), _PIECE))
    return [texts.between(first, last) for first, last in pairwise(sorted({*cuts.tolist(), texts.size}))]


def _joined(pieces: list[Tokens]) -> Tokens:
    if len(pieces) == 1:
        return pieces[0]
    lengths = np.concatenate([np.diff(piece.offsets) for piece in pieces])
    return Tokens(np.concatenate([piece.ids for piece in pieces]), offsets_of(lengths))


def _distinct(strings: Strings) -> tuple[Vocabulary, Int32s]:
    words, ids = distinct(strings)
    return vocabulary_of(words), ids


def _stems(spellings: Strings, language: str) -> Strings:
    """A function word is a term apart, marked as no stem can be, so that `willing` is not taken for `will`."""
    if language == "none":
        return beyond_ascii(fold, spellings)
    stems = beyond_ascii(fold, strings_from(stem(spellings.to_list(), language))).to_arrow()
    column = spellings.to_arrow()
    listed = pc.is_in(column, pa.array(function_words(language), pa.large_string()))
    marked = pa.array([f"-{word}" for word in column.filter(listed).to_pylist()], pa.large_string())
    return strings_from_arrow(pc.replace_with_mask(stems, listed, marked))


def _stop_words(words: Vocabulary, counts: Int64s, texts: int, language: str) -> NDArray[np.integer[Any]]:
    """The language's function words; with no list, short words that are 1 in 100 tokens and once a text or more."""
    if listed := function_words(language):
        found = words.ids(listed)
        return np.asarray(found[found != ABSENT])
    if language == "none" or texts < 100:
        return np.zeros(0, np.int64)
    common = np.flatnonzero((counts >= texts) & (counts >= counts.sum() / 100))
    short: Int64s = common.compress([len(word) <= 3 and not word.isdigit() for word in words.words.pick(common)])
    return short


@lean_kernel
def _renumber(ids: Int32s, numbers: Int32s) -> None:
    for position in range(len(ids)):
        ids[position] = numbers[ids[position]]


@lean_kernel
def _count(
    tokens: Tokens, word_terms: Int32s, tally: Int32s, offsets: Int64s, columns: Int32s, counts: Float32s
) -> None:
    ids, bounds = tokens
    filled = 0
    for text in range(len(bounds) - 1):
        for position in range(bounds[text], bounds[text + 1]):
            term = word_terms[ids[position]] if len(word_terms) else ids[position]
            if term >= 0:
                columns[filled] = term
                filled += tally[term] == 0
                tally[term] += 1
        for entry in range(offsets[text], filled):
            counts[entry], tally[columns[entry]] = tally[columns[entry]], 0
        offsets[text + 1] = filled
