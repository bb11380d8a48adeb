"""Training word vectors, and asking for neighbours."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from wordprior.app.schemas.common import Body, ModelReply, Name, Options, Reply

Word = Annotated[str, Field(max_length=1000)]
Words = Annotated[list[Word], Field(max_length=100)]


class VectorsOptions(Options):
    kind: Literal["vectors"]
    corpus: Name
    """Running text. A million words or more give good vectors."""
    method: Literal["svd", "word2vec", "glove"] = "svd"
    """An SVD of positive pointwise mutual information, skip-gram with negative sampling, or GloVe."""
    dimensions: Annotated[int, Field(ge=1, le=1000)] | None = None
    """By default 100, or with `svd` from 10 to 300, by the size of the vocabulary."""
    window: Annotated[int, Field(ge=1, le=50)] = 5
    """How many words to each side are context. A narrow window finds synonyms, and a wide one related words."""
    min_count: Annotated[int, Field(ge=1, le=1_000_000)] | None = None
    """Rarer words get no vector. By default 5, or fewer in a corpus of under 20,000 words."""
    epochs: Annotated[int, Field(ge=1, le=200)] | None = None
    """Passes of `word2vec` (5) or `glove` (15). By default a corpus of under a million words gets more."""

    @model_validator(mode="after")
    def _options_apply(self) -> Self:
        if self.method == "svd" and self.epochs:
            raise ValueError("`epochs` is for `word2vec` and `glove`, not `svd`")
        return self


class NeighborsRequest(Body):
    word: Word | None = None
    """The word, or short phrase, whose neighbours to find."""
    positive: Words = Field(default=[])
    """Words to add. "Man is to king as woman is to?" adds `king` and `woman`."""
    negative: Words = Field(default=[])
    """Words to subtract, such as `man` in that analogy."""
    top_k: Annotated[int, Field(ge=1, le=1000)] = 10
    """The most words to return."""

    @model_validator(mode="after")
    def _something_to_add(self) -> Self:
        if self.word is None and not self.positive:
            raise ValueError("give a `word`, or `positive` words")
        return self


class Neighbor(Reply):
    word: str
    """In lower case."""
    similarity: float
    """The cosine, from −1 to 1."""


class Neighbors(ModelReply):
    neighbors: list[Neighbor]
    """The nearest first. The words of the request are left out."""


class MappedWord(Reply):
    word: str
    """In lower case."""
    count: int
    """How often it occurs in the corpus."""
    x: float
    """From −1 to 1."""
    y: float
    """From −1 to 1."""


class WordMap(ModelReply):
    points: list[MappedWord]
    """The commonest words first."""
