import itertools

import numpy as np
import pytest

from tests.topics import TOPICS, documents, topic_of
from wordprior.core.bundle import flatten, rebuild
from wordprior.core.corpus import corpus_from
from wordprior.core.errors import InputError
from wordprior.core.text.strings import strings_from
from wordprior.core.training import silent
from wordprior.core.vectors import descent
from wordprior.core.vectors.cooccurrence import count_cooccurrences, positive_pmi
from wordprior.core.vectors.text import read_running_text
from wordprior.core.vectors.training import Settings, train_vectors

METHODS = ["svd", "word2vec", "glove"]


def train(rows, **settings):
    return rebuild(*flatten(train_vectors(corpus_from(rows), Settings(**settings), silent).model))


def nearest(model, positive, negative=(), count=5):
    return model.lexicon.names(model.neighbors(positive, list(negative), count)[0])


def test_cooccurrences_and_their_pmi_match_a_count_by_hand():
    _, text = read_running_text(strings_from([row["text"] for row in documents(20)] + ["", "apple"]), 1)
    text = text._replace(presence=np.random.default_rng(0).uniform(0.3, 1, len(text.counts)).astype(np.float32))
    expected = np.zeros((len(text.counts),) * 2)
    for words in np.split(text.words, text.offsets[1:-1]):
        for i, j in itertools.combinations(range(len(words)), 2):
            room = max(0, 3 - text.presence[words[i + 1 : j]].sum()) / 3
            expected[words[i], words[j]] += room * text.presence[words[i]] * text.presence[words[j]]
    expected += expected.T
    pairs = count_cooccurrences(text, 3)
    assert pairs.to_scipy().toarray() == pytest.approx(expected, abs=1e-3)
    totals = expected.sum(axis=1)
    information = np.log((expected + 1) / (np.outer(totals, totals**0.75) / (totals**0.75).sum() + 1))
    assert positive_pmi(pairs).to_scipy().toarray() == pytest.approx(information * (information > 0.1), abs=1e-3)


@pytest.mark.parametrize("groups", [1, 3])
@pytest.mark.parametrize("method", METHODS)
def test_neighbours_share_a_topic_and_a_seed_fixes_them(method, groups, monkeypatch):
    monkeypatch.setattr(descent, "THREADS", groups)
    monkeypatch.setattr(descent, "_WORDS_PER_GROUP", 1)
    mixed = " ".join(np.random.default_rng(0).choice(" ".join(TOPICS.values()).split(), 1500))
    model, again = (train([*documents(900), {"text": mixed}], method=method, dimensions=12) for _ in range(2))
    for topic, words in TOPICS.items():
        assert {topic_of(word) for word in nearest(model, [words.split()[0].upper()])} == {topic}
    assert np.array_equal(model.vectors, again.vectors)


def test_an_analogy_is_completed():
    random = np.random.default_rng(0)
    people = {
        "king": "he royal",
        "queen": "she royal",
        "man": "he plain",
        "woman": "she plain",
        "boy": "he young",
        "girl": "she young",
    }
    lines = [
        f"{trait}{random.integers(4)} {person} {trait}{random.integers(4)}"
        for person, traits in people.items()
        for trait in traits.split() * 30
    ]
    model = train(lines)
    assert next(word for word in nearest(model, ["king", "woman"], ["man"], 30) if word in people) == "queen"


def test_texts_are_embedded_by_their_known_words():
    vectors, words = train(documents(600)).embed(strings_from(["the piano", "violin, cello, zzz", "whale", "zzz", ""]))
    assert words.tolist() == [2, 2, 1, 0, 0]
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([1, 1, 1, 0, 0], abs=1e-5)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.3


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("text", ["two words", "北京欢迎你", "a b " * 3000])
def test_tiny_corpora_give_vectors_of_the_asked_length(method, text):
    vectors = train([text], method=method, dimensions=50).vectors
    assert vectors.shape[1] == 50 and np.linalg.norm(vectors, axis=1) == pytest.approx(np.ones(len(vectors)), abs=1e-5)


def test_errors_name_their_cause():
    with pytest.raises(InputError, match="side by side"):
        train(["one", "word", "each"])
    with pytest.raises(InputError, match="no vector for 'zzyzx'"):
        train(["two words"]).neighbors(["two", "zzyzx"], [], 1)


@pytest.mark.peers
def test_gensim_loads_the_export(tmp_path):
    from gensim.models import KeyedVectors

    model = train([*documents(300), *[{"text": "Café ﷺ 北京 piano"}] * 5])
    (tmp_path / "words.vec").write_bytes(b"".join(model.word2vec_text()))
    loaded = KeyedVectors.load_word2vec_format(tmp_path / "words.vec")
    assert loaded.vectors.shape == model.vectors.shape and "café" in loaded
    theirs = loaded.most_similar(["piano", "whale"], ["apple"], topn=5)
    assert nearest(model, ["piano", "whale"], ["apple"]) == [word for word, _ in theirs]
