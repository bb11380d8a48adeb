import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordprior.core.errors import InputError


def word(number, form, upos="_", xpos="_", misc="_"):
    return "\t".join([str(number), form, "_", upos, xpos, "_", "_", "_", "_", misc]) + "\n"


CONLLU = (
    "# newdoc\n# sent_id = s1\n# text = New York  #1\n"
    + (word(1, "New York", "PROPN", "NNP") + word(2, "#", "SYM", "#") + word(3, "1", "NUM", "CD") + "\n\n")
    + (word("1-2", "don't", misc="SpaceAfter=No") + word(1, "do", "AUX", "VB") + word(2, "n't", "PART", "RB"))
    + (word("2.1", "go", "VERB") + word(3, "!", "PUNCT", "."))
)


@pytest.mark.parametrize("name", ["a.conllu", "a.conll", "a.txt", None])
def test_conllu(read, name):
    assert read(CONLLU, name) == [
        {"text": "New York  #1", "tokens": ["New York", "#", "1"], "tags": ["PROPN", "SYM", "NUM"], "sent_id": "s1"},
        {"text": "don't!", "tokens": ["do", "n't", "!"], "tags": ["AUX", "PART", "PUNCT"]},
    ]


def test_the_column_of_tags_can_be_chosen(read):
    assert read(CONLLU, "a.conllu", tag_field="XPOS")[1]["tags"] == ["VB", "RB", "."]
    assert read("a DT O\nb NN B-X\n", "a.conll", tag_field="2")[0]["tags"] == ["DT", "NN"]
    with pytest.raises(InputError, match="upos, xpos"):
        read(CONLLU, "a.conllu", tag_field="colour")


@pytest.mark.parametrize("name", ["a.conll", "a.txt"])
def test_conll_columns(read, name):
    assert read("-DOCSTART- -X- O\n\n# # O\n北京  NR B-地名 \n \n\n# text = Hi!\nHi UH O\n! . O", name) == [
        {"text": "# 北京", "tokens": ["#", "北京"], "tags": ["O", "B-地名"]},
        {"text": "Hi!", "tokens": ["Hi", "!"], "tags": ["O", "O"]},
    ]


def test_numbered_columns_and_tabs(read):
    assert read("1\tNew York\tB-LOC\n2\t7\tO\n\n1\tHi\tO\n", "a.conll")[0]["tokens"] == ["New York", "7"]


@pytest.mark.parametrize("name", ["a.pos", "a.txt"])
def test_words_with_tags(read, name):
    assert read("Add/VB 1/2/CD //SYM\n\nand\\/or/CC ./.\n", name) == [
        {"text": "Add 1/2 /", "tokens": ["Add", "1/2", "/"], "tags": ["VB", "CD", "SYM"]},
        {"text": "and/or .", "tokens": ["and/or", "."], "tags": ["CC", "."]},
    ]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("a/X\n\nb/X c\n", "a.pos"),
        ("a X\n\nb\nc X\nd X\n", "a.conll"),
        (word(1, "a") + "\n1\tb\n", "a.conllu"),
        (word(1, "a") + word(2, "b") + word(1, "c"), "a.conllu"),
    ],
)
def test_a_bad_line_is_named(read, content, name):
    with pytest.raises(InputError, match="Line 3:"):
        read(content, name)


PAIRS = st.tuples(st.text("a#/é\xa0-", min_size=1, max_size=4), st.sampled_from(["O", "B-X", "$"]))
WRITERS = {
    "conllu": lambda pairs: "".join(word(number, *pair) for number, pair in enumerate(pairs, 1)),
    "conll": lambda pairs: "".join(f"{token} {tag}\n" for token, tag in pairs),
    "tagged": lambda pairs: " ".join(f"{token}/{tag}" for token, tag in pairs),
}


@pytest.mark.parametrize("form", WRITERS)
@given(st.lists(st.lists(PAIRS, min_size=1, max_size=6), max_size=10), st.integers(40, 90))
def test_sentences_round_trip_whatever_the_blocks(read, form, sentences, chunk):
    found = read("\n".join(map(WRITERS[form], sentences)), format=form, chunk=chunk)
    assert [list(zip(row["tokens"], row["tags"], strict=True)) for row in found] == sentences
