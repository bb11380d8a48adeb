"""Stemming, and the words too common to tell texts apart."""

import Stemmer

LANGUAGES: tuple[str, ...] = (*sorted(Stemmer.algorithms()), "none")

_ENGLISH = """
    a an the this that these those some any each such other
    i me my we our you your he him his she her it its they them their
    what which who whom whose when where why how
    am is are was were be been being has have had having do does did
    can could shall should will would might must
    of in on at to for from by with into onto about as than
    and or but nor if so then there also very not no s t
"""


def function_words(language: str) -> list[str]:
    """Listed for English only. In other languages, a corpus shows its own."""
    return _ENGLISH.split() if language in ("english", "porter") else []


def stem(words: list[str], language: str) -> list[str]:
    # A stemmer keeps state, so no two calls share one. Its cache would only slow it on distinct words.
    return words if language == "none" else list(Stemmer.Stemmer(language, 0).stemWords(words))
