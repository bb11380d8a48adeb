"""What the service offers for every language model."""

import numpy as np

from wordprior.core.language.lattice import Arc, decode_lattice
from wordprior.core.language.model import AnyModel
from wordprior.core.language.prediction import likeliest, probability, state_after
from wordprior.core.language.rescoring import Weights, rescore
from wordprior.core.language.scoring import line_starts, score_in_detail
from wordprior.core.text.json_rows import json_rows
from wordprior.core.text.strings import strings_from
from wordprior.core.text.tokenizers import tokenize

LANGUAGE_VERBS = ("predict", "probability", "score", "complete", "generate", "rescore", "decode-lattice")


def warm(model: AnyModel) -> None:
    """Runs every kernel that the verbs use, and derives the tables that they read."""
    texts, state = strings_from(["a b"]), state_after(model, "a")
    score_in_detail(model, texts)
    json_rows({"word": ["a"]}, np.arange(2))
    line_starts(texts.data, texts.offsets[1:])
    rescore(model, ["a"], [1], texts, np.zeros(1), Weights())
    decode_lattice(model, "", [Arc(0, 1, "a", 0.0)], Weights(), 1, 1)
    probability(model, "", ["a b"])
    likeliest(model, state, 1, special=True, punctuation=False)
    likeliest(model, state, 1, "a")
    model.distribution(state)
    if model.lexicon.tokenizer == "characters":
        tokenize(texts, "words")  # `complete` finds the half-typed word with it
