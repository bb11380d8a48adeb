"""The `ngram` kind."""

from wordprior.app.kinds.kind import Demo, Inputs, Kind
from wordprior.app.schemas.ngram import NgramOptions
from wordprior.core.language.ngram.model import NgramModel
from wordprior.core.language.ngram.training import Settings, train
from wordprior.core.language.verbs import LANGUAGE_VERBS, warm
from wordprior.core.training import Progress, Trained


def _train(options: NgramOptions, inputs: Inputs, progress: Progress) -> Trained[NgramModel]:
    settings = Settings(
        order=options.order,
        inference=options.inference,
        discount=options.discount,
        concentration=options.concentration,
        sweeps=options.sweeps,
        min_counts=(options.min_count,) if isinstance(options.min_count, int) else tuple(options.min_count),
        min_documents=options.min_documents,
        max_bytes=options.max_bytes,
        seed=options.seed,
    )
    return train(
        inputs.corpus(options.corpus),
        settings,
        progress,
        tokenizer=options.tokenizer,
        lowercase=options.lowercase,
        validation=inputs.corpus(options.validation) if options.validation else None,
    )


KINDS = (
    Kind(
        name="ngram",
        summary="Predicts and scores text from the last few words. Trains in seconds and is the fastest to ask.",
        options=NgramOptions,
        model=NgramModel,
        train=_train,
        verbs=LANGUAGE_VERBS,
        warm=warm,
        demos=(Demo("python", {"corpus": "python-reference"}),),
    ),
)
