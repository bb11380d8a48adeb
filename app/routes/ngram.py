"""What only n-gram models have: ARPA files, and restaurants to look into."""

from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.responses import StreamingResponse

from wordprior.app.http.json import json_response, new_router
from wordprior.app.http.uploads import FILE_BODY
from wordprior.app.routes.jobs import Wait
from wordprior.app.routes.training import STARTS_A_JOB, NewModelName, import_model
from wordprior.app.routes.verbs import MODEL_ERRORS, Served, served_model, stamp
from wordprior.app.schemas.ngram import Restaurants
from wordprior.app.service import TheService
from wordprior.core.language.ngram.arpa.writing import write_arpa
from wordprior.core.language.ngram.inspection import restaurants
from wordprior.core.language.ngram.model import NgramModel
from wordprior.core.language.ngram.seating import uniform_probability
from wordprior.core.text.tokenizers import TokenizerName

router = new_router("Language models")

ServedNgram = Annotated[Served[NgramModel], served_model(NgramModel)]


@router.get(
    "/models/{name}/arpa",
    summary="Export an n-gram model as ARPA",
    response_class=Response,
    responses={200: {"content": {"text/plain": {}}}} | MODEL_ERRORS,
)
def export_arpa(served: ServedNgram) -> Response:
    """Streams the text format that KenLM, SRILM and speech decoders read. It gives the same probabilities."""
    headers = {"content-disposition": f'attachment; filename="{served.name}.arpa"'}
    return StreamingResponse(write_arpa(served.model), headers=headers, media_type="text/plain")


@router.put("/models/{name}/arpa", summary="Import an ARPA file", openapi_extra=FILE_BODY, **STARTS_A_JOB)
async def import_arpa(
    service: TheService,
    request: Request,
    name: NewModelName,
    tokenizer: Annotated[TokenizerName, Query(description="How the model splits the text it is given.")] = "whitespace",
    lowercase: Annotated[bool, Query(description="Read text in lower case, for a file whose words are.")] = False,
    encoding: Annotated[str | None, Query(max_length=100, description="The file's, if detection fails.")] = None,
    wait: Wait = 0,
) -> Response:
    """The body is an ARPA file, compressed or not. It becomes the next version of an `ngram` model."""
    options = {"tokenizer": tokenizer, "lowercase": lowercase, "encoding": encoding}
    return await import_model(
        service, request, name, wait, "ngram", "arpa", max_unpacked=service.settings.max_unpacked, **options
    )


@router.get(
    "/models/{name}/restaurants",
    summary="Read the customers and tables of a context",
    response_model=Restaurants,
    responses=MODEL_ERRORS,
)
def get_restaurants(
    served: ServedNgram,
    context: Annotated[str, Query(max_length=4000, description="The text so far.", examples=["the value"])] = "",
    word: Annotated[str | None, Query(max_length=1000, description="Show only this word, or `</s>`.")] = None,
    limit: Annotated[int, Query(ge=0, le=10_000, description="How many words to show in each restaurant.")] = 10,
    offset: Annotated[int, Query(ge=0, lt=2**31, description="How many to skip.")] = 0,
) -> Response:
    """Every number needed to work out a word's probability by hand, from the empty context to the longest seen."""
    model = served.model
    found = list(restaurants(model, context, word, slice(offset, offset + limit)))
    return json_response({**stamp(served), "base_probability": uniform_probability(model.trie), "restaurants": found})
