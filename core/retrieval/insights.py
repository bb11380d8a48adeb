"""What an index can say apart from answering queries: likeness, keywords, related words, topics and a map."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

from wordprior.core.arrays import Float32Matrix, Float32s, Float64s, Int64s
from wordprior.core.embedding import dot_rows
from wordprior.core.retrieval.columns import Condition
from wordprior.core.retrieval.index import NOISE, Index
from wordprior.core.retrieval.rankings import LEAST_COSINE, top_documents
from wordprior.core.retrieval.search import passing
from wordprior.core.retrieval.weighting import tfidf
from wordprior.core.sparse import Sparse
from wordprior.core.text.strings import strings_from
from wordprior.core.text.terms import count_terms
from wordprior.core.top import top_k

Subject = str | int
"""A text, or a document by its position in the index."""

_DOCUMENTS_PER_RARITY = 500
_ENOUGH_DOCUMENTS = 5


class Keyword(NamedTuple):
    word: str
    tf: int
    weight: float
    probability: float
    information: float


class Topic(NamedTuple):
    strength: float
    words: list[tuple[str, float]]
    opposite_words: list[tuple[str, float]]
    documents: Int64s
    document_weights: Float64s


def similar(
    index: Index,
    subject: Subject,
    ranking: Literal["lsa", "tfidf"],
    size: int,
    conditions: Mapping[str, Condition] | None = None,
) -> tuple[Int64s, Float64s]:
    """The nearest documents and their cosines. A document is not among its own."""
    allowed = passing(index, conditions)
    if isinstance(subject, int):
        allowed = allowed.copy()
        allowed[subject] = False
    (documents,), (cosines,) = top_documents(index, ranking, _content_counts(index, subject), allowed, size)
    return documents[documents >= 0], cosines[documents >= 0]


def keywords(index: Index, subject: Subject, size: int) -> list[Keyword]:
    """By TF-IDF weight. Information is −P·log₂ P bits, where P is the term's share of all the index's tokens."""
    counts = _content_counts(index, subject)
    weights = tfidf(counts, index.collection.content_idf).values
    best = top_k(weights, size)
    terms = counts.columns[best]
    shares = index.term_counts[terms] / index.term_counts.sum()
    columns = (counts.values[best].astype(np.int64), weights[best], shares, -shares * np.log2(shares))
    return list(map(Keyword, index.names(terms), *(column.tolist() for column in columns)))


def related_words(index: Index, text: str, size: int) -> list[tuple[str, float]]:
    """The terms whose rows of V·Σ are nearest to the text's, with their cosines."""
    space, collection, counts = index.require_space(), index.collection, _content_counts(index, text)
    target = collection.project(counts)[0] * space.strengths
    lengths = space.term_lengths * np.linalg.norm(target)
    cosines = dot_rows(space.terms, target * space.strengths) / np.where(lengths > NOISE, lengths, np.float32(np.inf))
    # A rare word lies wherever its one or two documents do, which says little about the word.
    enough = min(_ENOUGH_DOCUMENTS, 1 + collection.documents.size // _DOCUMENTS_PER_RARITY)
    cosines[np.diff(collection.postings.offsets) < enough] = 0
    cosines[counts.columns] = 0
    return _strongest_words(index, np.minimum(cosines, 1), size)


def topics(index: Index, count: int, words: int, documents: int) -> list[Topic]:
    """The first directions of the SVD. Each sets its words against their opposites."""
    space, found = index.require_space(), []
    for axis in np.flatnonzero(space.strengths > 0)[:count]:
        loadings = np.ascontiguousarray(space.terms[:, axis])
        weights = space.directions[:, axis] * space.lengths / space.strengths[axis]
        best = top_k(np.where(index.visible & (weights > 1e-6), weights, np.float32(-np.inf)), documents)
        opposite = [(word, -weight) for word, weight in _strongest_words(index, -loadings, words)]
        strength = float(space.strengths[axis])
        found.append(
            Topic(strength, _strongest_words(index, loadings, words), opposite, best, weights[best].astype(np.float64))
        )
    return found


def document_map(index: Index, size: int) -> tuple[Int64s, Float32Matrix, Int64s]:
    """An even sample of the documents, their first two principal components, and the topic that each leans to most."""
    space, visible = index.require_space(), np.flatnonzero(index.visible)
    size = min(size, len(visible))
    sample = visible[np.arange(size) * len(visible) // max(1, size)]
    centred = space.directions[sample] - space.directions[sample].sum(axis=0) / max(1, size)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    return sample, np.pad(centred @ axes, ((0, 0), (0, 2 - axes.shape[1]))), centred.argmax(axis=1)


def _content_counts(index: Index, subject: Subject) -> Sparse:
    """One row, of the terms that are not stop words."""
    lexicon = index.collection.lexicon
    if isinstance(subject, str):
        counts = count_terms(index.read(strings_from([subject])), lexicon.size)
    else:
        counts = count_terms(index.collection.words_of(np.array([subject])), lexicon.size, lexicon.word_terms)
    return counts.where(~lexicon.stop[counts.columns])


def _strongest_words(index: Index, weights: Float32s, size: int) -> list[tuple[str, float]]:
    best = top_k(np.where((index.term_counts > 0) & (weights >= LEAST_COSINE), weights, np.float32(-np.inf)), size)
    return list(zip(index.names(best), weights[best].tolist(), strict=True))
