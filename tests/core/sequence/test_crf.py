import itertools

import numpy as np
import pytest
from scipy.special import logsumexp

from wordprior.core.arrays import offsets_of
from wordprior.core.sequence import crf, feature_index
from wordprior.core.sequence.features import packed, sheet_of
from wordprior.core.sequence.trellis import chain
from wordprior.core.sequence.viterbi import best_paths
from wordprior.core.training import silent


def loss(scores, edges, gold):
    """−log P(gold), by enumeration."""

    def score(path):
        return scores[range(len(path)), path].sum() + edges[[0, *np.add(path[:-1], 1)], path].sum()

    paths = itertools.product(range(scores.shape[1]), repeat=len(gold))
    return logsumexp([score(list(path)) for path in paths]) - score(list(gold))


def test_the_gradient_matches_finite_differences():
    random, gold = np.random.default_rng(0), np.array([2, 0, 0, 1], np.int32)
    scores, edges = random.normal(size=(4, 3)).astype(np.float32).astype(float), random.normal(size=(4, 3))
    trellis, room, gradient = crf.workspace_for(4, edges)
    assert crf.loss_gradient(scores.astype(np.float32), gold, 0.0, trellis, room, gradient)
    for weights, found in ((scores, gradient.choices), (edges, gradient.edges)):
        for index in range(weights.size):
            weights.flat[index] += 1e-5
            above = loss(scores, edges, gold)
            weights.flat[index] -= 2e-5
            below = loss(scores, edges, gold)
            weights.flat[index] += 1e-5
            assert found[index] == pytest.approx((above - below) / 2e-5, abs=1e-6)


@pytest.mark.parametrize("dense_weights", [10**6, 0], ids=["dense rows", "sparse rows"])
def test_features_and_transitions_are_both_learnt(monkeypatch, dense_weights):
    """A sequence's first item tells its label, and each later label is the next in a cycle."""
    monkeypatch.setattr(feature_index, "_DENSE_WEIGHTS", dense_weights)
    monkeypatch.setattr(feature_index, "_DENSE_WEIGHTS_PER_ITEM", 0.1)
    labels, first = 40, np.arange(400) % 40
    gold, sequences = ((first[:, None] + range(3)) % labels).ravel().astype(np.int32), offsets_of([3] * 400)
    columns = np.where(np.arange(1200) % 3, labels, gold).astype(np.int32)
    sheet, allowed = sheet_of(np.arange(labels + 2)[None], columns, sequences), np.ones((labels + 1, labels), bool)
    examples = crf.Examples(sheet, gold, sequences)
    weights, edges = crf.fit_crf(examples, packed([((0, 0),)]), allowed, crf.Schedule(30, 30, rate=0.5), 0, silent)
    weights.check()
    assert bool(len(weights.rows.values)) == (dense_weights == 0)
    trellis = chain(sequences, weights.scores(sheet).astype(float), np.arange(1200), edges)
    assert (best_paths(trellis).choices[0] == gold).all()
