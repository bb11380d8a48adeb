"""The `entropy` kind. It is a model so that it runs as a job and follows its corpus, but it holds only figures."""

from wordprior.app.kinds.kind import Demo, Inputs, Kind
from wordprior.app.schemas.entropy import EntropyOptions, figures_of
from wordprior.core.language.entropy import Entropy, measure
from wordprior.core.training import Progress, Trained


def _train(options: EntropyOptions, inputs: Inputs, progress: Progress) -> Trained[Entropy]:
    entropy = measure(
        inputs.corpus(options.corpus),
        progress,
        tokenizer=options.tokenizer,
        lowercase=options.lowercase,
        word_context=options.word_context,
        character_context=options.character_context,
        most_bytes=options.sample_bytes,
    )
    return Trained(entropy, dict(figures_of(entropy)))


KINDS = (
    Kind(
        name="entropy",
        summary="Measures the bits per word and per character of a corpus as context grows, and its information.",
        options=EntropyOptions,
        model=Entropy,
        train=_train,
        verbs=(),
        warm=lambda entropy: None,
        demos=(Demo("python-entropy", {"corpus": "python-reference"}),),
    ),
)
