"""Topics: clusters of passages in an SVD space, and how near the words just read lie to each of them."""

from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Float32Matrix, Float32s, Int32s, offsets_of, require, require_ids
from wordprior.core.bundle import stored
from wordprior.core.embedding import unit_rows
from wordprior.core.kernels import lean_inlined
from wordprior.core.language.maxent.history import History
from wordprior.core.language.stream import FIRST_WORD
from wordprior.core.sparse import Sparse
from wordprior.core.svd import truncated_svd

INFERRED = -1
"""In place of a topic: the text so far decides."""
MEMORY = 512
"""The tokens after which a word's share of the topic has decayed to nothing."""
_DECAY = np.float32(0.975)
_PASSAGE = 160
_MOST_PASSAGES = 40_000
_MOST_WORDS = 30_000
_LEAST_PASSAGES = 4
_ROUNDS = 15


@stored("topics")
class Topics(NamedTuple):
    rows: Int32s
    """Each word's row of `affinities`. Row 0 is for the words that tell nothing of the topic."""
    affinities: Float32Matrix
    """The evidence that a word gives for each topic."""
    shares: Float32s
    """The share of the passages that each topic took, largest first."""

    @property
    def size(self) -> int:
        return len(self.shares)

    def check(self) -> None:
        require_ids(self.rows, len(self.affinities), "topic rows")
        require(self.affinities.shape[1] == self.size and (abs(self.affinities) < 1e6).all(), "topic affinities")
        require(np.isfinite(self.shares).all(), "topic shares")


def find_topics(words: Int32s, size: int, wanted: int, seed: int) -> Topics:
    """Up to `wanted` topics: fewer in a short text, and none if it is too short to tell two apart."""
    passages = words[: len(words) // _PASSAGE * _PASSAGE].reshape(-1, _PASSAGE)
    passages = passages[:: len(passages) // _MOST_PASSAGES + 1]
    cells, counts = np.unique(passages + size * np.arange(len(passages))[:, None], return_counts=True)
    spread = np.bincount(cells % size, minlength=size)
    spread[:FIRST_WORD] = 0
    telling = np.argsort(-spread, kind="stable")[: min(_MOST_WORDS, np.count_nonzero(spread >= _LEAST_PASSAGES))]
    rows = np.zeros(size, np.int32)
    wanted = min(wanted, len(passages) // 8, len(telling))
    if wanted < 2:
        return Topics(rows, np.zeros((1, 0), np.float32), np.zeros(0, np.float32))
    rows[telling] = np.arange(1, len(telling) + 1)
    rarity = np.append(0, np.log(len(passages) / spread[telling])).astype(np.float32)
    columns = rows[cells % size]
    values = ((1 + np.log(counts)) * rarity[columns]).astype(np.float32)
    matrix = Sparse(offsets_of(np.bincount(cells // size)), columns, values, len(rarity)).normalized()
    left, strengths, right = truncated_svd(matrix, min(2 * wanted, 128) + 1, seed=seed, iterations=2)
    # The first direction is what all passages have in common.
    centres, shares = _spherical_means(unit_rows(left[:, 1:] * strengths[1:]), wanted, seed)
    return Topics(rows, np.ascontiguousarray(rarity[:, None] * right[:, 1:] @ centres.T), shares)


def _spherical_means(points: Float32Matrix, count: int, seed: int) -> tuple[Float32Matrix, Float32s]:
    centres = points[np.random.default_rng(seed).choice(len(points), count, replace=False)]
    for _ in range(_ROUNDS):
        members = np.eye(count, dtype=np.float32)[(points @ centres.T).argmax(axis=1)]
        centres = unit_rows(members.T @ points)
    shares = members.mean(axis=0)
    order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
    return centres[order], shares[order]


@lean_inlined
def follow_topic(topics: Topics, history: History, position: int, memory: int, evidence: Float32s) -> None:
    """Brings the decaying sum of affinities up to a position: from the one before it, or afresh from `memory` back."""
    if memory or history.ages[position] == 0:
        for topic in range(len(evidence)):
            evidence[topic] = 0
    for earlier in range(position - min(max(memory, 1), history.ages[position]), position):
        row = topics.rows[history.words[earlier]]
        for topic in range(len(evidence)):
            evidence[topic] = _DECAY * evidence[topic] + topics.affinities[row, topic]


@lean_inlined
def weigh_topics(evidence: Float32s, strengths: Float32s) -> None:
    """The leading topics share a vector of about unit length, which is shorter while the evidence is slight."""
    most = np.float32(0)
    for topic in range(len(evidence)):
        most = max(most, evidence[topic])
    squares = np.float32(1)
    for topic in range(len(evidence)):
        strengths[topic] = max(evidence[topic] - np.float32(0.1) * most, np.float32(0))
        squares += strengths[topic] * strengths[topic]
    for topic in range(len(evidence)):
        strengths[topic] /= np.sqrt(squares)
