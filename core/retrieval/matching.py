"""Looks into the postings: which documents hold a term or a phrase, and how often."""

import numpy as np

from wordprior.core.arrays import Bools, Float32Matrix, Int32s, Int64s
from wordprior.core.kernels import kernel, lean_inlined, lean_kernel
from wordprior.core.sparse import Sparse
from wordprior.core.text.terms import Tokens


def holding_any(postings: Sparse, terms: Int32s) -> Bools:
    holding = np.zeros(postings.width, np.bool_)
    for term in terms.tolist():
        holding[postings.row(term)[0]] = True
    return holding


def holding_phrase(postings: Sparse, tokens: Tokens, word_terms: Int32s, phrase: Int32s) -> Bools:
    """Which documents have these terms side by side, in the title or in the text."""
    holding = np.zeros(postings.width, np.bool_)
    if phrase.min() >= 0:
        rarest = phrase[np.argmin(postings.offsets[phrase + 1] - postings.offsets[phrase])]
        candidates = postings.row(rarest)[0].astype(np.int64)
        holding[candidates] = has_phrase(tokens, word_terms, phrase, candidates)
    return holding


def has_phrase(tokens: Tokens, word_terms: Int32s, phrase: Int32s, documents: Int64s) -> Bools:
    holding = np.zeros(len(documents), np.bool_)
    if len(documents):
        _mark_phrase(tokens, word_terms, phrase, _fallbacks(phrase.tolist()), documents, holding)
    return holding


@kernel
def entries_at(postings: Sparse, terms: Int32s, documents: Int64s) -> Float32Matrix:
    """The postings' value for each term (a row) in each document (a column), or 0."""
    offsets, holders, values, _ = postings
    found = np.zeros((len(terms), len(documents)), np.float32)
    for row in range(len(terms)):
        start, end = offsets[terms[row]], offsets[terms[row] + 1]
        for column in range(len(documents)):
            entry = last_up_to(holders, start, end, documents[column])
            if holders[entry] == documents[column]:
                found[row, column] = values[entry]
    return found


@lean_inlined
def last_up_to(holders: Int32s, start: int, end: int, document: int) -> int:
    """A binary search with no branch to mispredict, in a list that is not empty."""
    length = end - start
    while length > 1:
        half = length >> 1
        start += half * (holders[np.uint64(start + half)] <= document)
        length -= half
    return start


def _fallbacks(phrase: list[int]) -> Int64s:
    """Knuth-Morris-Pratt: how much of the phrase is still matched when the word after its first i fails."""
    fallbacks = [-1]
    for term in phrase:
        matched = fallbacks[-1]
        while matched >= 0 and phrase[matched] != term:
            matched = fallbacks[matched]
        fallbacks.append(matched + 1)
    return np.array(fallbacks, np.int64)


@lean_kernel
def _mark_phrase(
    tokens: Tokens, word_terms: Int32s, phrase: Int32s, fallbacks: Int64s, documents: Int64s, holding: Bools
) -> None:
    words, offsets = tokens
    for row in range(len(documents)):
        for passage in range(2 * documents[row], 2 * documents[row] + 2):
            matched = 0
            for position in range(offsets[passage], offsets[passage + 1]):
                while matched >= 0 and phrase[matched] != word_terms[words[position]]:
                    matched = fallbacks[matched]
                matched += 1
                if matched == len(phrase):
                    holding[row] = True
                    break
