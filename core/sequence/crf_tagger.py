"""The maximum-entropy tagger: a linear-chain CRF over spelling, neighbours and the tags that words took before."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wordprior.core.arrays import Float64Matrix, Int32s, Int64s, require
from wordprior.core.bundle import stored
from wordprior.core.sequence import lexicon as of
from wordprior.core.sequence.crf import Examples, Schedule, fit_crf
from wordprior.core.sequence.features import Template, Weights, packed, require_edges, sheet_of
from wordprior.core.sequence.hmm_tagger import HmmTagger
from wordprior.core.sequence.hmm_tagger_training import counted_tagger
from wordprior.core.sequence.lexicon import learn_lexicon
from wordprior.core.sequence.tagged import Tagged
from wordprior.core.sequence.tagger import Lattice, Tagger
from wordprior.core.sequence.tagset import TagSet
from wordprior.core.sequence.trellis import chain, require_room
from wordprior.core.sequence.viterbi import exact_margin
from wordprior.core.training import Progress, within

SCHEDULE = Schedule(epochs=12, most_epochs=48, rate=0.3, dropout=0.25, decay=2.0, margin=2.0)
_ADVICE = 0.25
_LEAST_ADVICE = 1e-3
TEMPLATES: list[Template] = [
    *of.OWN_TEMPLATES,
    ((of.WORD, 0),),
    *(((of.LOWER, offset),) for offset in range(-3, 4)),
    *(((attribute, offset),) for attribute in (of.SUFFIX_3, of.FOLDED_TAGS) for offset in (-1, 1)),
    *(((of.LIKELIEST, offset),) for offset in (-1, 0, 1)),
    *(((of.FOLDED_TAGS, offset), (of.CAPITALIZED, offset)) for offset in (-2, 2)),
    *(((of.LOWER, offset), (of.LOWER, offset + 1)) for offset in (-2, -1, 0, 1)),
    *(((of.SHAPE, offset - 1), (of.SHAPE, offset), (of.SHAPE, offset + 1)) for offset in (-1, 0, 1)),
    ((of.LOWER, -1), (of.LOWER, 1)),
    ((of.LOWER, -1), (of.SHAPE, 0)),
    ((of.SHAPE, 0), (of.LOWER, 1)),
    ((of.LOWER, 0), (of.FOLDED_LIKELIEST, 2)),
    ((of.SUFFIX_2, -1), (of.SUFFIX_2, 0)),
    ((of.SUFFIX_2, 0), (of.SUFFIX_2, 1)),
    ((of.LOWER, 0), (of.FOLDED_LIKELIEST, 1)),
    ((of.LOWER, 0), (of.FOLDED_LIKELIEST, -1)),
    ((of.FOLDED_LIKELIEST, 1), (of.FOLDED_LIKELIEST, 2)),
    ((of.FOLDED_LIKELIEST, -2), (of.FOLDED_LIKELIEST, -1)),
    ((of.FOLDED_LIKELIEST, -1), (of.FOLDED_LIKELIEST, 0), (of.FOLDED_LIKELIEST, 1)),
]


@stored("crf-tagger")
@dataclass(frozen=True, eq=False)
class CrfTagger(Tagger):
    weights: Weights
    edges: Float64Matrix
    """From the start, then from each tag."""
    adviser: HmmTagger
    """It errs in other ways than the CRF, so each tag's score gains a little of its log P(tag | sentence)."""

    def check(self) -> None:
        self.weights.require_fit(of.ATTRIBUTES, len(self.tags))
        require_edges(self.edges, self.tags.allowed)
        sizes = [(tagger.tags.names, tagger.lexicon.forms.size) for tagger in (self, self.adviser)]
        require(sizes[0] == sizes[1], "the adviser is for other words or tags")

    @cached_property
    def _margin(self) -> float:
        return exact_margin(self.edges[1:])

    @cached_property
    def _edges_and_restart(self) -> Float64Matrix:
        """The edges, and then those into a later sentence of a text: from any tag, as if from the start."""
        return np.vstack([self.edges, np.tile(self.edges[0], (len(self.tags), 1))])

    def lattice(self, words: of.Described, tokens: Int32s, sequences: Int64s, sentences: Int64s) -> Lattice:
        require_room(len(tokens) * len(self.tags))
        nodes = self.weights.scores(sheet_of(words.attributes, tokens, sentences))
        cells, shares = self.adviser.tag_probabilities(words, tokens, sentences)
        nodes.ravel()[cells] += _ADVICE * np.log1p(shares.astype(np.float32) / _LEAST_ADVICE)
        if not self.tags.may_end.all():
            nodes[sentences[sentences > 0, None] - 1, ~self.tags.may_end] = -np.inf
        trellis = chain(sequences, nodes.astype(np.float64), np.arange(len(tokens)), self._edges_and_restart)
        opening = sentences[sentences < len(tokens)]
        trellis.edge_at[opening] = self.edges.size
        return Lattice(trellis, margin=self._margin)


def fit_crf_tagger(tagged: Tagged, tags: TagSet, progress: Progress, schedule: Schedule, seed: int) -> CrfTagger:
    lexicon, sheet = learn_lexicon(tagged, len(tags))
    examples = Examples(sheet, tagged.tags, tagged.sentences)
    adviser = counted_tagger(tagged, tags, lexicon, sheet, within(progress, 0, 0.1), seed)
    fitted = fit_crf(examples, packed(TEMPLATES), tags.allowed, schedule, seed, within(progress, 0.1, 1))
    return CrfTagger(tags, lexicon, None, *fitted, adviser)
