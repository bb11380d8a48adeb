"""What the service offers for every language model."""

from wordprior.core.language.model import AnyModel
from wordprior.core.text.strings import strings_from

LANGUAGE_VERBS = ("predict", "probability", "score", "complete", "generate", "rescore", "decode-lattice")


def warm(model: AnyModel) -> None:
    """Runs every kernel that the verbs use."""
    lexicon = model.lexicon
    stream = lexicon.encode(strings_from(["a b"]))
    model.logprobs(stream)
    model.matched(stream)
    state = model.advance(model.state(lexicon.history("a")), 0)
    model.top(state, 1, 0, lexicon.starting_with("")[1])
    model.logprobs_after(state, stream.ids)
    model.distribution(state)
