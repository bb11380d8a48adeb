import json

import pytest

from wordprior.app.errors import UnclearColumnError
from wordprior.core.errors import InputError

PROSE = "the printer on the third floor is jammed"


@pytest.fixture(params=["csv", "jsonl"])
def table(request, read):
    """Tables and objects take different paths to the same documents."""

    def table(*rows, **options):
        lines = [",".join(rows[0]), *(",".join(row.values()) for row in rows)]
        return read(
            "\n".join(lines if request.param == "csv" else map(json.dumps, rows)), f"a.{request.param}", **options
        )

    return table


def test_familiar_names(table):
    found = table({"Ticket ID": "7", "Subject": "Jam", "Description": PROSE, "Label": "it", "User ID": "3"})
    assert found == [{"id": "7", "text": PROSE, "Subject": "Jam", "title": "Jam", "label": "it", "User ID": "3"}]
    assert found.detected["roles"] == {"id": "Ticket ID", "text": "Description", "title": "Subject", "label": "Label"}


def test_mapped_columns_displace_but_keep_their_namesakes(table):
    row = {"id": "1", "text": "a", "label": "b", "body": "c", "team": "d"}
    assert table(row, id_field="", text_field="BODY", label_field="team") == [
        {"text": "c", "original_id": "1", "original_text": "a", "original_label": "b", "team": "d", "label": "d"}
    ]


def test_an_unclear_text_column_is_asked_for_and_then_remembered(table):
    row = {"left": PROSE, "right": PROSE.upper()}
    with pytest.raises(UnclearColumnError, match="'left', 'right'") as caught:
        table(row)
    assert caught.value.columns == ["left", "right"]
    mapping = table(row, text_field="right").mapping
    assert table(row, remembered=mapping).texts == [PROSE.upper()]
    assert table({"text": "a"}, remembered=mapping).texts == ["a"]


@pytest.mark.parametrize("role", ["text", "label", "id"])
def test_a_missing_column_is_refused(table, role):
    with pytest.raises(InputError, match=f"`{role}_field` is 'nope', but the columns are 'text'"):
        table({"text": "a"}, **{f"{role}_field": "nope"})


def test_the_only_prose_is_the_text(table):
    assert table({"who": "Ann", "said": PROSE, "age": "7"}).texts == [PROSE]


def test_a_title_stands_in_for_the_text_only_in_its_own_file(table):
    headlines = table({"title": "Jam", "year": "1999"})
    assert headlines.texts == ["Jam"]
    assert table({"title": "Jam", "text": PROSE}, remembered=headlines.mapping).texts == [PROSE]


def test_points_pairs_and_counts(table):
    assert table(*[{"x": "1.5", "y": "-2e3", "kind": "a"}] * 2)[0] == {"text": "", "x": "1.5", "y": "-2e3", "kind": "a"}
    assert table({"Misspelling": "teh", "Correction": "the"}) == [{"text": "teh", "correction": "the"}]
    assert table({"word": "the", "freq": "9"}) == [{"text": "the", "freq": "9", "count": "9"}]


def test_tokens_alone_make_the_text(read):
    assert read('{"words": ["a", "b"], "ner_tags": ["O", "O"]}', "a.jsonl") == [
        {"text": "a b", "words": ["a", "b"], "tokens": ["a", "b"], "ner_tags": ["O", "O"], "tags": ["O", "O"]}
    ]
    assert read('{"text": "a b", "words": 2}', "a.jsonl") == [{"text": "a b", "words": 2}]


def test_a_column_that_repeats_is_not_guessed_to_be_the_id(table):
    row = {"Ticket ID": "7", "text": "a"}
    assert table(row, row, remembered=table(row).mapping) == [row, row]


def test_a_key_that_first_appears_late(read):
    found = read('{"text": "a"}\n' * 20 + '{"text": "b", "id": "x", "Title": "c"}', "a.jsonl", chunk=32)
    assert found[-1] == {"id": "x", "text": "b", "title": "c"}
