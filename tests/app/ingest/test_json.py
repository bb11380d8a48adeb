import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordprior.app.errors import TooLargeError
from wordprior.app.ingest.reading import Limits
from wordprior.core.errors import InputError

TRICKY = st.text('a é"\\[]{},:\n\u2028', max_size=12)
VALUES = st.recursive(
    TRICKY | st.integers(-9, 9) | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["texts", "text", "]"]), inner),
    max_leaves=5,
)
FORMS = {
    "lines": lambda rows: "\r\n\r\n".join(json.dumps(row, ensure_ascii=False) for row in rows),
    "array": json.dumps,
    "indented": lambda rows: "\n" + json.dumps(rows, indent=2),
    "wrapped": lambda rows: json.dumps({"about": {"texts": ["no"]}, "documents": rows, "more": [1]}, indent=1),
    "one after another": lambda rows: "\n".join(json.dumps(row, indent=1) for row in rows),
}


@pytest.mark.parametrize("form", FORMS)
@given(
    st.lists(st.fixed_dictionaries({"text": TRICKY}, optional={"extra": VALUES}), max_size=12),
    st.integers(16, 200),
    st.sampled_from(["a.json", "a.jsonl"]),
)
def test_json_round_trips_whatever_the_blocks(read, form, rows, chunk, name):
    assert read(FORMS[form](rows), name, chunk=chunk) == rows


@given(st.data())
def test_a_damaged_array_is_refused_exactly_when_the_standard_parser_refuses_it(read, data):
    content = json.dumps(["one", "t\\wo", 'th"ree', "[4]", "five, six"] * 3)
    place = data.draw(st.integers(1, len(content)))
    content = (
        content[:place] + data.draw(st.sampled_from(["", *',"]}\\'])) + content[place + data.draw(st.integers(0, 9)) :]
    )
    try:
        expected = json.loads(content)
    except ValueError:
        with pytest.raises(InputError, match="Line 1"):
            read(content, "a.json", chunk=16)
    else:
        assert read(content, "a.json", chunk=16).texts == expected


@pytest.mark.parametrize("content", ['["a", "b"]', '{"texts": ["a", "b"]}', '{"text": "a"}\n{"text": "b"}'])
def test_unnamed_json_is_taken_as_json(read, content):
    assert read(content, content_type="application/x-www-form-urlencoded").texts == ["a", "b"]
    assert read(content, format="text").texts == content.split("\n")


def test_a_list_of_texts_under_the_wrong_key_is_not_made_one_document(read):
    with pytest.raises(InputError, match='name it "texts"'):
        read('{"text": ["one", "two"]}')


def test_odd_values(read):
    lines = ['{"id": 7, "text": 42, "n": NaN}', '{"id": {"$oid": "x"}, "text": ["a", "b"]}', '{"id": "", "text": null}']
    assert read("\n".join(lines), "a.jsonl") == [
        {"id": "7", "text": "42", "n": None},
        {"id": "x", "text": "a b"},
        {"text": ""},
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "cut', "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("17", "must be a string or an object"),
        ('{"text": {"a": 1}}', "the text is not a string"),
        ('{"text": "\\ud800"}', "not well-formed Unicode"),
        ('{"text": "a", "id": 123456789012345678901234}', "Write it as a string"),
        ('{"text": "a", "deep": ' + "[" * 300 + "]" * 300 + "}", "cannot be kept"),
    ],
    ids=range(7),
)
def test_a_bad_line_is_named(read, line, message):
    with pytest.raises(InputError, match=f"Line 3: .*{message}"):
        read('{"text": "a"}\n\n' + line + '\n{"text": "b"}', "a.jsonl")


def test_a_fault_deep_in_an_array_is_named_by_its_line(read):
    with pytest.raises(InputError, match="Line 52:"):
        read("[\n" + '"fine",\n' * 50 + "oops,\n" + '"fine"]', "a.json", chunk=64)


def test_endless_nesting(read):
    with pytest.raises(InputError, match="levels deep"):
        read("[" * 100_000, "a.json")


def test_an_array_may_be_larger_than_a_document_but_its_elements_may_not(read):
    limits = Limits(document_bytes=1000)
    assert len(read(json.dumps({"texts": ["a" * 50] * 500}), limits=limits, chunk=256)) == 500
    with pytest.raises(TooLargeError):
        read(json.dumps(["a" * 5000]), "a.json", limits=limits, chunk=256)


@pytest.mark.parametrize(
    "odd",
    [
        {"id": " 7", "text": 'a "b"\n\x01', "place": "2024-01-02", "size": -1},
        {"id": "x", "text": "a", "place": "b"},
        {"id": "x", "text": "a", "place": None, "size": 1.0},
        {"id": "x", "text": "a", "place": 5, "size": 2**63},
        {"id": "x", "text": "a", "place": "b", "size": 1, "more": [1]},
    ],
)
def test_one_odd_line_among_many_alike_is_kept_as_it_is(read, odd):
    rows = [{"id": f"k{number}", "text": "é", "place": "2024-01-02", "size": number} for number in range(900)]
    rows.insert(600, odd)
    assert read("\n".join(map(json.dumps, rows)), "a.jsonl", chunk=20_000) == rows


@pytest.mark.parametrize("broken", ['{"text": "a"}{"text": "b"}', '{"text":\n"a"}', '{"text": "a}', "null"])
def test_one_broken_line_among_many_alike_is_refused(read, broken):
    with pytest.raises(InputError, match="Line 2001"):
        read('{"text": "a"}\n' * 2000 + broken, "a.jsonl")
