"""A corpus's entropy."""

from typing import Annotated

from wordprior.app.http.json import new_router
from wordprior.app.routes.verbs import MODEL_ERRORS, Served, served_model, stamp
from wordprior.app.schemas.entropy import EntropyReport, figures_of
from wordprior.core.language.entropy import Entropy

router = new_router("Language models")


@router.get("/models/{name}/entropy", summary="Read a corpus's entropy", responses=MODEL_ERRORS)
async def get_entropy(served: Annotated[Served[Entropy], served_model(Entropy)]) -> EntropyReport:
    """Bits per word and per character as context grows, as a model of kind `entropy` measured them."""
    return EntropyReport(**stamp(served), **figures_of(served.model))
