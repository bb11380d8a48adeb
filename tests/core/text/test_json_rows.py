import math

import numpy as np
import orjson
from hypothesis import given
from hypothesis import strategies as st

from wordprior.core.arrays import offsets_of
from wordprior.core.text.json_rows import json_rows

ROWS = st.tuples(st.text('a,]"\\\né'), st.floats() | st.just(-math.inf), st.none() | st.booleans())


@given(st.lists(st.lists(ROWS, max_size=3), max_size=4))
def test_rows_are_encoded_as_dicts_would_be(groups):
    words, numbers, flags = ([row[place] for group in groups for row in group] for place in range(3))
    columns = {"word": words, "number": np.array(numbers), "flag": flags}
    expected = [orjson.dumps([dict(zip(columns, row, strict=True)) for row in group]) for group in groups]
    assert json_rows(columns, offsets_of([len(group) for group in groups])) == expected
