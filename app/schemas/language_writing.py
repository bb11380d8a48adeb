"""The verbs with which a language model writes: `complete` and `generate`."""

from typing import Annotated, Literal

from pydantic import Field

from wordprior.app.schemas.common import ModelReply, Reply, Seed
from wordprior.app.schemas.language import Context, LanguageRequest, Word

MAX_GENERATED_TOKENS = 10_000
MAX_WEIGHED_WORDS = 5_000_000_000

StopStrings = Annotated[list[Annotated[str, Field(min_length=1, max_length=200)]], Field(max_length=16)]


class CompleteRequest(LanguageRequest):
    context: Context = ""
    prefix: Word | None = None
    """The half-typed word after `context`. By default it is the word in which `context` stops, if any."""
    top_k: Annotated[int, Field(ge=1, le=50)] = 5
    """How many continuations to return."""
    max_words: Annotated[int, Field(ge=1, le=20)] = 3
    """A continuation has this many words and punctuation marks, unless it ends the sentence sooner."""
    punctuation: bool = True
    """With false, continuations hold no punctuation marks."""


class Continuation(Reply):
    text: str
    """Takes the place of `prefix`. With no prefix, it starts with a space if it needs one."""
    probability: float
    """Of all its words after the text before the prefix, and of the sentence's end if it has one."""
    logprob: float
    """The natural logarithm of that."""
    ends_sentence: bool
    """Whether the sentence ends with it."""


class Continuations(ModelReply):
    prefix: str
    """The half-typed word that was completed."""
    completions: list[Continuation]
    """Best first. There are none if no word starts with the prefix."""


class GenerateRequest(LanguageRequest):
    context: Context = ""
    max_tokens: Annotated[int, Field(ge=0, le=MAX_GENERATED_TOKENS)] = 50
    """Stop after this many tokens. The end of a sentence is one. Times the model's words, up to 5 billion."""
    max_sentences: Annotated[int, Field(ge=1, le=MAX_GENERATED_TOKENS)] | None = None
    """Stop when this many sentences have ended."""
    temperature: Annotated[float, Field(ge=0, le=100)] = 1.0
    """0 always takes the likeliest token, 1 samples from the model, and more is wilder."""
    top_k: Annotated[int, Field(ge=1, le=10_000)] | None = None
    """Sample among only this many of the likeliest tokens."""
    top_p: Annotated[float, Field(ge=0, le=1)] = 1.0
    """Then among only the fewest likeliest that hold this share of the probability."""
    stop: StopStrings = Field(default_factory=list)
    """Stop before the first of these strings."""
    seed: Seed | None = None
    stream: bool = False
    """Send server-sent events: one for each token, a last with `finish_reason`, and `[DONE]`."""


class Generated(ModelReply):
    text: str
    """What follows the context, starting with a space if it needs one."""
    tokens: int
    """How many tokens that is."""
    logprob: float
    """Of those tokens under the model, before temperature and cut-offs."""
    finish_reason: Literal["length", "stop"] | None
    """`length` for `max_tokens`, and otherwise `stop`. In a stream it is null until the last event."""
