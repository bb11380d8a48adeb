"""Each kernel against a plain statement of what it computes."""

from functools import cache
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from wordprior.core.language.stream import END, FIRST_WORD, Stream
from wordprior.core.spelling import channel as channels
from wordprior.core.spelling.candidates import build_index, find_candidates
from wordprior.core.spelling.decoder import JOIN, JOINED, KEEP, NEAR, READINGS, Lattice, decode, foreign_stretches
from wordprior.core.spelling.distances import LANES, ROOM, edit_distances, mark_places
from wordprior.core.spelling.edits import learn_channel
from wordprior.core.spelling.letters import spellings_of
from wordprior.core.text.strings import strings_from

LETTERS = list("abcd")
words = st.text("abcd", min_size=1, max_size=9)


def spelt(*texts):
    return spellings_of(strings_from(texts))


def cost(channel, meant, written):
    meant_pieces, written_pieces, table = channels.new_tables()
    meant, written = spelt(meant).letters, spelt(written).letters
    channels.find_pieces(channel, meant, meant_pieces)
    channels.find_pieces(channel, written, written_pieces)
    return channels.edit_cost(channel, meant, written, meant_pieces, written_pieces, table, 1e3)


@cache
def uniform_channel():
    """Every edit of one letter, and a swap, costs ten nats."""
    channel, step = learn_channel([], LETTERS), 10 * channels.STEPS_PER_NAT
    costs = np.where(channel.costs < channels.NEVER, step, channels.NEVER).astype(np.uint8)
    return channel._replace(costs=costs, swap=step, doubling=step, undoubling=step)


@given(st.text("abcя", min_size=1, max_size=40), st.lists(st.text("abcя", min_size=1), min_size=1, max_size=LANES))
def test_distances_are_those_of_rapidfuzz(word, others):
    matches, room = np.empty(256, np.int64), np.zeros(ROOM, np.int64)
    mark_places(spelt(word).letters, matches)
    edit_distances(matches, len(word), spelt(*others), np.arange(len(others), dtype=np.int32), room)
    assert room[: len(others)].tolist() == [OSA.distance(word, other) for other in others]


@given(words, words)
def test_with_equal_costs_the_channel_is_the_edit_distance(meant, written):
    if (distance := OSA.distance(meant, written)) <= 2:
        assert cost(uniform_channel(), meant, written) == pytest.approx(10 * distance - channels.REFUND)


def test_the_default_channel_knows_which_slips_are_common():
    channel = learn_channel([], list("abcdefghijklmnopqrstuvwxyzé"))
    far = cost(channel, "café", "cmfé")
    assert cost(channel, "café", "cafe") < cost(channel, "café", "cefé") < cost(channel, "café", "csfé") < far
    assert cost(channel, "letter", "leter") < cost(channel, "letter", "lettr")


@given(st.lists(words, min_size=1, max_size=6, unique=True), st.text("abcd", min_size=6, max_size=9))
def test_the_index_finds_every_word_within_two_edits(others, word):
    written = word[:1] + word[2:4] + "d" + word[4:]
    known = list(dict.fromkeys([word, *others]))
    lexicon, priors = spelt(*known), np.zeros(len(known), np.float32)
    scores, found = np.full((1, 8), -np.inf), np.full((1, 8), -1)
    index, floors = build_index(lexicon, LETTERS), np.array([-19.0])
    channel = uniform_channel()
    channel = channel._replace(costs=np.where(channel.costs < 255, 30, 255).astype(np.uint8), swap=30)
    find_candidates(index, channel, lexicon, priors, spelt(written), floors, 99.0, scores, found)
    near = {number for number, other in enumerate(known) if 0 < OSA.distance(other, written) <= 2}
    assert near <= set(found[0]) and len(set(found[found >= 0])) == np.count_nonzero(found >= 0)


@pytest.mark.parametrize("seed", range(5))
def test_the_decoder_agrees_with_scoring_every_path(speller, seed):
    """Every other token has one reading, so that one history for each reading loses nothing."""
    random, context = np.random.default_rng(seed), speller.context
    sentence = context.model.lexicon.vocabulary.ids(["please", "fill", "in", "the", "form", "and", "give", "it"])
    tokens = random.integers(FIRST_WORD, context.model.lexicon.size, (8, READINGS), dtype=np.int32)
    tokens[:, KEEP] = sentence
    scores = np.full((8, READINGS), -np.inf, np.float32)
    scores[:, KEEP] = 0
    scores[[0, 0, 3, 3, 6, 7], [NEAR, NEAR + 1, NEAR, NEAR + 2, JOIN, JOINED]] = random.uniform(8, 25, 6)

    def score(path):
        ids = np.array([*(tokens[t, reading] for t, reading in enumerate(path) if reading != JOINED), END], np.int32)
        lifts = context.model.logprobs(Stream(ids, np.array([0, len(ids)]))) - context.baselines[ids]
        return scores[range(8), path].sum() + 0.5 * lifts.sum()

    choices = product(*(np.flatnonzero(row > -np.inf) for row in scores))
    paths = np.array([path for path in choices if (path[6] == JOIN) == (path[7] == JOINED)])
    totals = np.array([score(path) for path in paths])
    chances = np.exp(totals - np.logaddexp.reduce(totals))
    lattice, whole = Lattice(scores, tokens, np.full(8, -1, np.int32)), np.array([True])
    decoding = decode(context.model.trie.nodes, context.baselines, 0.5, lattice, np.array([0, 8]), whole, whole)
    assert decoding.path.tolist() == paths[totals.argmax()].tolist()
    expected = [[chances[paths[:, t] == reading].sum() for reading in range(READINGS)] for t in range(8)]
    np.testing.assert_allclose(decoding.posteriors, expected, atol=0.02)


@given(st.lists(st.floats(-6, 6), min_size=1, max_size=8))
def test_foreign_stretches_are_the_best_of_all_markings(gains):
    def worth(marks):
        switches = np.count_nonzero(np.diff(marks))
        return np.dot(marks, gains) - 4 * switches - 2 * marks[0] - 2 * marks[-1]

    found = foreign_stretches(np.array(gains), np.array([0, len(gains)]), 8.0).astype(int)
    assert worth(found) == pytest.approx(max(map(worth, product((0, 1), repeat=len(gains)))), abs=1e-9)
