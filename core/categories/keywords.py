"""Texts as the sets of keywords that are clustered.

A multinomial takes every token as fresh evidence, so on whole texts it would sort them by length and style.
Each text therefore brings only its most frequent content words, once each.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from wordprior.core.arrays import Bools, Float64Matrix, Float64s, Int64s, offsets_of, require
from wordprior.core.bundle import stored
from wordprior.core.nonparametric.multinomial import log_probabilities
from wordprior.core.sparse import Sparse, sparse_from
from wordprior.core.text.strings import Strings
from wordprior.core.text.terms import Lexicon, count_terms
from wordprior.core.text.vocabulary import ABSENT
from wordprior.core.vectors.text import term_counts

KEYWORDS = 20
_FUNCTION_SHARE, _FUNCTION_LENGTH, _NATURAL_VOCABULARY = 0.4, 4, 2000


def content_terms(lexicon: Lexicon) -> Bools:
    """All but stop words and numbers, unless that leaves nothing.

    Where the stop list does not fit the language, the short ones among the commonest words stand in for it.
    """
    counts, names = term_counts(lexicon), lexicon.spellings.take(lexicon.commonest_words).to_arrow()
    dropped = lexicon.stop | np.asarray(pc.match_substring_regex(names, r"^\p{Nd}"))
    if lexicon.size >= _NATURAL_VOCABULARY and counts[lexicon.stop].sum() < _FUNCTION_SHARE / 2 * counts.sum():
        order = np.argsort(-counts, kind="stable")
        commonest = order[np.cumsum(counts[order]) < _FUNCTION_SHARE * counts.sum()]
        dropped[commonest[np.asarray(pc.utf8_length(names.take(commonest))) <= _FUNCTION_LENGTH]] = True
    content: Bools = ~dropped | dropped.all()
    return content


def keywords_of(counts: Sparse, modelled: Bools) -> Sparse:
    """Each row's most frequent modelled terms, the earlier first among equals, numbered among the modelled."""
    counts = counts.where(modelled[counts.columns])
    rows = counts.rows().astype(np.int64)
    order = np.argsort((rows << 32) - counts.values.astype(np.int64), kind="stable")
    columns = counts.columns[order[np.arange(len(rows)) - counts.offsets[rows] < KEYWORDS]]
    numbers, lengths = np.cumsum(modelled, dtype=np.int32) - 1, np.minimum(np.diff(counts.offsets), KEYWORDS)
    return Sparse(offsets_of(lengths), numbers[columns], np.ones(len(columns), np.float32), int(modelled.sum()))


@stored("text-clusters")
@dataclass(frozen=True, eq=False)
class TextClusters:
    lexicon: Lexicon
    modelled: Bools
    counts: Sparse
    """By modelled term, then cluster."""
    prior: float
    neighbors: Sparse | None
    """In clusters of words, each term stands for the terms nearest to it in meaning."""

    @property
    def size(self) -> int:
        return self.counts.width

    @cached_property
    def totals(self) -> Float64s:
        return np.bincount(self.counts.columns, self.counts.values, self.size + 1).astype(np.float64)

    def score_keywords(self, keywords: Sparse) -> Float64Matrix:
        return log_probabilities(keywords, self.counts, self.totals, self.prior)

    def score(self, texts: Strings) -> tuple[Float64Matrix, Int64s]:
        """log P(text | cluster), with a new cluster last, and the number of keywords in each text."""
        tokens = self.lexicon.read(texts)
        counts = count_terms(tokens, self.lexicon.size)
        if self.neighbors is not None:
            counts = sparse_from(counts.to_scipy() @ self._neighbors)
        keywords = keywords_of(counts, self.modelled)
        scores, known = self.score_keywords(keywords), np.diff(keywords.offsets)
        # A word that the corpus never had favours none of its clusters, but is likelier in a new one.
        unseen = np.minimum(np.diff(offsets_of(tokens.ids == ABSENT)[tokens.offsets]), KEYWORDS - known)
        scores[:, -1] += unseen * np.log1p(self.totals[:-1].mean() / (self.prior * keywords.width))
        return scores, known

    def telling_words(self, sizes: Int64s, most: int) -> list[list[str]]:
        """By p·log(p / q), where a share p of the cluster's members hold the word and q of all members do."""
        by_cluster, terms = self.counts.transposed(), np.flatnonzero(self.modelled)
        overall = np.bincount(self.counts.rows(), self.counts.values, self.counts.height) / (sizes.sum() + 1)
        telling = []
        for cluster, size in enumerate(sizes):
            words, counts = by_cluster.row(cluster)
            gains = counts / size * np.log(counts / size / overall[words])
            telling.append(self.lexicon.names(terms[words[np.argsort(-gains, kind="stable")[:most]]]))
        return telling

    def check(self) -> None:
        terms = self.lexicon.size
        require(len(self.modelled) == terms and self.counts.height == self.modelled.sum() > 0, "the clustered terms")
        require(1e-9 < self.prior < 1e9 and (self.counts.values >= 0).all(), "the clusters' counts")
        require(self.neighbors is None or self.neighbors.height == self.neighbors.width == terms, "the neighbours")

    @cached_property
    def _neighbors(self) -> object:
        return self.neighbors and self.neighbors.to_scipy()
