"""A linear classifier of texts, and the words behind its decisions."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import (
    Float32Matrix,
    Float32s,
    Float64Matrix,
    Float64s,
    Int64s,
    offsets_of,
    require,
    require_ids,
)
from wordprior.core.bundle import stored
from wordprior.core.categories.features import PAIR, FeatureTable, Found, Weighting, find_features
from wordprior.core.categories.linear import Linear, softmax
from wordprior.core.parallel import in_parallel
from wordprior.core.text.strings import Strings
from wordprior.core.text.terms import pieces_of
from wordprior.core.text.unicode import code_point_offsets, gather
from wordprior.core.text.vocabulary import ABSENT, Interner


class Reason(NamedTuple):
    """A word, where it first stands in the text, and what all its occurrences add to the log odds."""

    word: str
    start: int
    end: int
    weight: float


@stored("classifier")
@dataclass(frozen=True, eq=False)
class Classifier:
    labels: list[str]
    table: FeatureTable
    weighting: Weighting
    weights: Float32Matrix
    biases: Float32s

    def probabilities(self, texts: Strings) -> Float64Matrix:
        """By text, then label."""
        return softmax(np.concatenate(in_parallel(self._scores, pieces_of(texts))))

    def reasons(self, texts: Strings, labels: Int64s, rivals: Int64s, most: int) -> list[list[Reason]]:
        """For each text, the words that most move the log odds of its label against its rival, either way.

        With the difference of the two biases, the weights of all its words add up to those log odds.
        """
        reasons: list[list[Reason]] = []
        for piece in pieces_of(texts):
            found, own = find_features(piece), slice(len(reasons), len(reasons) + piece.size)
            reasons += _strongest(found, self._token_weights(found, labels[own], rivals[own]), most)
        return reasons

    def check(self) -> None:
        features = len(self.weighting.keys)
        require(len(set(self.labels)) == len(self.labels) == len(self.biases) >= 2, "the labels")
        require(self.weights.shape == (features, len(self.labels)), "the shape of the weights")
        require((np.abs(self.weights) < 1e12).all() and (np.abs(self.biases) < 1e12).all(), "the weights")
        require_ids(self.table.slots, features, "feature ids", least=ABSENT)

    def _scores(self, texts: Strings) -> Float64Matrix:
        found = find_features(texts)
        counts = found.counts(self.table.ids(self.weighting.keys, found.keys), len(self.weights))
        return Linear(self.weights, self.biases).scores(self.weighting.apply(counts, np.diff(found.spans.text_tokens)))

    def _token_weights(self, found: Found, labels: Int64s, rivals: Int64s) -> Float64s:
        """A feature's weight is shared among its occurrences, and a pair's between its tokens."""
        ids, tokens = self.table.ids(self.weighting.keys, found.keys), np.diff(found.spans.text_tokens)
        counts = found.counts(ids, len(self.weights))
        rows, features = counts.rows().astype(np.int64), counts.columns
        margins = self.weights[features, labels[rows]] - self.weights[features, rivals[rows]]
        shares = self.weighting.apply(counts, tokens).values * margins / counts.values

        known = ids != ABSENT
        token_of = np.repeat(np.arange(tokens.sum()), np.diff(found.offsets))[known]
        text_of = np.repeat(np.arange(len(tokens)), tokens)[token_of]
        cells = rows * counts.width + features
        order = np.argsort(cells)
        halves = shares[order[np.searchsorted(cells[order], text_of * counts.width + ids[known])]] / 2
        partners = token_of - (found.keys[known] & np.uint64(3) == PAIR)
        return np.bincount(np.concatenate((token_of, partners)), np.tile(halves, 2), tokens.sum()).astype(np.float64)


def runners_up(probabilities: Float64Matrix, labels: Int64s) -> Int64s:
    """For each text, the likeliest label other than the given one."""
    others = np.where(np.arange(probabilities.shape[1]) == labels[:, None], -1, probabilities)
    return np.asarray(others.argmax(axis=1))


def _strongest(found: Found, token_weights: Float64s, most: int) -> list[list[Reason]]:
    data, (starts, ends, _, _), size = found.texts.data, found.spans, found.texts.size
    text_of = np.repeat(np.arange(size), np.diff(found.spans.text_tokens))
    cells = text_of << 32 | Interner().add(data, starts, ends)
    _, firsts, repeats = np.unique(cells, return_index=True, return_inverse=True)
    totals = np.zeros(len(starts))
    totals[firsts] = np.bincount(repeats, token_weights, len(firsts))
    order = np.lexsort((-np.abs(totals), text_of))
    chosen = order[(np.arange(len(order)) - found.spans.text_tokens[text_of] < most) & (totals[order] != 0)]
    edges = [code_point_offsets(found.texts, found.spans.text_tokens, edge)[chosen].tolist() for edge in (starts, ends)]
    reasons = list(map(Reason, gather(data, starts[chosen], ends[chosen]).to_list(), *edges, totals[chosen].tolist()))
    bounds = offsets_of(np.bincount(text_of[chosen], minlength=size)).tolist()
    return [reasons[bounds[text] : bounds[text + 1]] for text in range(size)]
