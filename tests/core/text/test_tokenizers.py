import re
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordprior.core.text.strings import strings_from
from wordprior.core.text.tokenizers import tokenize, tokenize_unfinished
from wordprior.core.text.unicode import code_point_offsets, gather, lowercased

PIECES = [*"aAI1 \t\n\r.,:/-'\")!é北。ि\u200d👩🇫\x00", "Dr", "://", "www.", "e.g"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=14).map("".join) | st.text(max_size=8)
patient = settings(deadline=None, derandomize=True, max_examples=300)


def split(texts, tokenizer="words"):
    strings = strings_from(texts)
    spans = tokenize(strings, tokenizer)
    tokens = gather(strings.data, spans.starts, spans.ends).to_list()
    sentences = [tokens[first:last] for first, last in pairwise(spans.sentences)]
    return [sentences[first:last] for first, last in pairwise(spans.documents)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hello, world! It's well-known.", "Hello , world ! | It's well-known ."),
        (
            "Dr. J. Smith, e.g. in the U.S. today. So am I. Yes",
            "Dr. J. Smith , e.g. in the U.S. today . | So am I . | Yes",
        ),
        ('He said "Stop!" (Twice.) Then... no', 'He said " Stop ! " | ( Twice . ) | Then ... | no'),
        ("$1,000.50 at 12:30, 24/7 -- a,b", "$ 1,000.50 at 12:30 , 24/7 -- a , b"),
        (
            "See (https://a.org/b?c=1), www.a.org/b or me@a.org.",
            "See ( https://a.org/b?c=1 ) , www.a.org/b or me@a.org .",
        ),
        ("one\r\n\r\ntwo\u00a0three", "one | two three"),
        ("यह किताब है। हाँ", "यह किताब है । | हाँ"),
        ("我爱Python和北京。 カー", "我 爱 Python 和 北 京 。 | カ ー"),
        ("น้ำดี", "น้ ำ ดี"),
        ("Привет, мир l’été", "Привет , мир l’été"),
        ("ok👩‍👩‍👧👍🏽🇫🇷🇩🇪", "ok 👩‍👩‍👧 👍🏽 🇫🇷 🇩🇪"),
        ("a <unk> <s>", "a < unk > < s >"),
    ],
)
def test_words(text, expected):
    assert split([text]) == [[sentence.split(" ") for sentence in expected.split(" | ")]]


@pytest.mark.parametrize(
    ("text", "is_open"), [("", False), ("Hi.", True), ("Hi. ", False), ("Dr. ", True), ("Hi ", True), ("Hi\n", False)]
)
def test_a_sentence_stays_open_until_something_ends_it(text, is_open):
    assert tokenize_unfinished(strings_from([text]), "words")[1] == is_open


@patient
@given(st.lists(TEXTS, max_size=3))
def test_whitespace_and_characters_match_their_definitions(texts):
    lines = [[[word.decode() for word in line.split()] for line in text.encode().split(b"\n")] for text in texts]
    assert split(texts, "whitespace") == [[line for line in text if line] for text in lines]
    lines = [re.findall("[^\n\r\x85\u2028\u2029]+", text) for text in texts]
    assert split(texts, "characters") == [[list(line) for line in text] for text in lines]


@patient
@given(TEXTS)
def test_words_before_a_cut_do_not_depend_on_what_follows(text):
    strings = strings_from([text])
    spans = tokenize(strings, "words")
    for token, start in enumerate(code_point_offsets(strings, spans.text_tokens, spans.starts)):
        before, is_open = tokenize_unfinished(strings_from([text[:start]]), "words")
        assert before.ends.tolist() == spans.ends[:token].tolist()
        assert is_open == (token not in spans.sentences)


@patient
@given(st.lists(TEXTS, max_size=3))
def test_texts_of_a_batch_do_not_touch(texts):
    assert split(texts) == [split([text])[0] for text in texts]


def test_lower_case_may_change_the_length_in_bytes():
    assert lowercased(strings_from(["İZMİR", "", "Мир"])).to_list() == ["izmir", "", "мир"]
