import itertools

import numpy as np
import pytest
from scipy.special import logsumexp

from wordprior.core.arrays import offsets_of
from wordprior.core.sequence.forward_backward import Counts, log_totals, posteriors, sum_paths
from wordprior.core.sequence.trellis import Trellis, chain, choice_offsets
from wordprior.core.sequence.viterbi import best_paths, exact_margin


def random_trellis(seed, order, spread):
    """Sequences of 0 to 5 positions with 1 to 3 choices each, and some forbidden edges."""
    random = np.random.default_rng(seed)
    sequences = offsets_of(random.permutation(6))
    choices = random.integers(1, 4, sequences[-1]).astype(np.int32)
    opens = np.isin(np.arange(len(choices)), sequences)
    groups = np.where(opens | (order == 1), 1, np.roll(choices, 1)).astype(np.int32)
    node_at, edge_at = offsets_of(choices), offsets_of(np.where(opens, 1, np.roll(groups * choices, 1)) * choices)
    edges = np.where(random.random(edge_at[-1]) < 0.15, -np.inf, -spread * random.random(edge_at[-1]))
    return Trellis(sequences, groups, choices, -random.random(node_at[-1]), node_at[:-1], edges, edge_at[:-1])


def enumerate_paths(trellis, sequence):
    """(score, choices, edges) of every possible path, best first."""
    positions, found = range(*trellis.sequences[sequence : sequence + 2]), []
    for path in itertools.product(*(range(trellis.choices[position]) for position in positions)):
        score, node, edges = 0.0, 0, []
        for position, choice in zip(positions, path, strict=True):
            edges.append(trellis.edge_at[position] + node * trellis.choices[position] + choice)
            score += trellis.edges[edges[-1]] + trellis.nodes[trellis.node_at[position] + choice]
            node = node % trellis.groups[position] * trellis.choices[position] + choice
        if score > -np.inf:
            found.append((score, path, edges))
    return sorted(found, reverse=True)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("k", [1, 7, 300])
def test_best_paths_match_enumeration(order, k):
    for seed in range(15):
        trellis = random_trellis(seed, order, spread=3)
        found = best_paths(trellis, k)
        for sequence, (start, end) in enumerate(itertools.pairwise(trellis.sequences)):
            expected = enumerate_paths(trellis, sequence)[:k]
            scores = [score for score, _, _ in expected] + [-np.inf] * (k - len(expected))
            assert found.scores[sequence] == pytest.approx(scores)
            assert [tuple(row) for row in found.choices[: len(expected), start:end]] == [row[1] for row in expected]


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("spread", [3, 300], ids=["rescaled", "in logarithms"])
def test_sums_match_enumeration(order, spread):
    for seed in range(15):
        logs = random_trellis(seed, order, spread)
        trellis, offsets = logs.exponentiated(), choice_offsets(logs)
        totals, choices, edges = [], np.zeros(offsets[-1]), np.zeros(len(logs.edges))
        for sequence, start in enumerate(logs.sequences[:-1]):
            paths = enumerate_paths(logs, sequence)
            totals.append(logsumexp([score for score, _, _ in paths]) if paths else -np.inf)
            for score, path, taken in paths:
                choices[offsets[start : start + len(path)] + np.array(path, int)] += np.exp(score - totals[-1])
                edges[taken] += np.exp(score - totals[-1])
        counts = Counts(np.zeros_like(choices), offsets, np.zeros_like(edges))
        assert sum_paths(trellis, 0, 6, counts) == pytest.approx(totals)
        assert counts.edges == pytest.approx(edges)
        assert log_totals(trellis) == pytest.approx(totals)
        assert posteriors(trellis)[1] == pytest.approx(choices)


def test_the_exact_margin_changes_no_path():
    random = np.random.default_rng(0)
    edges = random.normal(size=(21, 20))
    trellis = chain(offsets_of([30] * 10), 8 * random.normal(size=(300, 20)), np.arange(300), edges)
    pruned, whole = best_paths(trellis, 5, exact_margin(edges)), best_paths(trellis, 5)
    assert (pruned.choices == whole.choices).all()
    assert (pruned.scores == whole.scores).all()


def test_tied_paths_are_distinct():
    trellis = chain(offsets_of([3]), np.zeros((1, 2)), np.zeros(3, np.int64), np.zeros((3, 2)))
    assert len({tuple(path) for path in best_paths(trellis, 8).choices}) == 8
