"""Training a classifier, and asking it."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field

from wordprior.app.schemas.common import Body, ModelReply, Name, Options, Reply, Texts

MAX_LABEL_PROBABILITIES = 10_000_000
MAX_EXPLAINED_TEXTS = 10_000
MAX_EXPLAINED_BYTES = 10_000_000

ColumnName = Annotated[str, Field(min_length=1, max_length=1000)]


class ClassifierOptions(Options):
    kind: Literal["classifier"]
    corpus: Name
    """Labelled documents. Those with no label are left out, and counted in `metrics.unlabelled`."""
    method: Literal["maxent", "naive-bayes"] = "maxent"
    """`maxent` is logistic regression. `naive-bayes` trains faster, and can match it on few or short texts."""
    label_field: ColumnName = "label"
    """The column to predict."""


class ClassifyRequest(Body):
    texts: Texts
    top_k: Annotated[int, Field(ge=1, le=1000)] | None = None
    """List the probabilities of only this many labels, the likeliest first. By default all are listed."""
    explain: bool = False
    """Also give the words that decided, for up to 10,000 texts."""
    max_words: Annotated[int, Field(ge=1, le=100)] = 10
    """The most words in each explanation."""


class DecidingWord(Reply):
    word: str
    """In lower case."""
    start: int
    """Where it first occurs in the text."""
    end: int
    """Where that occurrence ends."""
    weight: float
    """What it adds to the log odds of `label` against `runner_up`. A negative word speaks for the runner-up."""


class Classification(Reply):
    label: str
    """The likeliest label."""
    probabilities: dict[str, float]
    """By label, calibrated on held-out documents."""
    runner_up: NotRequired[str]
    """With `explain`: the next likeliest label."""
    words: NotRequired[list[DecidingWord]]
    """With `explain`: the words that decided between the two, the weightiest first."""


class Classifications(ModelReply):
    results: list[Classification]
    """One for each text."""
