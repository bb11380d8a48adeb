from dataclasses import dataclass
from typing import Literal

import numpy as np
import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordprior.core.arrays import Float32Matrix, offsets_of
from wordprior.core.bundle import flatten, rebuild, stored
from wordprior.core.corpus import corpus_from
from wordprior.core.errors import MalformedModelError
from wordprior.core.kernels import kernel, prefetch
from wordprior.core.parallel import blocks
from wordprior.core.text.strings import strings_from
from wordprior.core.text.vocabulary import ABSENT, Interner, Vocabulary, vocabulary_of
from wordprior.core.top import top_k


@stored("test-model")
@dataclass(frozen=True)
class Example:
    vocabulary: Vocabulary | None
    weights: tuple[Float32Matrix, ...]
    method: Literal["a", "b"]
    rates: dict[str, float]


def example():
    return Example(vocabulary_of(strings_from(["a", "é"])), (np.eye(2, dtype=np.float32),), "b", {"x": 1})


def test_a_model_survives_flattening():
    tree, arrays = flatten(example())
    model = rebuild(orjson.loads(orjson.dumps(tree)), arrays)
    assert model.vocabulary.ids(["é", "z"]).tolist() == [1, ABSENT]
    assert (model.weights[0].tolist(), model.method, model.rates) == ([[1, 0], [0, 1]], "b", {"x": 1.0})


@pytest.mark.parametrize("position", range(4))
@pytest.mark.parametrize("damage", [lambda a: a.astype(np.int16), lambda a: a[None], lambda a: a.ravel()[:1]])
def test_a_damaged_array_is_refused(position, damage):
    tree, arrays = flatten(Example(vocabulary_of(strings_from(list("abc"))), *list(vars(example()).values())[1:]))
    arrays[position] = damage(np.sort(arrays[position])[::-1] if position == 2 else arrays[position])
    with pytest.raises(MalformedModelError):
        rebuild(tree, arrays)


@given(st.lists(st.integers(0, 5).map(float) | st.just(-np.inf)), st.integers(0, 8))
def test_top_k_is_a_stable_sort(values, k):
    expected = sorted((i for i, value in enumerate(values) if value >= 0), key=lambda i: -values[i])
    assert top_k(np.array(values), k).tolist() == expected[:k]


def test_words_are_numbered_as_they_first_occur():
    words = [f"wörd{n}" * (n % 7) for n in np.random.default_rng(0).integers(0, 9000, 20_000)]
    data, offsets = strings_from(words)
    interner = Interner()
    ids = interner.add(data, offsets[:-1], offsets[1:])
    assert interner.words().to_list() == list(dict.fromkeys(words))
    assert interner.words().pick(ids) == words


@given(st.lists(st.integers(0, 9)))
def test_blocks_cover_every_run_once(lengths):
    covered = [run for first, last in blocks(offsets_of(lengths), least=3) for run in range(first, last)]
    assert covered == list(range(len(lengths)))


def test_prefetching_out_of_bounds_is_harmless():
    @kernel
    def first(values):
        prefetch(values, 1 << 40)
        return values[0]

    assert first(np.array([7])) == 7


def test_columns_are_found_in_any_case():
    corpus = corpus_from([{"text": "a", "Label": "x"}, {"id": "k", "text": ""}])
    assert (corpus.values("label"), corpus.ids().to_list(), corpus.texts().to_list()) == (
        ["x", None],
        ["1", "k"],
        ["a", ""],
    )
