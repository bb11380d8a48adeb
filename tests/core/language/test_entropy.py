"""Sources whose entropy is known."""

import math

import numpy as np
import pytest

from wordprior.core.corpus import corpus_from
from wordprior.core.errors import InputError
from wordprior.core.language.entropy import measure

SHORT = {"word_context": 1, "character_context": 2}


def test_a_markov_chain_needs_one_character_of_context_and_no_more():
    steps = np.random.default_rng(0).integers(1, 3, (60, 2000))  # on by one or two of eight letters: one bit
    lines = ["".join("abcdefgh"[state] for state in row % 8) for row in steps.cumsum(axis=1)]
    entropy = measure(corpus_from(lines), **SHORT)
    assert entropy.characters.bits == pytest.approx([3, 1, 1], abs=0.02)
    assert entropy.characters.frequency_bits == pytest.approx(3, abs=0.01)
    assert entropy.text_bytes == entropy.characters.tokens == 60 * 2001
    assert entropy.information_bits == pytest.approx(120_000, rel=0.02)
    # Each line is one word that is never seen again, so it costs all its letters.
    assert entropy.words.unknown_rate == 1 and entropy.words.bits[0] == pytest.approx(2000, rel=0.02)


def test_words_drawn_alone_gain_nothing_from_context():
    words = np.random.default_rng(0).choice([f"w{number}" for number in range(16)], (100, 500))
    curve = measure(corpus_from([" ".join(row) for row in words]), **SHORT).words
    assert (curve.tokens, curve.distinct) == (50_000, 16)
    assert curve.bits == pytest.approx([4, 4], abs=0.04)


def test_long_context_cannot_memorize_noise_and_a_sample_stands_for_the_whole():
    lines = ["".join(row) for row in np.random.default_rng(0).choice(list("天地玄黄"), (400, 500))]
    entropy = measure(corpus_from(lines), word_context=0, character_context=9, most_bytes=150_000)
    assert entropy.sampled and min(entropy.characters.bits) >= 2
    assert entropy.characters.tokens == pytest.approx(400 * 501, rel=0.01)
    assert entropy.information_bits == pytest.approx(400_000, rel=0.03)


def test_a_frequency_list_weighs_its_rows():
    rows = [{"text": "a", "count": 9000}, {"text": "b", "count": 1000}]
    curve = measure(corpus_from(rows), **SHORT).words
    assert curve.tokens == 10_000
    assert curve.bits[1] == pytest.approx(-0.9 * math.log2(0.9) - 0.1 * math.log2(0.1), abs=0.06)


def test_one_line_is_enough_only_if_it_is_long():
    assert measure(corpus_from(["one two " * 20_000]), **SHORT).words.bits == pytest.approx([1, 0], abs=0.05)
    with pytest.raises(InputError, match="too short"):
        measure(corpus_from(["just this"]))
