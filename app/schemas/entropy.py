"""How a corpus's entropy is measured and reported."""

from typing import Annotated, Literal

from pydantic import Field

from wordprior.app.schemas.common import ModelReply, Name, Options, Reply
from wordprior.core.language.entropy import CHARACTER_CONTEXT, SAMPLE_BYTES, WORD_CONTEXT, Curve, Entropy
from wordprior.core.language.ngram.trie import MAX_ORDER

ContextLength = Annotated[int, Field(ge=0, lt=MAX_ORDER)]


class EntropyOptions(Options):
    """Bits per word and per character, as context grows."""

    kind: Literal["entropy"]
    corpus: Name
    """The text to measure. A tenth is held out from the models that measure it."""
    tokenizer: Literal["words", "whitespace"] = "words"
    """What a word is: `words` splits raw text, and `whitespace` takes text that is already split."""
    lowercase: bool = False
    """Read all text in lower case."""
    word_context: ContextLength = WORD_CONTEXT
    """The most earlier words to take into account."""
    character_context: ContextLength = CHARACTER_CONTEXT
    """The most earlier characters."""
    sample_bytes: Annotated[int, Field(ge=10_000, le=200_000_000)] = SAMPLE_BYTES
    """A larger corpus is measured on evenly spread parts of about this size in all."""


class EntropyPoint(Reply):
    context: int
    """How many earlier tokens of the sentence, or for characters of the line, are known."""
    bits: float
    """Per held-out token. A token that is new pays for its spelling too."""


class EntropyCurve(Reply):
    tokens: int
    """In the whole corpus; estimated if it was sampled."""
    distinct: int
    """Different tokens in the text that was read."""
    held_out_tokens: int
    """How many the points were measured on."""
    unknown_rate: float
    """The share of those that the rest of the text lacks."""
    frequency_bits: float
    """The textbook figure, −Σ p log₂ p over the text's own frequencies. It is low on a small corpus."""
    points: list[EntropyPoint]
    """From no context to the most."""


class EntropyFigures(Reply):
    bits_per_word: float
    """The lowest point of `words`."""
    bits_per_character: float
    """The lowest point of `characters`."""
    information_bits: float
    """`bits_per_character` times the number of characters."""
    text_bytes: int
    """The same characters in UTF-8."""
    sampled: bool
    """Whether only parts of the corpus were read."""
    words: EntropyCurve
    """Punctuation marks count as words."""
    characters: EntropyCurve
    """Spaces and the ends of lines count as characters."""


class EntropyReport(ModelReply, EntropyFigures):
    """What an `entropy` model measured."""


def figures_of(entropy: Entropy) -> EntropyFigures:
    return EntropyFigures(
        bits_per_word=min(entropy.words.bits),
        bits_per_character=min(entropy.characters.bits),
        information_bits=entropy.information_bits,
        text_bytes=entropy.text_bytes,
        sampled=entropy.sampled,
        words=_described(entropy.words),
        characters=_described(entropy.characters),
    )


def _described(curve: Curve) -> EntropyCurve:
    return EntropyCurve(
        tokens=curve.tokens,
        distinct=curve.distinct,
        held_out_tokens=curve.held_out_tokens,
        unknown_rate=curve.unknown_rate,
        frequency_bits=curve.frequency_bits,
        points=[EntropyPoint(context=context, bits=bits) for context, bits in enumerate(curve.bits)],
    )
