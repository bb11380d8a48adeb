"""Reads queries. No text is an error: what is not an operator is a word or is ignored."""

import re
from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Bools, Int32s, Int64s, offsets_of
from wordprior.core.retrieval.index import Index
from wordprior.core.retrieval.matching import holding_phrase
from wordprior.core.retrieval.titles import fingerprints
from wordprior.core.sparse import Sparse
from wordprior.core.text.folding import Words, fold, split_words
from wordprior.core.text.strings import strings_from
from wordprior.core.text.terms import Tokens, count_terms
from wordprior.core.text.vocabulary import ABSENT

PROSE = 32  # in a query of more words than this, quotes and dashes are only punctuation
MOST_CORRECTIONS = 8
MOST_COMPLETIONS = 200
SHORTEST_CORRECTED = 4
_GUESS = 0.5
_MOST_TITLES = 200

_PHRASE = r'["“”„]([^"“”„]*)["“”]'
_OPERATOR = re.compile(rf'(?<!\S)-(?:{_PHRASE}|([^\W\d_][^\s"]*))|{_PHRASE}')


class Correction(NamedTuple):
    original: str
    replacement: str


class Query(NamedTuple):
    fingerprint: np.uint64
    """Of its words as typed, to be compared with those of titles."""
    phrase: Int32s
    """The term of every word, or ABSENT."""
    sequence: Int32s
    """The known terms that are scored, in order."""
    counts: Sparse
    completions: int


class Queries(NamedTuple):
    words: Tokens
    """Every word as it was typed, or ABSENT."""
    terms: Int32s
    """Their terms, once corrected."""
    sequence: Tokens
    """The terms that are scored, in order, with ABSENT for an unknown word."""
    counts: Sparse
    """A row for each query of those terms' counts. A correction or completion is a guess, and counts for less."""
    corrections: dict[int, list[Correction]]
    completions: int = 0
    """How many of a lone query's last counts complete its last word. A document scores only for the best of them."""

    def one(self, row: int) -> Query:
        bounds = self.words.offsets[row : row + 2]
        fingerprint, phrase = fingerprints(Tokens(self.words.ids, bounds), 1)[0], self.terms[bounds[0] : bounds[1]]
        sequence = self.sequence.ids[self.sequence.offsets[row] : self.sequence.offsets[row + 1]]
        return Query(
            fingerprint, phrase, sequence[sequence != ABSENT], self.counts.between(row, row + 1), self.completions
        )


class Operators(NamedTuple):
    """One query, taken apart."""

    loose: str
    phrases: list[str]
    excluded: list[str]


def operators_in(index: Index, query: str) -> Operators | None:
    """Pasted prose has none, and nor has a document's exact title, such as `ls -l hangs`."""
    if not ("-" in query or '"' in query or not query.isascii()) or len(query.split()) > PROSE:
        return None
    found = _OPERATOR.findall(query)
    if not 0 < len(found) <= PROSE or _is_title(index, query):
        return None
    phrases = [phrase for _, _, phrase in found if phrase]
    return Operators(_OPERATOR.sub(" ", query), phrases, [phrase + word for phrase, word, _ in found])


def satisfying(index: Index, operators: Operators, allowed: Bools) -> Bools:
    """The allowed documents that hold every phrase and nothing that is excluded."""
    collection = index.collection
    terms, offsets = index.read(strings_from(operators.phrases + operators.excluded))
    for number, phrase in enumerate(np.split(terms, offsets[1:-1])):
        if len(phrase):
            holding = holding_phrase(collection.postings, collection.tokens, collection.lexicon.word_terms, phrase)
            allowed = allowed & (holding if number < len(operators.phrases) else ~holding)
    return allowed


def read_queries(index: Index, texts: list[str], *, typos: bool) -> Queries:
    """Plain queries, all at once."""
    words = split_words(strings_from(texts))
    return _queries(index, words, np.zeros(len(words.starts), np.bool_), typos)


def read_query(index: Index, text: str, operators: Operators | None, *, typos: bool, prefix: bool) -> Queries:
    """One query that may have operators, and whose last word may be unfinished."""
    loose, phrases, _ = operators or Operators(text, [], [])
    split = split_words(strings_from([*phrases, loose]))
    words = split._replace(offsets=split.offsets[[0, -1]])
    literal = np.arange(len(words.starts)) < split.offsets[-2]
    unfinished = prefix and not literal.all() and words.ends[-1] == len(words.data)
    unfinished = unfinished and not (words.ends[-2:-1] > words.starts[-1]).any()  # pairs of characters need no help
    completions = _completions(index, fold(_written(words, -1))) if unfinished else np.zeros(0, np.int32)
    if len(completions) == 0:
        return _queries(index, words, literal, typos)
    return _completed(index, _queries(index, words, literal, typos, unfinished=True), completions)


def _is_title(index: Index, query: str) -> bool:
    collection, words = index.collection, split_words(strings_from([query]))
    fingerprint = fingerprints(Tokens(collection.lexicon.identify(words)[0], words.offsets), 1)[0]
    titled = np.flatnonzero((collection.titles == fingerprint) & index.visible)[:_MOST_TITLES]
    return any(
        fold(collection.documents.passages.get(2 * document)).split() == fold(query).split() for document in titled
    )


def _queries(index: Index, words: Words, literal: Bools, typos: bool, unfinished: bool = False) -> Queries:
    """A literal word is in a phrase: it is neither corrected nor left out."""
    lexicon = index.collection.lexicon
    typed, terms = lexicon.identify(words)
    terms = index.known(terms)
    owners = np.repeat(np.arange(len(words.offsets) - 1), np.diff(words.offsets))
    correctable = (terms == ABSENT) & ~literal
    correctable[-1:] &= not unfinished
    corrections = _correct(index, words, np.flatnonzero(correctable), owners, terms) if typos else {}
    stop = lexicon.stop[terms] & (terms != ABSENT) & ~literal
    stop[-1:] &= not unfinished
    # Stop words count only in a query that has nothing else.
    has_content = np.bincount(owners[~stop], minlength=len(words.offsets) - 1) > 0
    scored = ~(stop & has_content[owners]) & ~_within_known_pairs(words, terms)
    scored[-1:] &= not unfinished
    sequence = Tokens(terms[scored], offsets_of(scored)[words.offsets])
    counts = count_terms(sequence, lexicon.size)
    for position in np.flatnonzero(correctable & scored & (terms != ABSENT)):
        columns, values = counts.row(owners[position])
        values[columns == terms[position]] -= 1 - _GUESS
    return Queries(Tokens(typed, words.offsets), terms, sequence, counts, corrections)


def _within_known_pairs(words: Words, terms: Int32s) -> Bools:
    """The single characters of unspaced runs whose pairs are all known: 北京 should not find 南京."""
    overlaps = np.append(False, words.starts[1:] < words.ends[:-1])[: len(terms)]
    if not overlaps.any():
        return overlaps
    is_pair = np.append(False, words.starts[1:] == words.starts[:-1])
    runs = np.cumsum(~overlaps)
    known = (np.bincount(runs, is_pair) > 0) & (np.bincount(runs, terms == ABSENT) == 0)
    singles: Bools = known[runs] & ~is_pair
    return singles


def _correct(index: Index, words: Words, unknown: Int64s, owners: Int64s, terms: Int32s) -> dict[int, list[Correction]]:
    """Gives unknown words the term of the commonest word one edit away. A word with a digit is a code, and stays."""
    lexicon = index.collection.lexicon
    corrections: dict[int, list[Correction]] = {}
    place_in_query = np.arange(len(unknown)) - np.searchsorted(owners[unknown], owners[unknown])
    for position in unknown[place_in_query < MOST_CORRECTIONS].tolist():
        word = fold(written := _written(words, position))
        if len(word) < SHORTEST_CORRECTED or any(map(str.isdigit, word)):
            continue
        near = index.collection.near_words.one_edit_from(word)
        if index.word_counts[near].any():
            meant = near[np.argmax(index.word_counts[near])]
            terms[position] = lexicon.word_terms[meant]
            corrections.setdefault(int(owners[position]), []).append(Correction(written, lexicon.spellings.get(meant)))
    return corrections


def _completions(index: Index, prefix: str) -> Int32s:
    """The terms of the commonest words that begin so."""
    words = index.collection.near_words.starting_with(prefix)
    words = words[index.word_counts[words] > 0]
    words = words[np.argsort(-index.word_counts[words], kind="stable")[:MOST_COMPLETIONS]]
    return index.collection.lexicon.word_terms[words]


def _completed(index: Index, query: Queries, completions: Int32s) -> Queries:
    """None is worth more than the commonest, or a rare one would win for being rare. The word as it is leads."""
    collection, counts, as_typed = index.collection, query.counts, query.terms[-1]
    completions = np.setdiff1d(np.append(completions, as_typed), np.append(counts.columns, np.int32(ABSENT)))
    stop = collection.lexicon.stop[completions]
    completions = completions if stop.all() else completions[~stop]
    idf = collection.bm25.idf[completions]
    weights = np.where(completions == as_typed, 1, _GUESS) * idf.min(initial=np.inf) / idf
    terms, values = np.append(counts.columns, completions), np.append(counts.values, weights.astype(np.float32))
    counts = Sparse(np.array((0, len(terms)), np.int64), terms, values, counts.width)
    return query._replace(counts=counts, completions=len(completions))


def _written(words: Words, position: int) -> str:
    return words.data[words.starts[position] : words.ends[position]].tobytes().decode()
