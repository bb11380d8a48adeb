"""Correcting spelling."""

from wordprior.app.http.json import new_router
from wordprior.app.routes.verbs import Served, stamp, verb
from wordprior.app.schemas.spelling import CorrectedTexts, CorrectRequest
from wordprior.core.spelling.correct import correct as correct_texts
from wordprior.core.spelling.model import Speller

router = new_router("Spelling")

_QUICK_CHARACTERS = 200


@verb(
    router,
    "correct",
    example=("python-speller", {"texts": ["The fucntion retruns a new dictionery."]}),
    quick=lambda _, request: sum(map(len, request.texts)) <= _QUICK_CHARACTERS,
)
def correct(served: Served[Speller], request: CorrectRequest) -> CorrectedTexts:
    """Correct spelling.

    Each sentence is decoded as a whole, so context mends real words (`form` for `from`), and words are joined and
    split. Letter case, punctuation, numbers, addresses, code, names and other languages are left as they are.
    """
    results = correct_texts(served.model, request.texts, request.protect, request.alternatives, request.confidence)
    return CorrectedTexts(**stamp(served), results=results)
