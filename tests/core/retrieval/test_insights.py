import math

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from wordprior.core.bundle import flatten, rebuild
from wordprior.core.corpus import corpus_from
from wordprior.core.retrieval import insights
from wordprior.core.retrieval.building import build_index
from wordprior.core.retrieval.search import Search, search
from wordprior.core.text.strings import strings_from

TEXTS = [
    "cat purrs secretive secretive whiskers",
    "cat kitten whiskers secrets",
    "kitten purrs milk",
    "engine wheels brakes",
    "engine truck wheels",
]


@pytest.fixture(scope="module")
def index():
    return rebuild(*flatten(build_index(corpus_from(TEXTS), dimensions=2).model))


def test_similar_documents_need_share_no_word(index):
    assert sorted(insights.similar(index, "milk", "lsa", 10)[0]) == [0, 1, 2]
    assert insights.similar(index, "milk", "tfidf", 10)[0].tolist() == [2]
    assert insights.similar(index, 3, "lsa", 10)[0].tolist() == [4]


def test_a_text_is_embedded_where_its_document_lies(index):
    vectors, words = index.embed(strings_from([*TEXTS, "zzyzx", ""]))
    assert vectors[:5] == pytest.approx(index.collection.space.directions, abs=1e-5)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([1, 1, 1, 1, 1, 0, 0], abs=1e-5)
    assert words.tolist() == [5, 4, 3, 3, 3, 0, 0]


def test_keywords_follow_their_formulas():
    index, peer = build_index(corpus_from(TEXTS), "none").model, TfidfVectorizer(sublinear_tf=True)
    weights = peer.fit_transform(TEXTS)[0].toarray()[0]
    keywords = insights.keywords(index, 0, 10)
    assert keywords == insights.keywords(index, TEXTS[0] + " zzyzx", 10)
    assert [keyword.weight for keyword in keywords] == pytest.approx(sorted(weights[weights > 0], reverse=True))
    assert keywords[0] == pytest.approx(("secretive", 2, weights.max(), 2 / 18, -2 / 18 * math.log2(2 / 18)))


def test_related_words_topics_and_the_map_part_the_two_subjects(index):
    assert {word for word, _ in insights.related_words(index, "truck", 10)} == {"engine", "wheels", "brakes"}
    cats, cars = insights.topics(index, 10, 2, 10)
    assert (sorted(cats.documents), sorted(cars.documents)) == ([0, 1, 2], [3, 4])
    assert {word for word, _ in cars.words} == {"engine", "wheels"}
    assert np.square(cars.document_weights).sum() == pytest.approx(1, abs=1e-4)
    _, places, topics = insights.document_map(index, 100)
    assert topics.tolist() == [0, 0, 0, 1, 1]
    assert (places[:3, 0] * places[3, 0] < 0).all()


def test_a_deleted_document_takes_its_words_with_it(index):
    def words_shown(index):
        related, topics = insights.related_words(index, "cat", 99), insights.topics(index, 9, 99, 9)
        listed = [*related, *(word for topic in topics for word in topic.words + topic.opposite_words)]
        return {word for word, *_ in listed + insights.keywords(index, "milk secretive", 9)}

    def suggested(index):
        _, _, details = search(index, ["mil", "milj", "secretiv"], Search(prefix=True, count=True))
        return [(details[number].total, details[number].corrections) for number in range(2)]

    rest = index.without(["1", "unknown"]).without(["3"])
    assert words_shown(index) - words_shown(rest) == {"secretive", "milk", "purrs"}
    assert "secrets" in words_shown(rest)
    assert suggested(index) == [(1, []), (1, [("milj", "milk")])]
    assert suggested(rest) == [(0, []), (0, [])]
    assert insights.similar(rest, "cat", "lsa", 9)[0].tolist() == [1]
    assert insights.topics(rest, 1, 1, 9)[0].documents.tolist() == [1]
    assert insights.document_map(rest, 9)[0].tolist() == [1, 3, 4]
    assert not rest.embed(strings_from(["milk"])).vectors.any()


def test_an_index_with_every_document_deleted_answers_with_nothing(index):
    nothing = index.without("12345")
    assert search(nothing, ["cat", ""], Search(filter={})).documents.max() == -1
    assert insights.keywords(nothing, "cat", 5) == insights.related_words(nothing, "cat", 5) == []
    assert len(insights.document_map(nothing, 5)[0]) == 0
