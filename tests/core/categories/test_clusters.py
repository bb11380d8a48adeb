import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from tests.topics import TOPICS, documents, topic_of
from wordprior.core.bundle import flatten, rebuild
from wordprior.core.categories.cluster_training import Settings, train_clusters
from wordprior.core.categories.keywords import KEYWORDS, content_terms, keywords_of
from wordprior.core.corpus import corpus_from
from wordprior.core.errors import InputError
from wordprior.core.nonparametric.mixture import Sampling
from wordprior.core.text.strings import strings_from
from wordprior.core.text.terms import learn_terms
from wordprior.core.training import silent


def train(rows, **settings):
    model, metrics = train_clusters(corpus_from(rows), Settings(**settings), silent)
    return rebuild(*flatten(model)), metrics


@pytest.mark.parametrize("count", [15, 300])
@pytest.mark.parametrize("seed", range(3))
def test_documents_fall_into_their_topics(count, seed):
    rows = documents(count, length=20)
    model, _ = train(rows, sampling=Sampling(seed=seed))
    assert adjusted_rand_score([row["label"] for row in rows], model.members.clusters) == 1
    assert sorted(topic_of(words[0]) for words in model.words) == sorted(TOPICS)


def test_more_evidence_keeps_finer_clusters_apart():
    random = np.random.default_rng(0)
    rows = documents(600, length=40)
    for number, row in enumerate(rows):
        row["text"] += " " + " ".join(
            random.choice([["xa", "xb", "xc", "xd"], ["ya", "yb", "yc", "yd"]][number % 2], 4)
        )
    assert [train(rows, evidence=evidence)[0].size for evidence in (4, 20)] == [3, 6]


def test_a_text_on_another_subject_opens_a_new_cluster():
    model, _ = train(documents(300))
    texts = ["the piano and the violin", "giraffes, zebras and lions roam the savanna", ""]
    probabilities, keywords = model.assign_texts(strings_from(texts))
    assert probabilities.sum(axis=1) == pytest.approx([1, 1, 1])
    assert probabilities[0, -1] < 0.01 and probabilities[1, -1] > 0.9 and probabilities[2].max() < 0.4
    assert keywords.tolist() == [2, 0, 0]


def test_the_map_keeps_clusters_together():
    model, _ = train(documents(150, length=20))
    places, clusters = model.map.places, model.members.clusters[model.map.items]
    distances = np.linalg.norm(places[:, None] - places, axis=2) + np.eye(150) * 9
    assert (clusters[distances.argmin(axis=1)] == clusters).all() and np.abs(places).max() == pytest.approx(1)


def test_words_fall_into_their_topics():
    model, _ = train(documents(600), of="words")
    topical = [
        (topic_of(word), cluster)
        for word, cluster in zip(model.members.ids.to_list(), model.members.clusters, strict=True)
        if topic_of(word)
    ]
    assert len(topical) == 36 and adjusted_rand_score(*zip(*topical, strict=True)) > 0.9


def test_points_are_read_from_text_cells_in_their_own_units():
    random = np.random.default_rng(0)
    points = random.normal([[170, 0.001]] * 100 + [[120, 0.002]] * 60, [4, 0.00005])
    rows = [
        {"height": f"{a:.0f}", "dose": str(b), "name": "x", "site": "1", "label": n} for n, (a, b) in enumerate(points)
    ]
    model, metrics = train([*rows, {"height": "NA", "dose": "1"}], of="points")
    assert (metrics["columns"], metrics["incomplete"]) == (["height", "dose"], 1)
    assert model.members.clusters.tolist() == [0] * 100 + [1] * 60
    assert model.components.means == pytest.approx(np.array([[170, 0.001], [120, 0.002]]), rel=0.02)
    assert model.components.deviations == pytest.approx(np.array([[4, 0.00005]] * 2), rel=0.25)
    assert model.assign_points([[121, 0.002], [300, 0.001], [1e308, -1e308]]).argmax(axis=1).tolist() == [1, 2, 2]


def test_whole_numbers_do_not_each_become_a_cluster():
    counts = np.random.default_rng(0).binomial(10, 0.5, (1000, 2))
    assert train([{"a": int(a), "b": int(b)} for a, b in counts], of="points")[0].size == 1


@pytest.mark.parametrize(
    ("rows", "settings"),
    [
        (["hello"], {}),
        (["the of", "", "12 34"], {}),
        (["same text"] * 50, {}),
        (["two words"], {"of": "words"}),
        ([{"x": 1}], {"of": "points", "columns": ["x"]}),
        ([{"x": 1, "y": 2, "z": 3}] * 5, {"of": "points", "columns": ["x", "y", "z"]}),
    ],
)
def test_tiny_corpora_give_one_cluster(rows, settings):
    model, _ = train(rows, **settings)
    assert model.size == 1 and np.isfinite(model.members.probabilities).all()


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        ([{"x": 1}], {}, "no words"),
        (["a"], {"of": "points"}, "no numeric column"),
        ([{"x": 1}, {"x": "two"}], {"of": "points", "columns": ["x"]}, "not a number in document 2"),
        ([{"x": 1}], {"of": "points", "columns": ["y"]}, "The columns are: x"),
    ],
)
def test_unusable_corpora_are_refused(rows, settings, message):
    with pytest.raises(InputError, match=message):
        train(rows, **settings)


def test_keywords_are_the_most_frequent_content_words_and_then_the_earliest():
    fillers = [f"w{number}" for number in range(30)]
    lexicon, counts = learn_terms(strings_from([" ".join(["the the 42 42", *fillers, "late late"])]), "english")
    modelled = content_terms(lexicon)
    keywords = np.flatnonzero(modelled)[keywords_of(counts, modelled).columns]
    assert lexicon.names(keywords) == ["late", *fillers[: KEYWORDS - 1]]
