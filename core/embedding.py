"""What a model offers if it can turn texts into vectors."""

from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from wordprior.core.arrays import Float32Matrix, Float32s, Int64s
from wordprior.core.kernels import fast_kernel
from wordprior.core.text.strings import Strings


class Embeddings(NamedTuple):
    vectors: Float32Matrix
    """A row of length 1 for each text, or of zeros where the model has nothing to go by."""
    words: Int64s
    """How many words of each text the model knows."""


@runtime_checkable
class Embedder(Protocol):
    @property
    def dimensions(self) -> int: ...

    def embed(self, texts: Strings) -> Embeddings: ...


def unit_rows(vectors: Float32Matrix, noise: float = 0) -> Float32Matrix:
    """Scales each row to length 1 in place, so that dot products are cosines. One no longer than `noise` is zeroed."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    vectors /= np.where(lengths > noise, lengths, np.float32(np.inf))[:, None]
    return vectors


@fast_kernel
def dot_rows(vectors: Float32Matrix, target: Float32s) -> Float32s:
    """Each row's dot product with one vector. BLAS would wake threads, which stall when the cores are busy."""
    dots = np.empty(len(vectors), np.float32)
    for row in range(len(vectors)):
        dot = np.float32(0)
        for axis in range(len(target)):
            dot += vectors[row, axis] * target[axis]
        dots[row] = dot
    return dots
