"""Clusters a corpus's documents, words or points."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from wordprior.core.arrays import Bools, Float32Matrix, Float32s, Float64Matrix, Float64s, Int32s, Int64s
from wordprior.core.categories.clusters import Clusters, Members, Subject
from wordprior.core.categories.keywords import KEYWORDS, TextClusters, content_terms, keywords_of
from wordprior.core.categories.linear import softmax
from wordprior.core.categories.points import PointClusters, dithered, read_points
from wordprior.core.corpus import Corpus
from wordprior.core.embedding import unit_rows
from wordprior.core.errors import InputError
from wordprior.core.nonparametric.coarsening import coarsen
from wordprior.core.nonparametric.gaussian import Gaussian
from wordprior.core.nonparametric.gibbs import Process, fill
from wordprior.core.nonparametric.mixture import Sampling, fit_mixture
from wordprior.core.nonparametric.multinomial import Multinomial
from wordprior.core.sparse import Sparse
from wordprior.core.svd import truncated_svd
from wordprior.core.text.strings import Strings, strings_from_arrow
from wordprior.core.text.terms import Lexicon, learn_terms
from wordprior.core.top import top_k
from wordprior.core.training import Progress, Trained, within
from wordprior.core.vectors.cooccurrence import svd_vectors
from wordprior.core.vectors.layout import MAP_SIZE, Map, lay_out
from wordprior.core.vectors.text import read_running_text

EXCERPT_LENGTH = 200
_MOST_TERMS, _MOST_WORDS = 50_000, 20_000
_TELLING_WORDS = 10
_ROWS_AT_ONCE = 2048


class Settings(NamedTuple):
    of: Subject = "documents"
    sampling: Sampling = Sampling()
    evidence: float | None = None
    language: str = "english"
    columns: list[str] | None = None


class _Fitted(NamedTuple):
    """What is particular to the kind of item. The functions take the positions of some members."""

    components: TextClusters | PointClusters
    process: Process
    sizes: Int64s
    ids: Strings
    texts: Strings
    score: Callable[[Int64s], Float64Matrix]
    place: Callable[[Int64s], Float32Matrix]
    metrics: dict[str, Any]


def train_clusters(corpus: Corpus, settings: Settings, progress: Progress) -> Trained[Clusters]:
    progress("Reading the corpus", 0.0)
    fit = {"documents": _fit_documents, "words": _fit_words, "points": _fit_points}[settings.of]
    fitted = fit(corpus, settings, within(progress, 0.05, 0.9))
    (concentration, discount, _), sizes, count = fitted.process, fitted.sizes, fitted.ids.size

    progress("Describing the clusters", 0.9)
    log_priors = np.log(
        np.append(sizes - discount, concentration + discount * len(sizes)) / (sizes.sum() + concentration)
    )
    blocks = np.array_split(np.arange(count), -(-count // _ROWS_AT_ONCE))
    placed = zip(*(_memberships(fitted.score(block), log_priors) for block in blocks), strict=True)
    excerpts = strings_from_arrow(pc.utf8_slice_codeunits(fitted.texts.to_arrow(), 0, EXCERPT_LENGTH))
    members = Members(fitted.ids, excerpts, *map(np.concatenate, placed))
    words: list[list[str]] = [[] for _ in sizes]
    if isinstance(fitted.components, TextClusters):
        words = fitted.components.telling_words(sizes, _TELLING_WORDS)
    sample = np.arange(count) if settings.of == "words" else np.random.default_rng(0).permutation(count)
    sample = sample[:MAP_SIZE]
    model = Clusters(settings.of, fitted.components, log_priors, members, words, Map(sample, fitted.place(sample)))
    metrics = {"clusters": len(sizes), "members": count, "concentration": concentration, "discount": discount}
    return Trained(model, metrics | fitted.metrics)


def _memberships(scores: Float64Matrix, log_priors: Float64s) -> tuple[Int32s, Float32s, Float32s]:
    """Members are placed as `assign` would place them, so the two always agree."""
    joint = scores + log_priors
    chosen = np.arange(len(scores)), joint[:, :-1].argmax(axis=1)
    typicality = scores[chosen] - scores[:, -1]
    return chosen[1].astype(np.int32), softmax(joint)[chosen].astype(np.float32), typicality.astype(np.float32)


def _fit_keywords(
    lexicon: Lexicon, modelled: Bools, keywords: Sparse, settings: Settings, progress: Progress
) -> tuple[TextClusters, Process, Int64s, dict[str, Any]]:
    """Items with no keywords say nothing, and take no part."""
    items = keywords._replace(offsets=np.unique(keywords.offsets))
    state, trace = fit_mixture(Multinomial(items), settings.sampling, within(progress, 0, 0.85))
    progress("Merging near clusters", 0.85)
    seating, evidence = coarsen(state, settings.evidence, np.random.default_rng(settings.sampling.seed))
    neighbors = keywords if settings.of == "words" else None
    components = TextClusters(lexicon, modelled, state.family.counts(seating), state.family.prior, neighbors)
    metrics = {"word_prior": state.family.prior, "terms": items.width, "without_words": keywords.height - items.height}
    return components, state.process, np.bincount(seating), metrics | {"evidence": evidence, "clusters_by_sweep": trace}


def _fit_documents(corpus: Corpus, settings: Settings, progress: Progress) -> _Fitted:
    texts = corpus.texts()
    lexicon, counts = learn_terms(texts, settings.language)
    if lexicon.size == 0:
        raise InputError('The documents have no words. For a table of numbers, use `"of": "points"`.')
    holders = np.bincount(counts.columns, minlength=lexicon.size) * content_terms(lexicon)
    modelled = holders >= min(3 if len(corpus) >= 1000 else 2, holders.max())
    modelled[np.argsort(-holders, kind="stable")[_MOST_TERMS:]] = False
    keywords = keywords_of(counts, modelled)
    components, process, sizes, metrics = _fit_keywords(lexicon, modelled, keywords, settings, progress)

    def score(rows: Int64s) -> Float64Matrix:
        return components.score(texts.take(rows))[0]

    def place(rows: Int64s) -> Float32Matrix:
        """By what the clusters make of a document, and within a cluster by its own words."""
        seed, sample = settings.sampling.seed, keywords_of(lexicon.counts(texts.take(rows)), modelled)
        left, values, _ = truncated_svd(sample.normalized(), 30, seed=seed)
        affinities = np.sqrt(softmax(components.score_keywords(sample)[:, :-1] / 3)).astype(np.float32)
        return lay_out(np.hstack((unit_rows(left * values), affinities)), seed)

    return _Fitted(components, process, sizes, corpus.ids(), texts, score, place, metrics)


def _fit_words(corpus: Corpus, settings: Settings, progress: Progress) -> _Fitted:
    """A word's keywords are the words nearest to it in a space of word vectors, itself among them."""
    seed, (lexicon, text) = settings.sampling.seed, read_running_text(corpus.texts(), None, 2 * _MOST_WORDS)
    vectors = svd_vectors(text, int(np.clip(lexicon.size // 30, 5, 100)), 5, seed, within(progress, 0, 0.4))
    counts = text.counts * content_terms(lexicon)
    kept = counts > 0
    kept[np.argsort(-counts, kind="stable")[_MOST_WORDS:]] = False
    lexicon, vectors = lexicon.keeping(kept), unit_rows(vectors[kept])
    commonest = np.argsort(-counts[kept], kind="stable")
    everything, names = np.ones(lexicon.size, np.bool_), lexicon.spellings.take(lexicon.commonest_words[commonest])
    fitted = _fit_keywords(lexicon, everything, _nearest(vectors), settings, within(progress, 0.5, 1))
    components, process, sizes, metrics = fitted

    def score(rows: Int64s) -> Float64Matrix:
        return components.score(names.take(rows))[0]

    return _Fitted(
        components, process, sizes, names, names, score, lambda rows: lay_out(vectors[commonest[rows]], seed), metrics
    )


def _nearest(vectors: Float32Matrix) -> Sparse:
    size = len(vectors)
    count = min(KEYWORDS, max(1, size // 5))
    blocks = (vectors[start : start + _ROWS_AT_ONCE] @ vectors.T for start in range(0, size, _ROWS_AT_ONCE))
    columns = np.concatenate([top_k(cosines, count) for block in blocks for cosines in block]).astype(np.int32)
    return Sparse(np.arange(size + 1) * count, columns, np.ones(len(columns), np.float32), size)


def _fit_points(corpus: Corpus, settings: Settings, progress: Progress) -> _Fitted:
    columns, table = read_points(corpus, settings.columns)
    rows = np.flatnonzero(~np.isnan(table).any(axis=1))
    if not len(rows):
        raise InputError(f"No row has all of: {', '.join(columns)}. Pick fewer with `columns`.")
    points, seed = table[rows], settings.sampling.seed
    centre, scale = points.mean(axis=0), np.where(points.std(axis=0) > 0, points.std(axis=0), 1.0)
    standard = (points - centre) / scale
    family = Gaussian(dithered(standard, np.random.default_rng([seed, 1])), np.full(len(columns), 0.1))
    state, trace = fit_mixture(family, settings.sampling, progress)
    sizes = np.bincount(state.seating)
    tables = state.family.empty_tables(len(sizes))
    fill(tables, state.seating)
    components = PointClusters(columns, centre, scale, tables.gaussians)

    def place(sample: Int64s) -> Float32Matrix:
        if len(columns) > 2:
            return lay_out(standard[sample], seed)
        chosen = np.pad(standard[sample], ((0, 0), (0, 2 - len(columns))))
        low, high = chosen.min(axis=0), chosen.max(axis=0)
        return np.asarray((2 * chosen - low - high) / np.maximum(high - low, 1e-9), np.float32)

    ids, texts = corpus.ids().take(rows), corpus.texts().take(rows)
    metrics = {"columns": columns, "incomplete": len(corpus) - len(rows), "clusters_by_sweep": trace}
    return _Fitted(
        components, state.process, sizes, ids, texts, lambda own: components.score(points[own]), place, metrics
    )
