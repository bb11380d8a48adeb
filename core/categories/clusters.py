"""A fitted mixture: its members, and the probability of each cluster for new texts or points."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wordprior.core.arrays import Bools, Float32s, Float64Matrix, Float64s, Int32s, Int64s, require, require_ids
from wordprior.core.bundle import stored
from wordprior.core.categories.keywords import TextClusters
from wordprior.core.categories.linear import softmax
from wordprior.core.categories.points import PointClusters
from wordprior.core.errors import InputError
from wordprior.core.text.strings import Strings
from wordprior.core.vectors.layout import Map

Subject = Literal["documents", "words", "points"]


@stored("cluster-members")
class Members(NamedTuple):
    """The documents, words or points that were clustered, in the corpus's order."""

    ids: Strings
    excerpts: Strings
    clusters: Int32s
    probabilities: Float32s
    typicality: Float32s
    """log P(member | its cluster) − log P(member | a new cluster)."""

    def check(self) -> None:
        lengths = {self.ids.size, self.excerpts.size, len(self.clusters), len(self.probabilities), len(self.typicality)}
        require(len(lengths) == 1, "the members' arrays differ in length")


@stored("clusters")
@dataclass(frozen=True, eq=False)
class Clusters:
    """Wherever there is a value for each cluster and one more, the last is for a new cluster."""

    of: Subject
    components: TextClusters | PointClusters
    log_priors: Float64s
    members: Members
    words: list[list[str]]
    """Each cluster's telling words."""
    map: Map
    hidden: list[str] = field(default_factory=list)

    @property
    def size(self) -> int:
        return len(self.words)

    @cached_property
    def visible(self) -> Bools:
        """Which members have not been deleted from the corpus."""
        deleted = pc.is_in(self.members.ids.to_arrow(), pa.array(self.hidden, pa.large_string()))
        return ~np.asarray(deleted, np.bool_)

    @cached_property
    def by_typicality(self) -> list[Int64s]:
        """Each cluster's members, the most typical first."""
        order = np.lexsort((-self.members.typicality, self.members.clusters))
        order = order[self.visible[order]]
        return np.split(order, np.searchsorted(self.members.clusters[order], np.arange(1, self.size)))

    def without(self, ids: Iterable[str]) -> "Clusters":
        return self if self.of == "words" else replace(self, hidden=list(ids))

    def assign_texts(self, texts: Strings) -> tuple[Float64Matrix, Int64s]:
        """The probabilities by text and then cluster, and how many of each text's words they rest on."""
        if not isinstance(self.components, TextClusters):
            raise InputError(f"These are clusters of points. Send `points`, of: {', '.join(self.components.columns)}.")
        scores, words = self.components.score(texts)
        return softmax(scores + self.log_priors), words

    def assign_points(self, points: list[list[float]]) -> Float64Matrix:
        if not isinstance(self.components, PointClusters):
            raise InputError(f"These are clusters of {self.of}. Send `texts`.")
        return softmax(self.components.score(points) + self.log_priors)

    def check(self) -> None:
        require(self.size >= 1 and len(self.log_priors) == self.components.size + 1 == self.size + 1, "the clusters")
        require((np.abs(self.log_priors) < 1e6).all(), "the clusters' priors")
        require_ids(self.members.clusters, self.size, "the members' clusters")
        self.map.require_within(self.members.ids.size)
