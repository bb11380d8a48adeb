import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support
from sklearn.naive_bayes import MultinomialNB

from tests.topics import TOPICS, documents, topic_of
from wordprior.core.bundle import flatten, rebuild
from wordprior.core.categories.classifier import runners_up
from wordprior.core.categories.classifier_training import train_classifier
from wordprior.core.categories.evaluation import evaluate
from wordprior.core.categories.linear import fit_maxent, fit_naive_bayes, softmax
from wordprior.core.corpus import corpus_from
from wordprior.core.errors import InputError
from wordprior.core.sparse import sparse_from
from wordprior.core.text.strings import strings_from
from wordprior.core.training import silent

METHODS = ["maxent", "naive-bayes"]


def train(rows, **options):
    return train_classifier(corpus_from(rows), silent, **options)


def labelled(*pairs):
    return [{"text": text, "label": label} for text, label in pairs]


def labels_of(model, *texts):
    return [model.labels[label] for label in model.probabilities(strings_from(texts)).argmax(axis=1)]


def test_maxent_reaches_the_optimum_that_scikit_learn_finds():
    random = np.random.default_rng(0)
    features, labels = random.random((80, 15)) * (random.random((80, 15)) < 0.3), random.integers(3, size=80)
    texts = sparse_from(sparse.csr_array(features))
    ours = fit_maxent(texts, labels.astype(np.int32), 3, 10.0, random, tolerance=1e-5)
    with_constant = np.column_stack((features, np.full(80, 0.3)))
    theirs = LogisticRegression(C=10, fit_intercept=False, tol=1e-8).fit(with_constant, labels)
    assert softmax(ours.scores(texts)) == pytest.approx(theirs.predict_proba(with_constant), abs=0.01)


def test_naive_bayes_matches_scikit_learn_on_labels_of_equal_mass():
    features, labels = np.random.default_rng(0).dirichlet(np.ones(8), 30), np.arange(30, dtype=np.int32) % 3
    texts = sparse_from(sparse.csr_array(features))
    theirs = MultinomialNB(alpha=0.5 * 10 / 8).fit(features, labels).predict_proba(features)
    assert softmax(fit_naive_bayes(texts, labels, 3, 0.5).scores(texts)) == pytest.approx(theirs, abs=1e-5)


def test_metrics_match_scikit_learn():
    random = np.random.default_rng(0)
    probabilities, labels = random.dirichlet(np.ones(3), 100), random.integers(3, size=100, dtype=np.int32)
    metrics, predicted = evaluate(probabilities, labels, list("abc"), np.bincount(labels)), probabilities.argmax(axis=1)
    assert metrics["confusion"] == confusion_matrix(labels, predicted).tolist()
    ours = [[entry[key] for entry in metrics["labels"]] for key in ("precision", "recall", "f1", "held_out")]
    assert np.array(ours) == pytest.approx(np.array(precision_recall_fscore_support(labels, predicted)))


@pytest.mark.parametrize("method", METHODS)
def test_confidence_matches_a_known_rate_of_wrong_labels(method):
    random, rows = np.random.default_rng(0), documents(1500, length=20)
    for row in rows:
        row["label"] = str(random.choice(list(TOPICS))) if random.random() < 0.3 else row["label"]
    model, metrics = train(rows, method=method)
    fresh = model.probabilities(strings_from([row["text"] for row in documents(300, seed=1, length=20)]))
    assert fresh.max(axis=1).mean() == pytest.approx(0.8, abs=0.04)
    assert metrics["accuracy"] == pytest.approx(0.8, abs=0.04)


@pytest.mark.parametrize("method", METHODS)
def test_copies_of_a_text_do_not_flatter_the_metrics(method):
    random = np.random.default_rng(0)
    rows = [row | {"label": str(random.integers(2))} for row in documents(150)]
    assert train(rows * 4, method=method).metrics["accuracy"] < 0.65


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("first", "second", "like_first", "like_second"),
    [
        ("Refund my payment", "the app crashes", "REFUNDED", "crashing"),
        ("我喜欢这本书", "酒店房间很脏", "这本书", "房间"),
        ("Отличная книга", "ужасный фильм", "ОТЛИЧНЫЙ", "ужасная"),
        ("it was 😀", "it was 😡", "😀", "😡"),
    ],
)
def test_one_example_of_each_label_is_enough(method, first, second, like_first, like_second):
    model, metrics = train(labelled((first, "a"), (second, "b")), method=method)
    assert labels_of(model, like_first, like_second) == ["a", "b"]
    assert metrics["held_out"] == 0 and metrics["accuracy"] is None


@pytest.mark.parametrize("method", METHODS)
def test_pairs_of_words_carry_negation(method):
    things = ["film", "book", "meal", "hotel", "song", "game", "show", "play"]
    verdicts = [("good", "pos"), ("not bad", "pos"), ("bad", "neg"), ("not good", "neg")]
    rows = labelled(*((f"the {thing} was {verdict}", label) for thing in things for verdict, label in verdicts))
    texts = [f"the trip was {verdict}" for verdict, _ in verdicts]
    assert labels_of(train(rows, method=method).model, *texts) == ["pos", "pos", "neg", "neg"]


def test_the_words_add_up_to_the_log_odds():
    model, metrics = train(documents(90))
    texts = ["É  Piano, piano and a whale violin", "", "zzz", "ripe plum"]
    probabilities = model.probabilities(strings_from(texts))
    best = probabilities.argmax(axis=1)
    rivals = runners_up(probabilities, best)
    reasons = model.reasons(strings_from(texts), best, rivals, 100)
    for text, row, label, rival, own in zip(texts, probabilities, best, rivals, reasons, strict=True):
        total = sum(reason.weight for reason in own) + model.biases[label] - model.biases[rival]
        assert total == pytest.approx(np.log(row[label] / row[rival]), abs=1e-4)
        assert all(text[reason.start : reason.end].lower() == reason.word for reason in own)
    assert reasons[0][0][:3] == ("piano", 3, 8) and reasons[0][0].weight > 0
    assert all(topic_of(entry["words"][0]) == entry["label"] for entry in metrics["labels"])


def test_unknown_words_lower_the_confidence():
    model = train(documents(90)).model
    plain, diluted = model.probabilities(strings_from(["piano", "piano " + "qqq zzz xxx " * 9])).max(axis=1)
    assert diluted < 0.7 < plain


def test_a_large_batch_agrees_with_single_texts_after_storing():
    model = rebuild(*flatten(train(documents(90)).model))
    texts = [row["text"] for row in documents(30, seed=1)]
    singly = np.concatenate([model.probabilities(strings_from([text])) for text in texts])
    assert model.probabilities(strings_from(texts * 400)) == pytest.approx(np.tile(singly, (400, 1)))


def test_labels_of_any_plain_type_are_read_and_missing_ones_counted():
    rows = labelled(("a", 1), ("b", 1.0), ("c", " 1 "), ("d", True), ("e", ["x"]), ("f", None), ("g", " "), ("h", 0))
    model, metrics = train(rows)
    assert model.labels == ["0", "1", "true", "x"]
    assert (metrics["documents"], metrics["unlabelled"]) == (6, 2)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (labelled(("a", "x"), ("b", "x"), ("c", None)), "at least two labels"),
        ([{"text": "a", "queue": "x"}], "columns: queue"),
        (labelled(("a", ["x", "y"])), "one label for each"),
        (labelled(("", "x"), (" ", "y")), "is empty"),
        (labelled(*(("a", number) for number in range(1001))), "the limit is 1,000"),
    ],
)
def test_unusable_corpora_are_refused(rows, message):
    with pytest.raises(InputError, match=message):
        train(rows)
