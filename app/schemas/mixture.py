"""The options of the `maxent` and `mixture` kinds, and what only they can be asked."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from wordprior.app.schemas.common import ModelReply, Name, Reply
from wordprior.app.schemas.language import Context, LanguageOptions, LanguageRequest, Word


class MaxentOptions(LanguageOptions):
    kind: Literal["maxent"]
    topics: Annotated[int, Field(ge=0, le=256)] | None = None
    """How many topics to find; 0 turns them off. By default 48. A short corpus gets fewer."""

    @model_validator(mode="after")
    def _check_topics(self) -> Self:
        if self.topics == 1:
            raise ValueError("one topic would tell nothing; set `topics` to 0, or to 2 or more")
        if self.topics and self.min_documents > 1:
            raise ValueError("a topic could give away one document; with `min_documents`, leave `topics` out")
        return self


class MixtureOptions(LanguageOptions):
    kind: Literal["mixture"]
    corpus: Name | None = None  # type: ignore[assignment]
    """The text to learn from. Give either this or `components`."""
    components: Annotated[list[Name], Field(min_length=2, max_length=8)] | None = None
    """Language models to interpolate, alike in `tokenizer` and `lowercase`. The mixture keeps its own copies."""
    weights: Annotated[list[Annotated[float, Field(gt=0, le=1e9)]], Field(max_length=8)] | None = None
    """A weight for each component, scaled to sum to 1. By default they are fitted on `validation`."""

    def models(self) -> list[str]:
        return self.components or []

    @model_validator(mode="after")
    def _check_sources(self) -> Self:
        if self.components is None:
            if self.corpus is None:
                raise ValueError("give a `corpus` to learn from, or `components` to interpolate")
            if self.weights is not None:
                raise ValueError("`weights` are for `components`; with a `corpus`, leave them out")
            return self
        if self.corpus is not None:
            raise ValueError("give `corpus` or `components`, not both; name the text to fit weights on as `validation`")
        if self.min_documents > 1:
            raise ValueError("components keep their own `min_documents`; set it when you train them")
        if len(set(self.components)) < len(self.components):
            raise ValueError("`components` names a model twice")
        if self.weights is None and self.validation is None:
            raise ValueError("give a `validation` corpus to fit the components' weights on, or the `weights`")
        if self.weights is not None and len(self.weights) != len(self.components):
            raise ValueError(f"give one weight for each of the {len(self.components)} components")
        return self


class LanguageTopic(Reply):
    topic: int
    """Its number, which any verb takes as `topic`."""
    share: float
    """The share of the corpus that is mainly about it."""
    words: list[str]
    """The words that are the best evidence of it, best first."""


class LanguageTopics(ModelReply):
    topics: list[LanguageTopic]
    """Largest first. A model without topics has an empty list."""


class ExplainRequest(LanguageRequest):
    context: Context = ""
    words: Annotated[list[Word], Field(max_length=1000)] | None = None
    """The candidates, each one word or `</s>`. By default, the `top_k` likeliest."""
    top_k: Annotated[int, Field(ge=1, le=1000)] = 5
    """How many of the likeliest words to explain, when `words` is left out."""


class FeatureEffect(Reply):
    feature: str
    """A kind of feature. The first, `frequency`, is the word's logprob with no regard to its context."""
    logprob: float
    """What it adds to the logprob that the features before it give."""


class ComponentEffect(Reply):
    component: str
    """A model or a cache."""
    weight: float
    """Its weight after this context."""
    probability: float
    """What it alone gives the word."""


class ExplainedPrediction(Reply):
    word: str
    """The candidate."""
    probability: float
    """Its probability after the context."""
    logprob: float | None
    """The natural logarithm of that."""
    unknown: bool
    """Whether it was scored as `<unk>`."""
    features: list[FeatureEffect]
    """They add up to the logprob from a maxent model, or from a default mixture's `maxent 1`. Otherwise empty."""
    components: list[ComponentEffect]
    """For a mixture, the weights times the probabilities add up to `probability`. Otherwise empty."""


class PresentTopic(Reply):
    topic: int
    """Its number."""
    strength: float
    """From 0 to 1: how far its features count for the next word."""
    words: list[str]
    """A few words that tell what it is about."""


class ExplainedPredictions(ModelReply):
    predictions: list[ExplainedPrediction]
    """In the order asked, or best first."""
    topics: list[PresentTopic]
    """The topics that the context suggests, strongest first."""
