"""A made-up language in which topics, word classes and repetition all matter."""

import random

from wordprior.core.corpus import corpus_from
from wordprior.core.language.training_text import encode_corpus

THEMES = ("sea", "farm", "city", "moon")


def documents(count, seed=0, names=3000):
    """Each has a theme, and two rare names that it repeats."""
    choose, made = random.Random(seed), []
    for _ in range(count):
        theme, cast = choose.choice(THEMES), [f"name{choose.randrange(names)}" for _ in range(2)]

        def phrase(theme=theme, cast=cast):
            if choose.random() < 0.3:
                return choose.choice(cast)
            return f"{choose.choice(['the', 'a'])} {theme}{choose.randrange(40)}"

        made.append("\n".join(f"{phrase()} verb{choose.randrange(12)} {phrase()}" for _ in range(30)))
    return made


def stream_of(model, texts):
    return encode_corpus(model.lexicon, corpus_from(texts))
