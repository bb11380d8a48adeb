"""Finding clusters, looking at them, and assigning new items to them."""

from typing import Annotated, Literal, NotRequired, Self

from pydantic import Field, model_validator

from wordprior.app.schemas.classifier import ColumnName
from wordprior.app.schemas.common import MAX_BATCH, Body, ModelReply, Name, Options, Reply, Texts
from wordprior.app.schemas.search import Language
from wordprior.core.categories.clusters import Subject
from wordprior.core.categories.points import MAX_COLUMNS

MAX_CLUSTER_PROBABILITIES = 30_000_000


class ClustersOptions(Options):
    kind: Literal["clusters"]
    corpus: Name
    """The documents, or the table of numbers."""
    of: Subject = "documents"
    """What to cluster: `documents` by subject, the corpus's `words` by meaning, or `points` from numeric columns."""
    process: Literal["dirichlet", "pitman-yor"] = "dirichlet"
    """The prior. `pitman-yor` also infers a discount, which allows a long tail of small clusters."""
    concentration: Annotated[float, Field(ge=1e-4, le=1e6)] | None = None
    """Fixes α, which is otherwise inferred."""
    evidence: Annotated[float, Field(ge=1, le=20)] | None = None
    """For documents and words: two clusters stay apart only if about this many words tell them apart. More gives
    more and finer clusters. By default it is 5, or more if one cluster would then swallow the corpus."""
    max_clusters: Annotated[int, Field(ge=1, le=1000)] = 200
    """A bound on the sampler's time and memory."""
    sweeps: Annotated[int, Field(ge=10, le=1000)] = 30
    """How many times the sampler visits each item."""
    language: Language = "english"
    """For documents: picks the stemmer and the stop words."""
    columns: Annotated[list[ColumnName], Field(min_length=1, max_length=MAX_COLUMNS)] | None = None
    """For points: the coordinates. By default, every numeric column that varies, except `id` and `label`."""

    @model_validator(mode="after")
    def _options_apply(self) -> Self:
        if self.of != "points" and self.columns:
            raise ValueError('`columns` needs `"of": "points"`')
        if self.of == "points" and self.evidence:
            raise ValueError("`evidence` is for documents and words, not points")
        return self


class AssignRequest(Body):
    texts: Texts | None = None
    points: Annotated[list[list[float]], Field(max_length=MAX_BATCH)] | None = None
    """For clusters of points: each has a number for each of the model's `metrics.columns`."""

    @model_validator(mode="after")
    def _one_input(self) -> Self:
        if (self.texts is None) == (self.points is None):
            raise ValueError("give either `texts` or `points`")
        return self


class Assignment(Reply):
    cluster: int
    """The likeliest of the existing clusters."""
    probability: float
    """Its probability."""
    probabilities: list[float]
    """That of each existing cluster, by number. With `new_cluster` they sum to 1."""
    new_cluster: float
    """The probability that the item belongs to none of them."""
    keywords: NotRequired[int]
    """For a text, how many keywords the answer rests on. With 0, `cluster` is merely the largest."""


class Assignments(ModelReply):
    results: list[Assignment]
    """One for each text or point."""


class ClusterMember(Reply):
    id: str
    """The document's id, or the word."""
    text: str
    """Up to its first 200 characters."""
    cluster: int
    """Its cluster."""
    probability: float
    """The probability of that cluster."""


class ClusterSummary(Reply):
    cluster: int
    """Its number, from 0."""
    size: int
    """How many members it has."""
    words: list[str]
    """The words that most set it apart. Points have none."""
    members: list[ClusterMember]
    """The most typical first."""
    mean: NotRequired[list[float]]
    """For points, by column."""
    deviation: NotRequired[list[float]]
    """For points, the standard deviation by column."""


class ClusterList(ModelReply):
    of: Subject
    """What was clustered."""
    clusters: list[ClusterSummary]
    """The largest first."""
    columns: NotRequired[list[str]]
    """For points, the coordinates."""


class OneCluster(ModelReply, ClusterSummary):
    """A cluster, with a page of its members."""


class MappedMember(ClusterMember):
    x: float
    """From −1 to 1."""
    y: float
    """From −1 to 1."""


class ClusterMap(ModelReply):
    points: list[MappedMember]
    """A random sample of the members, or the commonest words."""
