"""How a speller is trained and asked."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from wordprior.app.schemas.common import Body, ModelReply, Name, Options, Reply, Texts
from wordprior.core.spelling.correct import CONFIDENCE, MOST_ALTERNATIVES

MAX_CHARACTERS, MAX_TEXT_CHARACTERS = 20_000_000, 2_000_000
MAX_PROTECTED = 100_000


class SpellerOptions(Options):
    """A noisy-channel speller."""

    kind: Literal["speller"]
    corpus: Name
    """Well-spelt text, or a frequency list with a `count` column. Only running text gives the speller context."""
    errors: Name | None = None
    """A corpus of `text` and `correction` pairs, words or sentences, from which to learn how people misspell."""

    def corpora(self) -> list[str]:
        return [self.corpus] if self.errors in (None, self.corpus) else [self.corpus, str(self.errors)]


class CorrectRequest(Body):
    texts: Annotated[
        Texts, Field(description=f"Up to {MAX_TEXT_CHARACTERS:,} characters each, and {MAX_CHARACTERS:,} in all.")
    ]
    protect: Annotated[tuple[Annotated[str, Field(max_length=200)], ...], Field(max_length=MAX_PROTECTED)] = ()
    """Words never to change, in any letter case. A phrase protects each of its words."""
    alternatives: Annotated[int, Field(ge=0, le=MOST_ALTERNATIVES)] = 3
    """The most other readings to give with each correction."""
    confidence: Annotated[float, Field(ge=0, le=1)] = CONFIDENCE
    """How probable it must be that a word is wrong for it to change. Raise it to change less."""

    @field_validator("texts")
    @classmethod
    def _limit_characters(cls, texts: list[str]) -> list[str]:
        if sum(map(len, texts)) > MAX_CHARACTERS:
            raise ValueError(f"a request holds up to {MAX_CHARACTERS:,} characters; send the texts in several")
        if max(map(len, texts), default=0) > MAX_TEXT_CHARACTERS:
            raise ValueError(f"a text holds up to {MAX_TEXT_CHARACTERS:,} characters; send its paragraphs as a batch")
        return texts


class SpellingAlternative(Reply):
    text: str
    """What else may have been meant, which may be the original itself."""
    probability: float
    """Given the whole sentence."""


class Correction(Reply):
    start: int
    """Where `original` begins in the text as it was sent, in code points."""
    end: int
    """Where it ends."""
    original: str
    """A word, or two that are joined."""
    replacement: str
    """A word, or two if the original is split, in the original's letter case."""
    probability: float
    """That the replacement was meant, given the whole sentence."""
    alternatives: list[SpellingAlternative]
    """The likeliest other readings of the same span, best first. Far less likely ones are left out."""


class CorrectedText(Reply):
    text: str
    """The text with its corrections made, and all else as it was."""
    corrections: list[Correction]
    """In the order of the text."""


class CorrectedTexts(ModelReply):
    results: list[CorrectedText]
    """One for each text."""
