from datetime import UTC, datetime

import numpy as np
import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordprior.core.corpus import corpus_from
from wordprior.core.errors import InputError
from wordprior.core.retrieval.cells import moments_in, numbers_in
from wordprior.core.retrieval.documents import documents_of
from wordprior.core.retrieval.members import encoded_values, keys_of, text_values
from wordprior.core.text.strings import strings_from

AWKWARD = st.text('a"\\:,{}[] é\n', max_size=4)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | AWKWARD,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(AWKWARD, inner, max_size=2),
    max_leaves=4,
)


def column(cells):
    return documents_of(corpus_from([{} if cell is ... else {"Cell": cell} for cell in cells])).column("cell")


@given(st.lists(st.dictionaries(AWKWARD, JSON, max_size=3), max_size=4), st.sampled_from([0, orjson.OPT_INDENT_2]))
def test_members_are_read_as_a_json_parser_reads_them(rows, layout):
    objects = strings_from([orjson.dumps(row, option=layout).decode() for row in rows])
    assert keys_of(objects) == list(dict.fromkeys(key for row in rows for key in row))
    for key in keys_of(objects):
        values = [row.get(key) for row in rows]
        assert [orjson.loads(value or "null") for value in encoded_values(objects, key).to_pylist()] == values
        for text, value in zip(text_values(objects, key).to_list(), values, strict=True):
            assert text == (value or "") or not isinstance(value, str | None)


@pytest.mark.parametrize(
    ("cells", "condition", "expected"),
    [
        (["open", "Open", "closed"], "open", [0]),
        (["a", "b", "c"], ["a", "c", "z"], [0, 2]),
        (["a", "b"], [], []),
        (["5", "5.0", 5, "05", "x", True], 5, [0, 1, 2, 3]),
        (["007", "7", 7], "7", [1, 2]),
        (["9007199254740993", "9007199254740992"], 9007199254740993, [0]),
        ([True, "TRUE", "true", 1, False], True, [0, 1, 2]),
        ([None, "", ..., [], 0, False], None, [0, 1, 2, 3]),
        ([["red", "blue"], ["blue"], "red"], "red", [0, 2]),
        (["9", "10", "100", "", "n/a"], {"gte": 10, "lt": 100}, [1]),
        (["9", "10", "100"], {"gt": "9"}, [1, 2]),
        ([[1, 30], [15]], {"gt": 10, "lt": 20}, [1]),
        (["2025-01-31 18:00", "2025-02-01", "2024-12-31"], {"gte": "2025-01-01", "lte": "2025-01-31"}, [0]),
        (["2025-01-31 18:00", "2025-02-01"], {"gt": "2025-01-31"}, [1]),
        (["2025-01-31T18:00+02:00", "2025-01-31T18:00Z"], {"lt": "2025-01-31T17:00"}, [0]),
        (["1/31/2025 6:00 PM", "2/1/2025"], "2025-01-31", [0]),
    ],
)
def test_conditions(cells, condition, expected):
    assert np.flatnonzero(column(cells).passing(condition)).tolist() == expected


@pytest.mark.parametrize(("condition", "message"), [({"gt": "soon"}, "ISO date"), ({"gt": 3}, "holds no number")])
def test_a_bound_that_cannot_apply_is_refused(condition, message):
    with pytest.raises(InputError, match=message):
        column(["open"]).passing(condition)


def test_a_facet_counts_each_matching_document_once_per_value():
    matching = np.array([True, True, True, True, True, False])
    assert column([["a", "b", "b"], "b", 5, "5", "", "c"]).facet(matching, 10) == [("b", 2), (5, 2), ("a", 1)]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "$12", "-3%", "1e3", ".5", "1,000"], [1234.5, 12, -3, 1000, 0.5, 1000]),
        (["1.234,5", "2,5 €", "1,000", "1 000"], [1234.5, 2.5, 1, 1000]),
        (["nan", "inf", "1_0", "", "2025-01-31"], [np.nan] * 5),
    ],
)
def test_numbers(cells, numbers):
    assert np.array_equal(numbers_in(cells), numbers, equal_nan=True)


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["3/4/2025", "3/14/2025"], (2025, 3, 4)),
        (["3/3/2025"], (2025, 3, 3)),
        (["3/4/2025", "13/4/2025"], (2025, 4, 3)),
        (["3.4.25 7:05"], (2025, 4, 3, 7, 5)),
        (["2025/3/4 12:30 am"], (2025, 3, 4, 0, 30)),
        (["March 4, 2025"], (2025, 3, 4)),
        (["Tue, 4 Mar 2025 10:00:00 +0100"], (2025, 3, 4, 9)),
    ],
)
def test_dates(cells, first):
    assert moments_in(cells)[0] == datetime(*first, tzinfo=UTC).timestamp()


def test_what_is_no_date():
    assert np.isnan(moments_in(["2025-02-30", "20250131", "1.2.3", "Room 4, 2025", "1/2/2025 noonish", ""])).all()
