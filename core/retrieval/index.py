"""The index: what training stores, and the view of it that leaves deleted documents out."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from wordprior.core.arrays import (
    Bools,
    Float32Matrix,
    Float32s,
    Int32s,
    Int64s,
    UInt64s,
    offsets_of,
    require,
    require_ids,
    require_offsets,
)
from wordprior.core.bundle import stored
from wordprior.core.embedding import Embeddings, unit_rows
from wordprior.core.errors import InputError
from wordprior.core.retrieval import weighting
from wordprior.core.retrieval.documents import Documents
from wordprior.core.retrieval.near_words import NearWords
from wordprior.core.retrieval.titles import fingerprints
from wordprior.core.retrieval.weighting import Weighting
from wordprior.core.sparse import Sparse
from wordprior.core.text.strings import Strings
from wordprior.core.text.terms import Lexicon, Tokens, commonest, count_terms
from wordprior.core.text.vocabulary import ABSENT

NOISE = 1e-6  # what rounding leaves of a text that lies wholly outside the latent space


@stored("latent-space")
@dataclass(frozen=True, eq=False)
class LatentSpace:
    """The SVD U·Σ·Vᵀ of the documents' TF-IDF matrix."""

    directions: Float32Matrix
    """The rows of U·Σ, one for each document, scaled to length 1."""
    lengths: Float32s
    """The lengths that those rows had."""
    strengths: Float32s
    terms: Float32Matrix
    """V, with a row for each term."""

    @cached_property
    def term_lengths(self) -> Float32s:
        """The lengths of the rows of V·Σ."""
        return np.asarray(np.sqrt(np.einsum("ij,ij,j->i", self.terms, self.terms, self.strengths**2)), np.float32)

    def check(self) -> None:
        require(self.directions.shape == (len(self.lengths), len(self.strengths)), "the documents' vectors")
        require(self.terms.shape[1] == len(self.strengths), "the terms' vectors")
        for array in (self.directions, self.lengths, self.strengths, self.terms):
            require(array.min(initial=0) > -1e6 and array.max(initial=0) < 1e6, "the latent space's values")


@stored("collection")
@dataclass(frozen=True, eq=False)
class Collection:
    """All the documents of one version. What is derived here outlives a deletion."""

    documents: Documents
    lexicon: Lexicon
    words: Int32s
    word_offsets: Int64s
    """Cuts `words` into the documents' passages."""
    postings: Sparse
    """A row for each term, of its count in each document that holds it."""
    lengths: Float32s
    """Each document's number of words other than stop words, and at least 1."""
    space: LatentSpace

    @property
    def tokens(self) -> Tokens:
        return Tokens(self.words, self.word_offsets)

    @cached_property
    def term_counts(self) -> Int64s:
        return self.lexicon.by_term(self.lexicon.word_counts)

    @cached_property
    def bm25(self) -> Weighting:
        return weighting.bm25(self.postings, self.lengths)

    @cached_property
    def divergence(self) -> Weighting:
        return weighting.divergence(self.postings, self.lengths, self.term_counts)

    @cached_property
    def cosine(self) -> Weighting:
        return weighting.cosine(self.postings)

    @cached_property
    def content_idf(self) -> Float32s:
        """The idf of TF-IDF, with 0 for stop words."""
        return weighting.smooth_idf(self.postings) * ~self.lexicon.stop

    @cached_property
    def titles(self) -> UInt64s:
        return fingerprints(self.tokens, 2)

    @cached_property
    def near_words(self) -> NearWords:
        return NearWords(self.lexicon.words.words)

    def words_of(self, documents: Int64s, most: int = 2**62) -> Tokens:
        """The words of each document, title first, up to a limit."""
        starts = self.word_offsets[2 * documents]
        lengths = np.minimum(self.word_offsets[2 * documents + 2] - starts, most)
        offsets = offsets_of(lengths)
        return Tokens(self.words[np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])], offsets)

    def project(self, counts: Sparse) -> Float32Matrix:
        """Rows of term counts as directions in the latent space."""
        return unit_rows(weighting.tfidf(counts, self.content_idf).times(self.space.terms), NOISE)

    def check(self) -> None:
        size, terms, postings = self.documents.size, self.lexicon.size, self.postings
        require(size > 0 and terms > 0, "the index is empty")
        require_ids(self.words, self.lexicon.words.size, "the documents' words")
        require_offsets(self.word_offsets, 2 * size, len(self.words), "the documents' words")
        require((postings.height, postings.width) == (terms, size) and np.diff(postings.offsets).all(), "the postings")
        rising = np.diff(postings.columns) > 0
        rising[postings.offsets[1:-1] - 1] = True
        require(rising.all() and postings.values.min() >= 1 and postings.values.max() < 2**31, "the postings' order")
        require(len(self.lengths) == size and ((self.lengths >= 1) & (self.lengths < 2**31)).all(), "the lengths")
        require((len(self.space.directions), len(self.space.terms)) == (size, terms), "the latent space's shape")
        require(np.array_equal(np.bincount(self.words), self.lexicon.word_counts), "the word counts")


@stored("index")
@dataclass(frozen=True, eq=False)
class Index:
    """Whatever names or counts a document or a word goes through here, so that a deleted one leaves no trace."""

    collection: Collection
    hidden: Int64s = field(default_factory=lambda: np.zeros(0, np.int64))

    @property
    def dimensions(self) -> int:
        return len(self.collection.space.strengths)

    @cached_property
    def visible(self) -> Bools:
        visible = np.ones(self.collection.documents.size, np.bool_)
        visible[self.hidden] = False
        return visible

    @cached_property
    def word_counts(self) -> Int64s:
        counts = self.collection.lexicon.word_counts
        if len(self.hidden) == 0:
            return counts
        return counts - np.bincount(self.collection.words_of(self.hidden).ids, minlength=len(counts))

    @cached_property
    def term_counts(self) -> Int64s:
        return self.collection.lexicon.by_term(self.word_counts) if len(self.hidden) else self.collection.term_counts

    def names(self, terms: Int32s | Int64s) -> list[str]:
        """Each term's commonest word."""
        return self.collection.lexicon.spellings.pick(self._commonest_words[terms])

    def known(self, terms: Int32s) -> Int32s:
        """The terms, with ABSENT for those that only deleted documents hold."""
        return np.where(self.term_counts[terms] > 0, terms, np.int32(ABSENT)) if len(self.hidden) else terms

    def read(self, texts: Strings) -> Tokens:
        terms, offsets = self.collection.lexicon.read(texts)
        return Tokens(self.known(terms), offsets)

    def find(self, document_id: str) -> int | None:
        document = int(self.collection.documents.ids.ids([document_id])[0])
        return document if document != ABSENT and self.visible[document] else None

    def without(self, ids: Iterable[str]) -> "Index":
        documents = self.collection.documents.ids.ids(list(ids))
        return Index(self.collection, np.union1d(self.hidden, documents[documents != ABSENT]))

    def require_space(self) -> LatentSpace:
        if self.dimensions == 0:
            raise InputError("This index has no SVD. Train it again with `dimensions` above 0.")
        return self.collection.space

    def embed(self, texts: Strings) -> Embeddings:
        self.require_space()
        tokens = self.read(texts)
        vectors = self.collection.project(count_terms(tokens, self.collection.lexicon.size))
        return Embeddings(vectors, np.diff(offsets_of(tokens.ids != ABSENT)[tokens.offsets]))

    def check(self) -> None:
        require_ids(self.hidden, self.collection.documents.size, "the hidden documents")
        require((np.diff(self.hidden) > 0).all(), "the hidden documents are out of order")

    @cached_property
    def _commonest_words(self) -> Int64s:
        lexicon = self.collection.lexicon
        return commonest(lexicon.word_terms, self.word_counts, lexicon.size)
