"""Counts the hidden Markov tagger's states and transitions, and fits its guesser on rare words."""

import numpy as np

from wordprior.core.arrays import Float32Matrix, Float64Matrix, Int32Matrix, Int32s, Int64s, offsets_of
from wordprior.core.sequence.crf import Examples, Schedule, fit_crf
from wordprior.core.sequence.features import Sheet, Weights, packed
from wordprior.core.sequence.hmm_tagger import HmmTagger
from wordprior.core.sequence.lexicon import CAPITALIZED, OWN_TEMPLATES, Lexicon, learn_lexicon
from wordprior.core.sequence.tagged import Tagged
from wordprior.core.sequence.tagset import TagSet
from wordprior.core.training import Progress

_RARE = 10
_GUESSER = Schedule(epochs=4, most_epochs=20, rate=0.15, dropout=0.2, learns_edges=False)
_MOST_FAMILIES = 150
_LEAST_FAMILY_COUNT = 40
_MOST_SPARE_STATES = 1_000
_MOST_TRANSITIONS = 6_000_000
_NOVELTY = 5.0
"""Witten-Bell smoothing: a context trusts its back-off as if it had this many sightings for each distinct outcome."""


def fit_hmm_tagger(tagged: Tagged, tags: TagSet, progress: Progress, seed: int) -> HmmTagger:
    progress("Counting tags", 0)
    return counted_tagger(tagged, tags, *learn_lexicon(tagged, len(tags)), progress, seed)


def counted_tagger(
    tagged: Tagged, tags: TagSet, lexicon: Lexicon, sheet: Sheet, progress: Progress, seed: int
) -> HmmTagger:
    attributes, written, folded = lexicon.describe(tagged.words)
    forms = lexicon.forms.size + 1
    pairs, counts = np.unique(written[tagged.tokens] * np.int64(len(tags)) + tagged.tags, return_counts=True)
    families = _families(folded[tagged.tokens], tagged.tags, forms, len(tags))
    token_families = np.maximum(families[folded], attributes[CAPITALIZED, :-1])[tagged.tokens]
    states, state_tags = _states(token_families, tagged.tags, max(2, families.max() + 1), len(tags))
    visited = states[token_families, tagged.tags]
    return HmmTagger(
        tags,
        lexicon,
        None,
        _guesser(tagged, sheet, len(tags), seed, progress),
        offsets_of(np.bincount(pairs // len(tags), minlength=forms)),
        (pairs % len(tags)).astype(np.int32),
        counts.astype(np.float32),
        families,
        states,
        np.bincount(visited, minlength=len(state_tags)).astype(np.float32) + 1,
        *_transitions(visited, tagged.sentences, state_tags, tags),
    )


def _guesser(tagged: Tagged, sheet: Sheet, tags: int, seed: int, progress: Progress) -> Weights:
    """Rare words are the ones most like unknown words. Each is a sequence by itself."""
    counts = np.bincount(tagged.tokens)[tagged.tokens]
    rare = counts <= max(_RARE, np.quantile(counts, 0.05))
    examples = Examples(sheet._replace(places=sheet.places[rare]), tagged.tags[rare], np.arange(rare.sum() + 1))
    return fit_crf(examples, packed(OWN_TEMPLATES), np.ones((tags + 1, tags), np.bool_), _GUESSER, seed, progress)[0]


def _families(forms: Int32s, token_tags: Int32s, count: int, tags: int) -> Int32s:
    """Numbers, from 2, the common words that most often have another tag than their usual one."""
    pairs, counts = np.unique(forms * np.int64(tags) + token_tags, return_counts=True)
    totals, usual = np.bincount(forms, minlength=count), np.zeros(count, np.int64)
    np.maximum.at(usual, pairs // tags, counts)
    merit = np.where(totals >= _LEAST_FAMILY_COUNT, totals - 0.9 * usual, 0)
    chosen = np.argsort(-merit, kind="stable")[: min(_MOST_FAMILIES, np.count_nonzero(merit))]
    chosen = chosen[np.bincount(pairs // tags)[chosen].cumsum() <= _MOST_SPARE_STATES]
    families = np.zeros(count, np.int32)
    families[chosen] = 2 + np.arange(len(chosen))
    return families


def _states(token_families: Int64s, token_tags: Int32s, families: int, tags: int) -> tuple[Int32Matrix, Int64s]:
    """The state of each family and tag, and each state's tag. A pair never seen shares the tag's ordinary state."""
    seen = np.zeros((families, tags), np.bool_)
    seen[token_families, token_tags] = True
    seen[0] = True
    seen[1] = tags <= _MOST_SPARE_STATES and seen[1].any()
    states = np.where(seen, seen.cumsum().reshape(seen.shape) - 1, np.arange(tags))
    return states.astype(np.int32), np.nonzero(seen)[1]


def _smoothed(contexts: Int64s, outcomes: Int64s, back_off: Float64Matrix) -> Float64Matrix:
    """P(outcome | context), given a row of back-off probabilities for each context."""
    counts = np.bincount(contexts * back_off.shape[1] + outcomes, minlength=back_off.size).reshape(back_off.shape)
    blend = counts + _NOVELTY * np.maximum(np.count_nonzero(counts, axis=1, keepdims=True), 1) * back_off
    return np.asarray(blend / blend.sum(axis=1, keepdims=True))


def _transitions(
    visited: Int32s, sentences: Int64s, state_tags: Int64s, tags: TagSet
) -> tuple[Int32Matrix, Float32Matrix]:
    """P(state | far tag, near state) backs off to P(state | near state), tilted by what the far tag says of tags."""
    boundary, tag_of = len(state_tags), np.append(state_tags, len(tags))
    outcome = np.insert(visited.astype(np.int64), sentences[1:], boundary)
    near = np.roll(outcome, 1)
    far = np.where(near == boundary, len(tags), tag_of[np.roll(near, 1)])

    alone = (np.bincount(outcome, minlength=boundary + 1) + 1) / (len(outcome) + boundary + 1)
    tag_alone = np.bincount(tag_of, alone)
    tag_after_tag = _smoothed(tag_of[near], tag_of[outcome], np.tile(tag_alone, (len(tags) + 1, 1)))
    after_tag = _smoothed(tag_of[near], outcome, (tag_after_tag / tag_alone)[:, tag_of] * alone)
    after_state = _smoothed(near, outcome, after_tag[tag_of])

    seen, context_of, counts = np.unique(far * (boundary + 1) + near, return_inverse=True, return_counts=True)
    kept = np.argsort(-counts, kind="stable")[: _MOST_TRANSITIONS // (boundary + 1)]
    kept_far, kept_near = np.divmod(seen[kept], boundary + 1)
    tag_pairs, pair_of = np.unique(kept_far * (len(tags) + 1) + tag_of[kept_near], return_inverse=True)
    observed_pairs = far * (len(tags) + 1) + tag_of[near]
    inside = np.isin(observed_pairs, tag_pairs)
    plain = tag_after_tag[tag_pairs % (len(tags) + 1)]
    tilt = _smoothed(tag_pairs.searchsorted(observed_pairs[inside]), tag_of[outcome[inside]], plain) / plain
    back_off = after_state[kept_near] * tilt[pair_of][:, tag_of]
    rows = np.full(len(seen), -1)
    rows[kept] = np.arange(len(kept))
    inside = rows[context_of] >= 0
    after_both = _smoothed(rows[context_of][inside], outcome[inside], back_off / back_off.sum(axis=1, keepdims=True))

    contexts = np.tile(np.arange(boundary + 1, dtype=np.int32), (len(tags) + 1, 1))
    contexts[kept_far, kept_near] = boundary + 1 + np.arange(len(kept))
    allowed = np.roll(np.column_stack([tags.allowed, np.append(True, tags.may_end)]), -1, axis=0)
    transitions = np.log(np.vstack([after_state, after_both])).astype(np.float32, order="C")
    transitions[~allowed[np.append(tag_of, tag_of[kept_near])][:, tag_of]] = -np.inf
    return contexts, transitions
