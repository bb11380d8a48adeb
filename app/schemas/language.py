"""What every language model is trained with, and the verbs that ask it for probabilities."""

from typing import Annotated, NotRequired

from pydantic import Field, field_validator

from wordprior.app.schemas.common import Body, ModelReply, Name, Options, Reply, Texts
from wordprior.core.text.tokenizers import TokenizerName

MAX_DETAILED_BYTES = 4_000_000
MAX_SLOWLY_SCORED_BYTES = 20_000_000
MAX_WORD_CHARACTERS = 2_000_000

Context = Annotated[
    str,
    Field(max_length=1_000_000, description="The text so far, from a document's start. Its last sentence is open."),
]
Word = Annotated[str, Field(max_length=10_000)]


class LanguageOptions(Options):
    corpus: Name
    """The text to learn from. A `count` column says how many times each document occurred."""
    validation: Name | None = None
    """A corpus on which to fit and measure the model. By default, part of `corpus` is held out for that."""
    tokenizer: TokenizerName = "words"
    """`words` splits raw text in any script, `whitespace` takes text that is already split, a sentence a line."""
    lowercase: bool = False
    """Read all text in lower case. Completions still get their usual capitals."""
    min_documents: Annotated[int, Field(ge=1, le=1_000_000)] = 1
    """Learn only what at least this many documents say, so that the model never gives away one person's text."""


class LanguageRequest(Body):
    topic: Annotated[int, Field(ge=0, le=1_000_000)] | None = None
    """For a model with topics: use this one, instead of inferring it from the text."""


class PredictRequest(LanguageRequest):
    context: Context = ""
    prefix: Word = ""
    """Only words that start with this. Their probabilities are not rescaled."""
    top_k: Annotated[int, Field(ge=1, le=1_000_000)] = 10
    """How many words to return."""
    special: bool = False
    """Also offer `</s>`, the sentence's end, and `<unk>`, any word that the model lacks."""
    punctuation: bool = True
    """With false, only words that hold a letter or a digit, as a keyboard wants."""
    entropy: bool = False
    """Also say how uncertain the next word is. This takes a pass over the whole vocabulary."""


class ProbabilityRequest(LanguageRequest):
    context: Context = ""
    words: Annotated[list[Word], Field(max_length=100_000)]
    """Each is a word, several words to chain, or `</s>`. In all, up to 2 million characters."""

    @field_validator("words")
    @classmethod
    def _limit_characters(cls, words: list[str]) -> list[str]:
        if sum(map(len, words)) > MAX_WORD_CHARACTERS:
            raise ValueError(f"they may total {MAX_WORD_CHARACTERS:,} characters; send fewer at a time")
        return words


class Prediction(Reply):
    word: str
    """The word."""
    probability: float
    """Its probability after the context."""
    logprob: float | None
    """The natural logarithm of that; null if the word is impossible."""
    unknown: NotRequired[bool]
    """From `probability`: whether the model lacks a word of the entry, and scored it as `<unk>`."""


class Predictions(ModelReply):
    predictions: list[Prediction]
    """From `predict`, best first; from `probability`, in the order asked."""
    entropy: NotRequired[float]
    """Of the whole next-word distribution, in bits."""


class ScoreRequest(LanguageRequest):
    texts: Texts
    """A batch: `results` has an entry for each. Up to 20 MB in all, unless the model is of n-grams alone."""
    details: bool = False
    """Also score each token. The texts may then total up to 4 MB."""


class TokenScore(Reply):
    word: str
    """As the text wrote it, or `</s>` for a sentence's end."""
    logprob: float | None
    """After the text before it."""
    surprisal: float | None
    """The same in bits, with the sign turned."""
    start: int
    """Where it starts in the text, in code points."""
    end: int
    """Where it ends. A sentence's end has no width."""
    unknown: bool
    """Whether it was scored as `<unk>`."""
    context_length: int | None
    """How many of the tokens before it, `<s>` included, it followed in training; null for a model with no n-grams."""


class TextScore(Reply):
    logprob: float | None
    """Of the whole text, with unknown words as `<unk>`."""
    tokens: int
    """Its words, and one `</s>` for each sentence."""
    unknown: int
    """How many of its words the model lacks."""
    perplexity: float | None
    """exp(−logprob / tokens); null with no tokens."""
    bits_per_byte: float | None
    """Bits for each byte of UTF-8, unknown words spelt out. Unlike perplexity, it compares any two models."""
    details: NotRequired[list[TokenScore]]
    """An entry for each token."""


class TextScores(ModelReply):
    results: list[TextScore]
    """An entry for each text."""
    perplexity: float | None
    """Over the whole batch."""
    bits_per_byte: float | None
    """Over the whole batch."""


class VocabularyEntry(Reply):
    word: str
    """The word."""
    count: int
    """How often it occurred in the corpus; 0 if the model was imported without counts."""


class VocabularyPage(ModelReply):
    words: list[VocabularyEntry]
    """This page."""
    total: int
    """How many words there are on all pages."""
