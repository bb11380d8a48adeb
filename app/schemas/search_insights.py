"""What an index can say apart from answering queries."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from wordprior.app.schemas.common import Body, Reply
from wordprior.app.schemas.search import Hit, HitsRequest, IndexReply, QueryText, TopK


class SubjectRequest(Body):
    id: str | None = None
    """A document of the index. Give this or `text`."""
    text: Annotated[str, Field(max_length=10_000_000)] | None = None
    """Any text."""

    @model_validator(mode="after")
    def _one_subject(self) -> Self:
        if (self.id is None) == (self.text is None):
            raise ValueError("give either `id` or `text`")
        return self


class SimilarRequest(HitsRequest, SubjectRequest):
    ranking: Literal["lsa", "tfidf"] | None = None
    """`lsa` compares subjects and `tfidf` words. The default is `lsa` if the index has an SVD."""


class SimilarDocuments(IndexReply):
    hits: list[Hit]
    """Nearest first, with cosines as scores. The document given by `id` is left out."""


class KeywordsRequest(SubjectRequest):
    top_k: TopK = 10
    """The most keywords to return."""


class Keyword(Reply):
    word: str
    """The commonest word in the index with this stem."""
    tf: int
    """Its count in the text."""
    weight: float
    """Its entry in the text's TF-IDF vector of length 1."""
    probability: float
    """P, its share of all the tokens in the index."""
    information: float
    """−P·log₂ P, in bits."""


class Keywords(IndexReply):
    keywords: list[Keyword]
    """Highest weight first. Stop words, and words that the index lacks, are left out."""


class RelatedRequest(Body):
    text: QueryText
    """A word, or several."""
    top_k: TopK = 10
    """The most words to return."""


class RelatedWord(Reply):
    word: str
    """A word that is used in the same kinds of documents."""
    similarity: float
    """A cosine."""


class RelatedWords(IndexReply):
    words: list[RelatedWord]
    """Nearest first."""


class TopicWord(Reply):
    word: str
    """The commonest word with this stem."""
    weight: float
    """Its entry in the topic's singular vector."""


class IndexTopic(Reply):
    topic: int
    """Its dimension in the vectors that `embed` gives, from 0."""
    strength: float
    """Its singular value."""
    words: list[TopicWord]
    """The words with the highest weights."""
    opposite_words: list[TopicWord]
    """The words with the most negative weights, against which the topic is set."""
    documents: list[Hit]
    """The documents with the highest weights, which are their scores. Each comes with its title, if it has one."""


class IndexTopics(IndexReply):
    topics: list[IndexTopic]
    """Strongest first."""


class DocumentPoint(Reply):
    id: str
    """The document's id."""
    caption: str
    """The start of its title or, if it has none, of its text."""
    x: float
    """The first principal component of the sample's vectors."""
    y: float
    """The second."""
    topic: int
    """The topic in which it stands out most from the others."""


class DocumentMap(IndexReply):
    points: list[DocumentPoint]
    """Documents taken at even steps through the index."""


class IndexColumns(IndexReply):
    documents: int
    """How many documents can be found."""
    columns: list[str]
    """What `filter`, `facets` and `fields` can name."""
