"""Word vectors: neighbours, a map and export."""

from typing import Annotated

import numpy as np
from fastapi import Query
from starlette.responses import StreamingResponse

from wordprior.app.http.json import new_router
from wordprior.app.routes.verbs import MODEL_ERRORS, Served, served_model, stamp, verb
from wordprior.app.schemas.vectors import Neighbors, NeighborsRequest, WordMap
from wordprior.core.vectors.layout import MAP_SIZE
from wordprior.core.vectors.model import WordVectors

router = new_router("Vectors")

ServedVectors = Annotated[Served[WordVectors], served_model(WordVectors)]


@verb(
    router,
    "neighbors",
    example=("python-vectors", {"word": "socket", "top_k": 5}),
    quick=lambda model, request: model.vectors.size <= 4_000_000 and len(request.positive + request.negative) <= 4,
)
def neighbors(served: Served[WordVectors], request: NeighborsRequest) -> Neighbors:
    """Find the words nearest to a word, or complete an analogy.

    The search is exact. A word that has no vector is a 422 that names it.
    """
    positive = request.positive if request.word is None else [request.word, *request.positive]
    terms, cosines = served.model.neighbors(positive, request.negative, request.top_k)
    found = zip(served.model.lexicon.names(terms), cosines.clip(-1, 1).tolist(), strict=True)
    return {**stamp(served), "neighbors": [{"word": word, "similarity": cosine} for word, cosine in found]}


@router.get("/models/{name}/word-map", summary="Map the commonest words", responses=MODEL_ERRORS)
def word_map(
    served: ServedVectors, limit: Annotated[int, Query(ge=1, le=MAP_SIZE, description="The most words.")] = MAP_SIZE
) -> WordMap:
    """Words on a plane, with like ones near each other."""
    model = served.model
    terms = model.map.items[:limit]
    places = model.map.rounded(np.arange(len(terms)))
    rows = zip(model.lexicon.names(terms), model.counts[terms].tolist(), places, strict=True)
    return {**stamp(served), "points": [{"word": word, "count": count, "x": x, "y": y} for word, count, (x, y) in rows]}


@router.get(
    "/models/{name}/word2vec",
    summary="Export word vectors",
    response_class=StreamingResponse,
    responses=MODEL_ERRORS | {200: {"content": {"text/plain": {}}}},
)
def export_word2vec(served: ServedVectors) -> StreamingResponse:
    """In the word2vec text format, which gensim and most other tools load. Every vector has length 1."""
    headers = {"content-disposition": f'attachment; filename="{served.name}.vec"'}
    return StreamingResponse(served.model.word2vec_text(), 200, headers, "text/plain")
