"""Every document of a corpus, scored by a language model."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from wordprior.core.arrays import Float64s, Int64s, require
from wordprior.core.bundle import stored
from wordprior.core.corpus import Corpus
from wordprior.core.language.model import AnyModel
from wordprior.core.language.scoring import Scores, score
from wordprior.core.parallel import THREADS, Map
from wordprior.core.text.strings import Strings
from wordprior.core.training import Progress, Trained

SHARD_BYTES = 1 << 20
SHARDS_AT_ONCE = 64 * THREADS


@stored("corpus-scores")
@dataclass(frozen=True, eq=False)
class CorpusScores:
    ids: Strings
    logprob: Float64s
    tokens: Int64s
    unknown: Int64s
    spelling: Float64s
    size: Int64s

    def between(self, first: int, last: int) -> Scores:
        columns = (self.logprob, self.tokens, self.unknown, self.spelling, self.size)
        return Scores._make(column[first:last] for column in columns)

    def check(self) -> None:
        columns = (self.logprob, self.tokens, self.unknown, self.spelling, self.size)
        require(all(len(column) == self.ids.size for column in columns), "the scores do not match the documents")


def score_corpus(model: AnyModel, corpus: Corpus, progress: Progress, map_shards: Map) -> Trained[CorpusScores]:
    """Each document is scored on its own, so the result does not depend on where the shards run."""
    texts = corpus.texts()
    cuts = np.searchsorted(texts.offsets, np.arange(0, len(texts.data), SHARD_BYTES))
    shards = [texts.between(*edges) for edges in pairwise(sorted({0, *cuts.tolist(), texts.size}))]
    pieces: list[Scores] = []
    for first in range(0, len(shards), SHARDS_AT_ONCE):
        progress("scoring", first / len(shards))
        pieces += map_shards(partial(score, model), shards[first : first + SHARDS_AT_ONCE])
    scores = Scores(*map(np.concatenate, zip(*pieces, strict=True)))
    total = scores.total()
    figures = total._asdict() | {"perplexity": total.perplexity(), "bits_per_byte": total.bits_per_byte()}
    metrics = {name: figures[name].item() for name in ("perplexity", "bits_per_byte", "logprob", "tokens", "unknown")}
    return Trained(CorpusScores(corpus.ids(), *scores), {"documents": texts.size, **metrics})
