"""How a tagger is trained, and what it answers."""

from typing import Annotated, Literal, NotRequired, Self

from pydantic import Field, model_validator

from wordprior.app.schemas.common import MAX_BATCH, Body, ModelReply, Name, Options, Reply, Texts
from wordprior.app.schemas.hmm import TopK
from wordprior.core.sequence.crf_tagger import SCHEDULE


class TaggerOptions(Options):
    corpus: Name
    """Tagged sentences: CoNLL-U, CoNLL columns, word/TAG text, or documents with `tokens` and `tags`."""
    validation: Name | None = None
    """Tagged sentences for `metrics`. Without them, a twin of the model is measured on a tenth of the corpus."""


class HmmTaggerOptions(TaggerOptions):
    """A second-order hidden Markov tagger."""

    kind: Literal["hmm-tagger"]


class CrfTaggerOptions(TaggerOptions):
    """A linear-chain conditional random field."""

    kind: Literal["crf-tagger"]
    epochs: Annotated[int, Field(ge=1, le=1000)] | None = None
    """Passes over the corpus. By default 12, and up to 48 for a small corpus."""
    dropout: Annotated[float, Field(ge=0, le=0.9)] = SCHEDULE.dropout
    """The share of features hidden at each step of training. More guards against learning the corpus by heart."""


class TagRequest(Body):
    texts: Texts | None = None
    """Raw text, which is split as the training data was. Give this or `sentences`."""
    sentences: Annotated[list[list[str]], Field(max_length=MAX_BATCH)] | None = None
    """Sentences that are already tokens. Up to 20,000,000 tokens in all."""
    confidence: bool = False
    """Also give the probability of each tag."""
    top_k: TopK = 1
    """Above 1, `taggings` lists this many of the likeliest taggings."""

    @model_validator(mode="after")
    def _has_one_input(self) -> Self:
        if (self.texts is None) == (self.sentences is None):
            raise ValueError("give either `texts` or `sentences`")
        return self


class TaggedSpan(Reply):
    label: str
    """The tag, less its `B-` or `I-`."""
    text: str
    """As it stands in the text, or its tokens joined by spaces."""
    token_start: int
    """The position of its first token."""
    token_end: int
    """The position after its last token."""
    start: NotRequired[int]
    """With `texts`: where it starts, in code points."""
    end: NotRequired[int]
    """With `texts`: where it ends."""
    confidence: NotRequired[float]
    """With `confidence`: that of its least certain tag."""


class Tagging(Reply):
    tags: list[str]
    """A tag for each token."""
    logprob: float
    """log P(tags | tokens)."""
    probability: float
    """P(tags | tokens)."""


class TagResult(Reply):
    tokens: list[str]
    """The tokens as given, or as the text was split."""
    tags: list[str]
    """The likeliest tagging."""
    offsets: NotRequired[list[tuple[int, int]]]
    """With `texts`: each token's start and end, in code points."""
    confidences: NotRequired[list[float]]
    """With `confidence`: the probability of each tag, given all the tokens."""
    spans: NotRequired[list[TaggedSpan]]
    """If the model's tags mark spans, as BIO tags do."""
    taggings: NotRequired[list[Tagging]]
    """With `top_k`: the likeliest taggings, best first. There may be fewer than were asked for."""


class TagReply(ModelReply):
    results: list[TagResult]
    """One for each text or sentence."""


class Tags(ModelReply):
    tags: list[str]
    """Every tag that the model can give."""
    span_labels: list[str]
    """The kinds of span that they mark, if any."""
