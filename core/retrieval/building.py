"""Trains an index."""

from typing import Any

import numpy as np

from wordprior.core.corpus import Corpus
from wordprior.core.embedding import unit_rows
from wordprior.core.errors import InputError
from wordprior.core.retrieval.documents import documents_of
from wordprior.core.retrieval.index import NOISE, Collection, Index, LatentSpace
from wordprior.core.retrieval.weighting import smooth_idf, tfidf
from wordprior.core.sparse import Sparse
from wordprior.core.svd import truncated_svd
from wordprior.core.text.terms import Tokens, count_terms, learn_lexicon
from wordprior.core.training import Progress, Trained, silent, within

MAX_SPACE = 2**31  # numbers in the documents' and the terms' vectors together


def build_index(
    corpus: Corpus,
    language: str = "english",
    dimensions: int = 100,
    seed: int = 0,
    progress: Progress = silent,
    day_first: bool | None = None,
) -> Trained[Index]:
    indexing = within(progress, 0, 0.3 if dimensions else 1)
    indexing("Reading the documents", 0)
    documents = documents_of(corpus, day_first)
    indexing("Finding the words", 0.1)
    lexicon, words = learn_lexicon(documents.passages, language)
    if lexicon.size == 0:
        raise InputError("The corpus has no words to search. Check that its text column is the right one.")
    if (documents.size + lexicon.size) * min(dimensions, documents.size, lexicon.size) > MAX_SPACE:
        most = MAX_SPACE // (documents.size + lexicon.size)
        raise InputError(f"The SVD of this corpus would take more than 8 GB. Set `dimensions` to {most} or less.")
    indexing("Inverting the index", 0.7)
    counts = count_terms(Tokens(words.ids, words.offsets[::2].copy()), lexicon.size, lexicon.word_terms)
    postings = counts.transposed()
    lengths = np.maximum(counts.times((~lexicon.stop).astype(np.float32)[:, None]).ravel(), 1)
    metrics: dict[str, Any] = {"documents": documents.size, "terms": lexicon.size, "tokens": len(words.ids)}
    if dimensions:
        counts = tfidf(counts.where(~lexicon.stop[counts.columns]), smooth_idf(postings))
        space = _latent_space(counts, dimensions, seed, within(progress, 0.3, 1))
        metrics["variance_explained"] = float(np.square(space.strengths).sum() / max(1, np.square(counts.values).sum()))
    else:
        no_vectors = (np.zeros((rows, 0), np.float32) for rows in (documents.size, lexicon.size))
        space = LatentSpace(next(no_vectors), np.zeros_like(lengths), np.zeros(0, np.float32), next(no_vectors))
    collection = Collection(documents, lexicon, words.ids, words.offsets, postings, lengths, space)
    return Trained(Index(collection), {**metrics, "dimensions": len(space.strengths)})


def _latent_space(matrix: Sparse, dimensions: int, seed: int, progress: Progress) -> LatentSpace:
    _, strengths, terms = decomposition = truncated_svd(matrix, dimensions, seed=seed, progress=progress)
    # A·V rather than U·Σ, which it nearly equals, so that a document lies exactly where its text is embedded.
    vectors = matrix.times(terms, decomposition.left)
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return LatentSpace(unit_rows(vectors, NOISE), lengths, strengths, terms)
