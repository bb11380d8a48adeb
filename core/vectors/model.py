"""Word vectors: the nearest words, analogies, vectors of texts, and the word2vec text format."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import orjson

from wordprior.core.arrays import Float32Matrix, Float32s, Int32s, Int64s, require
from wordprior.core.bundle import stored
from wordprior.core.embedding import Embeddings, dot_rows, unit_rows
from wordprior.core.errors import InputError
from wordprior.core.text.folding import fold
from wordprior.core.text.strings import Strings, strings_from
from wordprior.core.text.terms import Lexicon
from wordprior.core.text.vocabulary import ABSENT
from wordprior.core.top import top_k
from wordprior.core.vectors.layout import Map
from wordprior.core.vectors.text import term_counts

_SMOOTHING = 1e-3
_ROWS_AT_ONCE = 1000


@stored("word-vectors")
@dataclass(frozen=True, eq=False)
class WordVectors:
    lexicon: Lexicon
    vectors: Float32Matrix
    """A row of length 1 for each term."""
    map: Map

    @property
    def dimensions(self) -> int:
        return int(self.vectors.shape[1])

    @cached_property
    def counts(self) -> Int64s:
        return term_counts(self.lexicon)

    def embed(self, texts: Strings) -> Embeddings:
        """The words' mean, each weighted by a / (a + its frequency) (Arora, Liang and Ma 2017)."""
        counts = self.lexicon.counts(texts)
        vectors = counts.with_values(counts.values * self._weights[counts.columns]).times(self.vectors)
        return Embeddings(unit_rows(vectors), np.bincount(counts.rows(), counts.values, texts.size).astype(np.int64))

    def neighbors(self, positive: list[str], negative: list[str], count: int) -> tuple[Int64s, Float32s]:
        """The other terms nearest to the sum of some words less that of others, and their cosines."""
        terms = [self._terms_of(word) for word in positive + negative]
        parts = unit_rows(np.array([self._weights[own] @ self.vectors[own] for own in terms]))
        query = unit_rows(parts[: len(positive)].sum(axis=0, keepdims=True) - parts[len(positive) :].sum(axis=0))
        return self.nearest(query[0], np.concatenate(terms), count)

    def nearest(self, query: Float32s, excluded: Int32s, count: int) -> tuple[Int64s, Float32s]:
        cosines = dot_rows(self.vectors, query)
        cosines[excluded] = -np.inf
        nearest = top_k(cosines, count)
        return nearest, cosines[nearest]

    def word2vec_text(self) -> Iterator[bytes]:
        """A line of the two sizes, then a word and its numbers on each line, commonest first."""
        yield b"%d %d\n" % self.vectors.shape
        order = np.argsort(-self.counts, kind="stable")
        for start in range(0, len(order), _ROWS_AT_ONCE):
            terms = order[start : start + _ROWS_AT_ONCE]
            table = orjson.dumps(self.vectors[terms], option=orjson.OPT_SERIALIZE_NUMPY)
            rows = zip(self.lexicon.names(terms), table[2:-2].replace(b",", b" ").split(b"] ["), strict=True)
            yield b"".join(b"%s %s\n" % ("_".join(word.split()).encode(), numbers) for word, numbers in rows)

    def check(self) -> None:
        require(len(self.vectors) == self.lexicon.size > 0 and self.dimensions > 0, "the shape of the vectors")
        require((np.abs(self.vectors) < 2).all(), "the vectors' values")
        self.map.require_within(self.lexicon.size)

    @cached_property
    def _weights(self) -> Float32s:
        return (_SMOOTHING / (_SMOOTHING + self.counts / max(self.counts.sum(), 1))).astype(np.float32)

    def _terms_of(self, word: str) -> Int32s:
        """The word's own term, or else those of its parts, which must all be known."""
        whole = self.lexicon.words.ids([fold(word)])
        terms = self.lexicon.word_terms[whole] if whole[0] != ABSENT else self.lexicon.read(strings_from([word])).ids
        if not len(terms) or (terms == ABSENT).any():
            raise InputError(f"The model has no vector for {word!r}. Try a commoner word, or a lower `min_count`.")
        return terms
