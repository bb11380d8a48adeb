import random

import orjson
import pytest

from wordprior.core.corpus import corpus_from
from wordprior.core.errors import InputError
from wordprior.core.spelling.correct import correct
from wordprior.core.spelling.pairs import pairs_of
from wordprior.core.spelling.training import train


def errors_of(pairs):
    return corpus_from([{"text": written, "correction": meant} for written, meant in pairs])


def listed(**counts):
    return corpus_from([{"text": word, "count": str(count)} for word, count in counts.items()])


def corrected(corpus, text, errors=None):
    return correct(train(corpus, errors).model, [text])[0]["text"]


@pytest.mark.parametrize(
    ("sentence", "written"),
    [
        ("hello world", "hello wrold"),
        ("Привет, дорогой товарищ!", "Привет, дорогой товраищ!"),
        ("Η θάλασσα είναι ήσυχη.", "Η θαλασα είναι ήσυχη."),
        ("यह किताब बहुत अच्छी है।", "यह कताब बहुत अच्छी है।"),
        ("ذهبت إلى المدرسة اليوم", "ذهبت إلى المدرصة اليوم"),
        ("여러분 안녕하세요 반갑습니다", "여러분 안녕하세오 반갑습니다"),
        ("İstanbul çok güzel", "İstanbull çok guzel"),
        ("Él está en la estación.", "Él está en la estacion."),
    ],
)
def test_one_sentence_in_any_script_is_enough(sentence, written):
    assert corrected(corpus_from([sentence]), written) == sentence


def test_counts_decide_between_equally_near_words_however_large():
    assert corrected(listed(barking=10**11, banking=10**6), "baking") == "barking"
    assert corrected(listed(barking=10**6, banking=10**11), "baking") == "banking"


def test_the_channel_carries_a_habit_over_to_other_words():
    words = listed(photon=100, foxton=100, phase=1, graph=1, phone=1, sphere=1)
    stems = [first + last for first in ("ph", "graph", "sph", "tel" + "eph") for last in ("one", "ase", "ere", "ic")]
    habit = errors_of([(stem.replace("ph", "f"), stem) for stem in stems] * 20)
    assert corrected(words, "foton") == "foxton"
    assert corrected(words, "foton", habit) == "photon"


def test_a_listed_correction_is_made_however_far(prose):
    errors = errors_of([("thx", "thanks"), ("asap", "right away")])
    assert corrected(prose, "thx", errors) == "thanks"


def test_pairs_come_from_words_and_from_sentences():
    rows = [
        ("Nite", "night"),
        ("Teh big dog ran alot, in 1999.", "The large dog ran a lot, in 2000."),
        ("the same", "The same."),
        ("unmarked", None),
    ]
    assert pairs_of(errors_of(rows)) == [("nite", "night"), ("teh", "the"), ("alot", "a lot")]


def test_metrics_are_measured_on_what_was_held_out(prose):
    choose = random.Random(0).choices
    words = ["".join(choose("abcdefghijklmnop", k=9)) for _ in range(100)]
    errors = errors_of([(word[:4] + word[5:], word) for word in words])
    unseen = train(prose, errors).metrics
    assert unseen["misspellings"] == {"held_out": 10, "accuracy": 0, "top_5_accuracy": 0}
    assert unseen["sentences"]["fixed"] > 0.8 and unseen["sentences"]["broken"] == 0
    known = train(corpus_from(words), errors).metrics
    assert known["misspellings"]["accuracy"] == 1 and known["sentences"] is None and not known["uses_context"]
    assert {mistake["written"] for mistake in known["common_mistakes"]} == {""}
    assert orjson.loads(orjson.dumps(unseen)) == unseen == train(prose, errors).metrics


@pytest.mark.parametrize(
    ("corpus", "errors", "message"),
    [
        (["12 + 3", "北京"], None, "no words that are spelt"),
        (["a" * 50], None, "over 40 letters"),
        (["fine"], ["teh"], "no `correction` column"),
        (["fine"], [{"text": "the", "correction": "the"}], "spells otherwise"),
    ],
)
def test_unusable_input_is_explained(corpus, errors, message):
    with pytest.raises(InputError, match=message):
        train(corpus_from(corpus), errors and corpus_from(errors))
