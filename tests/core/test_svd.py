import numpy as np
import pytest
import scipy.sparse

from wordprior.core.sparse import sparse_from
from wordprior.core.svd import truncated_svd


def decaying(height, width, seed=0):
    random = np.random.default_rng(seed)
    dense = random.random((height, width)) * (random.random((height, width)) < 0.2)
    return dense / np.sqrt(np.arange(1, width + 1))


def decompose(dense, dimensions):
    return truncated_svd(sparse_from(scipy.sparse.csr_array(dense)), dimensions)


@pytest.mark.parametrize("shape", [(400, 150), (150, 400), (30, 8), (1, 5), (5, 1)])
def test_it_agrees_with_the_exact_decomposition(shape):
    dense = decaying(*shape) + np.eye(*shape) / 10
    left, values, right = decompose(dense, 10)
    size = min(10, *shape)
    assert values == pytest.approx(np.linalg.svd(dense, compute_uv=False)[:size], rel=1e-3)
    assert left.T @ left == pytest.approx(np.eye(size), abs=1e-4)
    assert right.T @ right == pytest.approx(np.eye(size), abs=1e-4)
    assert left.T @ dense @ right == pytest.approx(np.diag(values), abs=1e-4)


@pytest.mark.parametrize("shape", [(200, 100), (6, 9)])
def test_directions_past_the_rank_are_zero(shape):
    random = np.random.default_rng(0)
    dense = random.integers(0, 3, (shape[0], 2)) @ random.integers(0, 3, (2, shape[1]))
    left, values, right = decompose(dense, 5)
    assert left * values @ right.T == pytest.approx(dense, abs=1e-3)
    assert not values[2:].any() and not left[:, 2:].any() and not right[:, 2:].any()


@pytest.mark.parametrize("shape", [(0, 0), (3, 0), (50, 40)])
def test_a_matrix_of_nothing_has_no_directions(shape):
    left, values, right = decompose(np.zeros(shape), 4)
    assert (len(left), len(right)) == shape
    assert not values.any() and not left.any() and not right.any()


def test_sparse_operations_agree_with_dense_ones():
    dense = decaying(1500, 400).astype(np.float32)
    dense[7] = 0
    matrix, other = sparse_from(scipy.sparse.csr_array(dense)), decaying(400, 5, seed=1).astype(np.float32)
    assert np.array_equal(matrix.transposed().to_scipy().toarray(), dense.T)
    assert matrix.transposed().to_scipy().has_sorted_indices
    assert np.allclose(matrix.times(other), dense @ other, atol=1e-5)
    assert np.array_equal(matrix.where(matrix.values > 0.1).to_scipy().toarray(), dense * (dense > 0.1))
    assert np.allclose(np.linalg.norm(matrix.normalized().to_scipy().toarray(), axis=1), dense.any(axis=1))
