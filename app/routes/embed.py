"""Vectors of texts, from any model that can make them."""

from typing import Any

import numpy as np

from wordprior.app.errors import TooLargeError
from wordprior.app.http.json import new_router
from wordprior.app.routes.verbs import Served, stamp, verb
from wordprior.app.schemas.embed import MAX_EMBEDDED_NUMBERS, EmbedRequest, TextVectors
from wordprior.core.embedding import Embedder, Embeddings
from wordprior.core.text.strings import strings_from

router = new_router("Vectors")


def embeddings_of(model: Embedder, texts: list[str]) -> Embeddings:
    """Refuses a batch whose reply would be too large."""
    if len(texts) * model.dimensions > MAX_EMBEDDED_NUMBERS:
        most = MAX_EMBEDDED_NUMBERS // model.dimensions
        raise TooLargeError(f"With {model.dimensions} dimensions, send up to {most:,} texts at a time.")
    return model.embed(strings_from(texts))


@verb(router, "embed", example=("python-search", {"texts": ["read a file line by line"]}))
def embed(served: Served[Embedder], request: EmbedRequest) -> TextVectors:
    """Turn texts into vectors.

    Texts on the same subject get vectors with a high dot product. Compare only vectors from one version of a model.
    """
    vectors = embeddings_of(served.model, request.texts).vectors
    rows: list[Any] = list(vectors)
    for unknown in np.flatnonzero(~vectors.any(axis=1)):
        rows[unknown] = None
    return {**stamp(served), "dimensions": vectors.shape[1], "results": [{"vector": row} for row in rows]}
