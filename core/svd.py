"""The truncated singular value decomposition of a sparse matrix, by randomized subspace iteration."""

from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from wordprior.core.arrays import Float32Matrix, Float32s, Float64Matrix, Float64s
from wordprior.core.parallel import in_parallel
from wordprior.core.sparse import Sparse
from wordprior.core.training import Progress, silent

_OVERSAMPLING = 10
_ROWS_AT_ONCE = 4096
_NOISE = 1e-12  # an eigenvalue of a Gram matrix below this share of the largest is float32's rounding


class Decomposition(NamedTuple):
    """A ≈ left · diag(values) · rightᵀ, largest value first. Past the rank of A, values and vectors are zero."""

    left: Float32Matrix
    values: Float32s
    right: Float32Matrix


def truncated_svd(
    matrix: Sparse, dimensions: int, *, seed: int = 0, iterations: int = 4, progress: Progress = silent
) -> Decomposition:
    """The min(dimensions, height, width) strongest directions. Each one's largest entry in `right` is positive."""
    transpose = matrix.transposed()
    dimensions = min(dimensions, matrix.height, matrix.width)
    with threadpool_limits(1, "blas"):  # its threads spin while they wait, which is ruinous on a busy machine
        if matrix.width <= matrix.height:
            left, values, right = _decompose_tall(matrix, transpose, dimensions, seed, iterations, progress)
        else:
            right, values, left = _decompose_tall(transpose, matrix, dimensions, seed, iterations, progress)
    signs = np.where(right.max(axis=0, initial=0) < -right.min(axis=0, initial=0), np.float32(-1), np.float32(1))
    left *= signs
    right *= signs
    return Decomposition(left, values, right)


def _decompose_tall(
    matrix: Sparse, transpose: Sparse, dimensions: int, seed: int, iterations: int, progress: Progress
) -> Decomposition:
    """Iterates Q ← orthonormal((AᵀA − shift·I) Q) on the short side, then solves the small problem in Q exactly."""
    size = -(-(dimensions + _OVERSAMPLING) // 16) * 16  # whole cache lines
    if size >= matrix.width:
        basis, iterations = np.eye(matrix.width, dtype=np.float32), 0
        image = np.empty((matrix.height, matrix.width), np.float32)
    else:
        image = np.random.default_rng(seed).random((matrix.height, size), np.float32)
        image -= 0.5
        basis = transpose.times(image)
        _orthonormalize(basis)
    spare, shift = np.empty_like(basis), 0.0
    for iteration in range(iterations):
        progress("Finding the main directions", iteration / (iterations + 1))
        transpose.times(matrix.times(basis, image), spare)
        basis *= np.float32(shift)
        spare -= basis
        basis, spare = spare, basis
        # A shift of up to half the smallest eigenvalue in the subspace keeps its order and speeds convergence.
        shift = max(shift, (shift + _orthonormalize(basis)) / 2)
    del spare
    _orthonormalize(basis)
    values, rotation = _principal_axes(matrix.times(basis, image))
    values, rotation = values[:dimensions], rotation[:, :dimensions]
    left = image @ (rotation / np.where(values > 0, values, 1)).astype(np.float32)
    return Decomposition(left, values.astype(np.float32), basis @ rotation.astype(np.float32))


def _principal_axes(tall: Float32Matrix) -> tuple[Float64s, Float64Matrix]:
    """The singular values and right singular vectors of a dense matrix, from its Gram matrix in float64."""

    def gram_of(share: Float32Matrix) -> Float64Matrix:
        gram = np.zeros((tall.shape[1], tall.shape[1]))
        for start in range(0, len(share), _ROWS_AT_ONCE):
            rows = share[start : start + _ROWS_AT_ONCE].astype(np.float64)
            gram += rows.T @ rows
        return gram

    squares, axes = np.linalg.eigh(np.sum(in_parallel(gram_of, _shares(tall)), axis=0))
    real = squares > _NOISE * squares.max(initial=0)
    return np.sqrt(np.where(real, squares, 0))[::-1], (axes * real)[:, ::-1]


def _orthonormalize(basis: Float32Matrix) -> float:
    """Works in place, zeroes dependent columns, and returns the smallest singular value that the columns had."""
    values, axes = _principal_axes(basis)
    whitening = (axes / np.where(values > 0, values, 1)).astype(np.float32)

    def whiten(share: Float32Matrix) -> None:
        for start in range(0, len(share), _ROWS_AT_ONCE):
            share[start : start + _ROWS_AT_ONCE] = share[start : start + _ROWS_AT_ONCE] @ whitening

    in_parallel(whiten, _shares(basis))
    return float(values.min(initial=np.inf))


def _shares(tall: Float32Matrix) -> list[Float32Matrix]:
    """Work for threads. It is cut alike however many there are, so their number never changes the result."""
    return np.array_split(tall, min(16, 1 + len(tall) // _ROWS_AT_ONCE))
