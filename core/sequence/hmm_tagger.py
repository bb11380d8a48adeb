"""A second-order hidden Markov tagger: argmax Π P(state | the two before) · P(word | state).

A state is a tag, told apart by whether its word is capitalized. Common words that take several tags have states of
their own. By Bayes' rule P(word | state) ∝ P(state | word) / P(state), where P(state | word) blends the word's counts
with a log-linear guess from its spelling, which is all there is for an unknown word.
"""

from dataclasses import dataclass

import numpy as np

from wordprior.core.arrays import (
    Float32Matrix,
    Float32s,
    Float64s,
    Int32Matrix,
    Int32s,
    Int64s,
    offsets_of,
    require,
    require_ids,
    require_offsets,
)
from wordprior.core.bundle import stored
from wordprior.core.kernels import kernel, lean_kernel
from wordprior.core.sequence.features import Sheet, Weights, sheet_of
from wordprior.core.sequence.forward_backward import posteriors
from wordprior.core.sequence.lexicon import ATTRIBUTES, CAPITALIZED, Described
from wordprior.core.sequence.tagger import Lattice, Tagger
from wordprior.core.sequence.trellis import Trellis, choice_offsets, require_room, unsigned

_GUESS_WEIGHT = 1.0
"""A guess counts for as much as this many sightings of the word."""
_MOST_CANDIDATES = 12
_LEAST_ODDS = 1e-3
"""Against the word's likeliest tag."""


@stored("hmm-tagger")
@dataclass(frozen=True, eq=False)
class HmmTagger(Tagger):
    guesser: Weights
    count_offsets: Int64s
    count_tags: Int32s
    counts: Float32s
    """How often each of the lexicon's forms had each tag."""
    families: Int32s
    """By form in lower case, and last for unknown ones: its own row of `states`, or 0."""
    states: Int32Matrix
    """By family and tag. Family 0 is ordinary words, and 1 is capitalized ones."""
    state_counts: Float32s
    contexts: Int32Matrix
    """The row of `transitions` after a tag and then a state. The last of each is the sentence's start."""
    transitions: Float32Matrix
    """Logprobs of each state, and last of the sentence's end."""

    def check(self) -> None:
        tags, states, forms = len(self.tags), len(self.state_counts), self.lexicon.forms.size
        self.guesser.require_fit(ATTRIBUTES, tags)
        require_offsets(self.count_offsets, forms + 1, len(self.counts), "the words' counts")
        require_ids(self.count_tags, tags, "tags")
        require_ids(self.families, len(self.states), "families")
        require_ids(self.states, states, "states")
        require_ids(self.contexts, len(self.transitions), "contexts")
        shapes = len(self.count_tags), len(self.families), self.states.shape[1], self.transitions.shape[1]
        require(shapes == (len(self.counts), forms + 1, tags, states + 1), "an array's shape")
        require(len(self.states) > 1 and self.contexts.shape == (tags + 1, states + 1), "an array's shape")
        for counts in (self.counts, self.state_counts):
            require(((counts >= 1) & (counts < 1e15)).all(), "a count is out of range")
        require((self.transitions <= 0).all(), "a transition's logprob is out of range")

    def lattice(self, words: Described, tokens: Int32s, sequences: Int64s, sentences: Int64s) -> Lattice:
        attributes, written, folded = words
        require_room(len(written) * len(self.tags))
        alone = sheet_of(attributes, np.arange(len(written), dtype=np.int32), np.array([0, len(written)]))
        offsets, tags, states, nodes = self._candidates(alone, written, folded)
        node_at, choices = offsets[tokens], (offsets[1:] - offsets[:-1]).astype(np.int32)[tokens]
        groups, sources = np.ones((2, len(tokens) + 1), np.int32)
        groups[1:] = choices
        groups[sequences] = 1
        sources[1:] = groups[:-1] * choices
        sources[sequences] = 1
        edge_at = offsets_of(sources[:-1] * choices)
        require_room(int(edge_at[-1]))
        trellis = Trellis(sequences, groups[:-1], choices, nodes, node_at, np.empty(edge_at[-1]), edge_at)
        _weigh_edges(trellis, sentences, tags, states, self.contexts, self.transitions)
        return Lattice(trellis, tags)

    def tag_probabilities(self, words: Described, tokens: Int32s, sentences: Int64s) -> tuple[Int64s, Float64s]:
        """P(tag | sentence) of each token's likely tags, and where each belongs in a matrix of tokens by tags."""
        trellis, tags, _ = self.lattice(words, tokens, sentences, sentences)
        assert tags is not None
        offsets = choice_offsets(trellis)
        owners = np.repeat(np.arange(len(tokens)), trellis.choices)
        candidates = np.arange(offsets[-1]) + (trellis.node_at - offsets[:-1])[owners]
        return owners * len(self.tags) + tags[candidates], posteriors(trellis.exponentiated())[1]

    def _candidates(self, alone: Sheet, written: Int32s, folded: Int32s) -> tuple[Int64s, Int32s, Int32s, Float64s]:
        """Each word's likely tags: their offsets, the tags, their states, and log P(word | state) plus a constant."""
        scores, neutral = self.guesser.scores(alone), self.tags.neutral
        forms = written % np.int32(len(self.families))
        room = len(scores) * (min(len(self.tags), _MOST_CANDIDATES) + 1)
        offsets, tags, shares = np.zeros(len(scores) + 1, np.int64), np.empty(room, np.int32), np.empty(room)
        counts = self.count_offsets, self.count_tags, self.counts
        _choose(scores, forms, *counts, _GUESS_WEIGHT, -1 if neutral is None else neutral, offsets, tags, shares)
        tags, shares = tags[: offsets[-1]], shares[: offsets[-1]]
        families = np.maximum(self.families[folded], alone.attributes[CAPITALIZED, :-1])
        states = self.states[np.repeat(families, offsets[1:] - offsets[:-1]), tags]
        return offsets, tags, states, np.log(shares / self.state_counts[states])


@kernel
def _choose(
    scores: Float32Matrix,
    forms: Int32s,
    count_offsets: Int64s,
    count_tags: Int32s,
    counts: Float32s,
    guess_weight: float,
    neutral: int,
    offsets: Int64s,
    tags: Int32s,
    shares: Float64s,
) -> None:
    """share(tag) = count(word, tag) + weight · softmax(scores). The neutral tag is kept so that there is a path."""
    blend = np.empty(scores.shape[1])
    for word in range(len(scores)):
        highest, total = scores[word, 0], 0.0
        for tag in range(len(blend)):
            highest = max(highest, scores[word, tag])
        for tag in range(len(blend)):
            blend[tag] = np.exp(scores[word, tag] - highest) if scores[word, tag] > highest - 12 else 1e-6
            total += blend[tag]
        for tag in range(len(blend)):
            blend[tag] *= guess_weight / total
        for entry in range(count_offsets[forms[word]], count_offsets[forms[word] + 1]):
            blend[count_tags[entry]] += counts[entry]
        at = first = offsets[word]
        while at - first < min(len(blend), _MOST_CANDIDATES):
            best = 0
            for tag in range(len(blend)):
                best = tag if blend[tag] > blend[best] else best
            if at > first and blend[best] < _LEAST_ODDS * shares[first]:
                break
            tags[at], shares[at], blend[best], at = best, blend[best], 0.0, at + 1
        if neutral >= 0 and blend[neutral] > 0:
            tags[at], shares[at], at = neutral, blend[neutral], at + 1
        offsets[word + 1] = at


@lean_kernel
def _weigh_edges(
    trellis: Trellis, sentences: Int64s, tags: Int32s, states: Int32s, contexts: Int32Matrix, transitions: Float32Matrix
) -> None:
    """log P(state | tag two back, state one back). The edges into a sentence's last word also pay for its end."""
    node_at, choices, edges = trellis.node_at, trellis.choices, trellis.edges
    no_tag, no_state = contexts.shape[0] - 1, contexts.shape[1] - 1
    for sentence in range(len(sentences) - 1):
        start, end = sentences[sentence], sentences[sentence + 1]
        for position in range(start, end):
            edge, earlier = trellis.edge_at[position], 0
            candidates = range(unsigned(node_at[position]), unsigned(node_at[position] + choices[position]))
            while edge < trellis.edge_at[position + 1]:
                far_tag = tags[node_at[position - 2] + earlier] if position > start + 1 else no_tag
                for group in range(trellis.groups[position]):
                    near = node_at[position - 1] + group
                    row = contexts[
                        unsigned(far_tag), unsigned(states[unsigned(near)] if position > start else no_state)
                    ]
                    for candidate in candidates:
                        weight = transitions[unsigned(row), unsigned(states[candidate])]
                        if position == end - 1:
                            near_tag = tags[near] if position > start else no_tag
                            weight += transitions[contexts[near_tag, states[candidate]], no_state]
                        edges[unsigned(edge)] = weight
                        edge += 1
                earlier += 1
