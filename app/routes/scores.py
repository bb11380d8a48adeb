"""Downloading a corpus's scores."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import Response
from fastapi.responses import StreamingResponse

from wordprior.app.http.json import encode, new_router
from wordprior.app.routes.verbs import MODEL_ERRORS, Served, served_model
from wordprior.core.language.corpus_scores import CorpusScores

router = new_router("Language models")

JSON_LINES = "application/jsonl"
ROWS_AT_ONCE = 2000


def _lines(scored: CorpusScores) -> Iterator[bytes]:
    for first in range(0, scored.ids.size, ROWS_AT_ONCE):
        last = min(first + ROWS_AT_ONCE, scored.ids.size)
        scores = scored.between(first, last)
        columns = {
            "id": scored.ids.between(first, last).to_list(),
            "logprob": scores.logprob,
            "tokens": scores.tokens,
            "unknown": scores.unknown,
            "perplexity": scores.perplexity(),
            "bits_per_byte": scores.bits_per_byte(),
        }
        rows = zip(*columns.values(), strict=True)
        yield b"".join(encode(dict(zip(columns, row, strict=True))) + b"\n" for row in rows)


@router.get(
    "/models/{name}/scores",
    summary="Download a corpus's scores",
    response_class=Response,
    responses={200: {"content": {JSON_LINES: {}}}} | MODEL_ERRORS,
)
def download_scores(served: Annotated[Served[CorpusScores], served_model(CorpusScores)]) -> Response:
    """JSON Lines: each document's `id`, with the figures that `score` gives for its text."""
    return StreamingResponse(_lines(served.model), media_type=JSON_LINES)
