"""The `speller` kind."""

from wordprior.app.kinds.kind import Demo, Inputs, Kind
from wordprior.app.schemas.spelling import SpellerOptions
from wordprior.core.spelling.correct import correct
from wordprior.core.spelling.model import Speller
from wordprior.core.training import Progress, Trained


def _train(options: SpellerOptions, inputs: Inputs, progress: Progress) -> Trained[Speller]:
    from wordprior.core.spelling.training import train

    errors = inputs.corpus(options.errors) if options.errors else None
    return train(inputs.corpus(options.corpus), errors, options.seed, progress)


KINDS = (
    Kind(
        name="speller",
        summary="Corrects spelling in context, from your own text and, if you have them, examples of mistakes.",
        options=SpellerOptions,
        model=Speller,
        train=_train,
        verbs=("correct",),
        warm=lambda speller: correct(speller, ["Helo, qzxv wrold é.", "a"], protect=["a"]),
        demos=(Demo("python-speller", {"corpus": "python-reference"}),),
    ),
)
