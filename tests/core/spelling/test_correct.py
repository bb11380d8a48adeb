from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordprior.core.bundle import flatten, rebuild
from wordprior.core.spelling.correct import correct


def corrected(speller, text, **options):
    return correct(speller, [text], **options)[0]["text"]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Hello, wrold!", "Hello, world!"),
        ("Helo, wrold!", "Hello, world!"),
        ("HELLO, WROLD!", "HELLO, WORLD!"),
        ("opne 24/7", "open 24/7"),
        ("  the\tshpo is (opne)\r\n", "  the\tshop is (open)\r\n"),
        ("I got a letter form my mother.", "I got a letter from my mother."),
        ("Please fill in the from and give it to John.", "Please fill in the form and give it to John."),
        ("It is impor tant that the letter is inthe house.", "It is important that the letter is in the house."),
        ("It’s a well-knwon cafe. I dont know.", "It’s a well-known cafe. I don’t know."),
        ("😀 北京 wrold https://wrold.org/wrold", "😀 北京 world https://wrold.org/wrold"),
    ],
)
def test_only_the_mistake_changes(speller, written, meant):
    assert corrected(speller, written) == meant


@pytest.mark.parametrize(
    "text",
    [
        "",
        " \n...",
        "Please fill in the form from my mother.",
        "It’s a well-known café.",
        "It is a cafe\u0301.",
        "I got a letter from Jon.",
        "Jon got a letter from the OPNE shop.",
        "write to wrold@wrold.org or see www.wrold.org/opne, #wrold, @wrold, wrold.txt and /usr/wrold",
        "the wrold2 is opne_wrold, opneWrold, --wrold, wrold() or <wrold>",
        "give it `the wrold` and\n```\nthe wrold\n```",
        "lettre = the wrold",
        "Le parcele est une presente importante pour la famille.",
        "привет мир",
        "a" * 1000,
    ],
)
def test_what_is_not_a_mistake_is_left_alone(speller, text):
    assert correct(speller, [text]) == [{"text": text, "corrections": []}]


def test_protected_words_stay_in_any_case_and_are_not_joined(speller):
    text = "Helo, wrold! It is impor tant that the shpo is open."
    expected = "Helo, wrold! It is impor tant that the shop is open."
    assert corrected(speller, text, protect=["helo WROLD", "tant", ""]) == expected


def test_alternatives_share_the_probability_and_confidence_holds_back(speller):
    (change,) = correct(speller, ["fom"], alternatives=5)[0]["corrections"]
    chances = [change["probability"], *(other["probability"] for other in change["alternatives"])]
    assert {change["replacement"], change["alternatives"][0]["text"]} == {"from", "form"}
    assert chances == sorted(chances, reverse=True) and sum(chances) == pytest.approx(1, abs=0.01)
    assert corrected(speller, "fom", confidence=0.99999) == "fom"


WORDS = ["wrold", "the", "impor", "tant", "inthe", "Form", "é", "İ", "ß", "😀", "'", "’", "-", ".", "\n", " ", " ", " "]


@given(st.lists(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=30).map("".join), max_size=5))
def test_corrections_spell_out_the_text_whatever_else_is_in_the_batch(speller, texts):
    results = correct(speller, texts, alternatives=3)
    assert results == [correct(speller, [text], alternatives=3)[0] for text in texts]
    for text, result in zip(texts, results, strict=True):
        for change in reversed(result["corrections"]):
            assert text[change["start"] : change["end"]] == change["original"] != change["replacement"]
            assert 0 <= change["probability"] <= 1
            text = text[: change["start"]] + change["replacement"] + text[change["end"] :]
        assert text == result["text"]


def test_a_long_sentence_and_a_batch_of_many_blocks(speller):
    assert corrected(speller, "the shpo is open " * 500) == "the shop is open " * 500
    texts = [f"{number} wrold" + " " * 1000 for number in range(1200)]
    assert [result["text"] for result in correct(speller, texts)] == [text.replace("wrold", "world") for text in texts]


def test_a_stored_speller_answers_alike_on_many_threads(speller):
    stored, texts = rebuild(*flatten(speller)), ["Helo, wrold!", "a letter form my mohter"] * 20
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda text: correct(stored, [text])[0], texts)) == correct(speller, texts)


def test_a_new_word_that_a_text_repeats_is_trusted_more(speller):
    once, rest = "I got a parsell from my mother.", " The {0} is in the house. I got a {0} from John."
    alone, repeated = correct(speller, [once + rest.format("tellop"), once + rest.format("parsell")], confidence=0)
    chance = [sum(c["probability"] for c in result["corrections"] if c["start"] == 8) for result in (alone, repeated)]
    assert chance[1] < chance[0]
