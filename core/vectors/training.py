"""Trains word vectors by any of the three methods."""

from typing import Literal, NamedTuple

import numpy as np

from wordprior.core.corpus import Corpus
from wordprior.core.embedding import unit_rows
from wordprior.core.training import Progress, Trained, within
from wordprior.core.vectors.cooccurrence import svd_vectors
from wordprior.core.vectors.glove import glove_vectors
from wordprior.core.vectors.layout import MAP_SIZE, Map, lay_out
from wordprior.core.vectors.model import WordVectors
from wordprior.core.vectors.text import MAX_WORDS, read_running_text
from wordprior.core.vectors.word2vec import word2vec_vectors

Method = Literal["svd", "word2vec", "glove"]

_MOST_NUMBERS = 150_000_000
_LEARNERS = {"word2vec": (word2vec_vectors, 5), "glove": (glove_vectors, 15)}  # with their usual epochs
_ENOUGH_TOKENS = 1_000_000


class Settings(NamedTuple):
    """What is None suits itself to the corpus."""

    method: Method = "svd"
    dimensions: int | None = None
    window: int = 5
    min_count: int | None = None
    epochs: int | None = None
    seed: int = 0


def train_vectors(corpus: Corpus, settings: Settings, progress: Progress) -> Trained[WordVectors]:
    method, dimensions, window, min_count, epochs, seed = settings
    progress("Reading the words", 0.0)
    most = min(MAX_WORDS, _MOST_NUMBERS // (dimensions or 1))
    lexicon, text = read_running_text(corpus.texts(), min_count, most)
    learning = within(progress, 0.05, 0.95)
    if method == "svd":
        # With nearly as many dimensions as words, an SVD would copy the counts and generalize nothing.
        dimensions = dimensions or int(np.clip(lexicon.size // 30, 10, 300))
        vectors = svd_vectors(text, dimensions, window, seed, learning)
        vectors = np.pad(vectors, ((0, 0), (0, dimensions - vectors.shape[1])))
    else:
        learn, usual = _LEARNERS[method]
        epochs = epochs or round(usual * float(np.clip(_ENOUGH_TOKENS / len(text.words), 1, 36)) ** 0.5)
        vectors = learn(text, dimensions or 100, window, epochs, seed, learning)
    vectors = unit_rows(np.ascontiguousarray(vectors, np.float32))

    progress("Drawing the map", 0.95)
    commonest = np.argsort(-text.counts, kind="stable")[:MAP_SIZE]
    model = WordVectors(lexicon, vectors, Map(commonest, lay_out(vectors[commonest], seed)))
    metrics = {"words": lexicon.size, "tokens": len(text.words), "dimensions": model.dimensions}
    return Trained(model, metrics if method == "svd" else metrics | {"epochs": epochs})
