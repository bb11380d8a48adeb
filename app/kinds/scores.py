"""The `scores` kind."""

from wordprior.app.kinds.kind import Demo, Inputs, Kind
from wordprior.app.schemas.scores import ScoresOptions
from wordprior.core.errors import InputError
from wordprior.core.language.corpus_scores import CorpusScores, score_corpus
from wordprior.core.language.model import LanguageModel
from wordprior.core.training import Progress, Trained


def _train(options: ScoresOptions, inputs: Inputs, progress: Progress) -> Trained[CorpusScores]:
    if not isinstance(model := inputs.model(options.model), LanguageModel):
        raise InputError(f"{options.model!r} is not a language model. Name one of kind ngram, maxent or mixture.")
    return score_corpus(model, inputs.corpus(options.corpus), progress, inputs.map)


KINDS = (
    Kind(
        name="scores",
        summary="Scores every document of a corpus with a language model that you have, for download.",
        options=ScoresOptions,
        model=CorpusScores,
        train=_train,
        verbs=(),
        warm=lambda scores: None,
        demos=(Demo("python-scores", {"corpus": "python-docstrings", "model": "python"}),),
    ),
)
