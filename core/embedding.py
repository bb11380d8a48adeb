"""What a model offers if it can turn texts into vectors."""

from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from wordprior.core.arrays import Float32Matrix, Int64s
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


def unit_rows(vectors: Float32Matrix) -> Float32Matrix:
    """Scales each row to length 1 in place, so that dot products are cosines. A row of zeros stays."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    vectors /= np.where(lengths > 0, lengths, np.float32(1))[:, None]
    return vectors
