import pytest

from tests.core.language.mixture.texts import documents
from tests.service import eventually, refusal

CORPUS = {"corpus": "themes", "tokenizer": "whitespace"}


@pytest.fixture(scope="module", autouse=True)
def models(service):
    service.upload("themes", documents(60))
    service.train("themes-maxent", "maxent", topics=4, **CORPUS)
    service.train("themes-mixture", "mixture", **CORPUS)


@pytest.mark.parametrize("model", ["themes-maxent", "themes-mixture"])
def test_a_listed_topic_can_be_given(service, model):
    topics = service.get(f"/v1/models/{model}/language-topics", words=5)["topics"]
    assert sum(topic["share"] for topic in topics) == pytest.approx(1)
    word = topics[1]["words"][0]
    inferred, given = (
        service.call(model, "probability", context="the", words=[word], topic=topic)["predictions"][0]["probability"]
        for topic in (None, 1)
    )
    assert given > inferred
    assert "no topic 99" in refusal(service.post(model, "predict", topic=99), 422)


def test_explain_adds_up_to_predict(service):
    request = {"context": "the sea1 verb1 a sea2\nthe", "top_k": 3}
    for model in ("themes-maxent", "themes-mixture"):
        explained, predicted = (service.call(model, verb, **request) for verb in ("explain", "predict"))
        assert any(word.startswith("sea") for word in explained["topics"][0]["words"])
        for ours, expected in zip(explained["predictions"], predicted["predictions"], strict=True):
            assert ours["word"] == expected["word"]
            if model == "themes-maxent":
                assert sum(part["logprob"] for part in ours["features"]) == pytest.approx(expected["logprob"])
            else:
                total = sum(part["weight"] * part["probability"] for part in ours["components"])
                assert total == pytest.approx(expected["probability"], rel=1e-5)


def test_explain_takes_single_words(service):
    [unknown, end] = service.call("themes-mixture", "explain", words=["zebra", "</s>"])["predictions"]
    assert (unknown["word"], unknown["unknown"], end["unknown"]) == ("zebra", True, False)
    assert service.call("themes-mixture", "explain", words=[])["predictions"] == []
    assert "words.1" in refusal(service.post("themes-maxent", "explain", words=["a", "a b"]), 422)


def test_the_verbs_that_branch_and_sample(service):
    assert service.call("themes-mixture", "complete", context="the sea1 ve")["completions"][0]["text"]
    assert service.call("themes-mixture", "generate", seed=1) == service.call("themes-mixture", "generate", seed=1)


def test_a_mixture_of_components_follows_them_and_outlives_them(service):
    service.upload("pets", ["the cat purrs", "the dog barks"])
    service.upload("pets-check", ["the cat barks", "the dog purrs", "the sea1 verb1 a sea2"])
    service.train("pets", "ngram", corpus="pets", tokenizer="whitespace")
    metrics = service.train("both", "mixture", components=["themes-maxent", "pets"], validation="pets-check")["metrics"]
    assert metrics["perplexity"] < min(component["perplexity"] for component in metrics["components"])

    misread = service.submit("misread", "mixture", components=["themes-maxent", "pets"], weights=[1, 1], lowercase=True)
    assert "as its components do" in str(service.wait(misread)["error"])

    def knows(word):
        return not service.call("both", "probability", words=[word])["predictions"][0]["unknown"]

    assert knows("cat") and knows("sea1") and not knows("newt")
    service.upload("pets", ["the newt swims"], method="POST")
    eventually(lambda: knows("newt"))
    assert service.http.delete("/v1/models/pets").is_success
    assert knows("newt")
    assert service.get("/v1/models/both/language-topics")["topics"] == []
    [explained] = service.call("both", "explain", top_k=1)["predictions"]
    assert [part["component"] for part in explained["components"]] == ["themes-maxent", "pets"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"kind": "mixture"}, "give a `corpus`"),
        ({"kind": "mixture", "corpus": "themes", "components": ["a", "b"]}, "not both"),
        ({"kind": "mixture", "components": ["a", "b"]}, "`validation`"),
        ({"kind": "mixture", "components": ["a", "a"], "weights": [1, 1]}, "twice"),
        ({"kind": "mixture", "components": ["a", "b"], "weights": [1]}, "one weight for each"),
        ({"kind": "mixture", "components": ["a", "b"], "weights": [1, 1], "min_documents": 2}, "their own"),
        ({"kind": "maxent", "corpus": "themes", "topics": 5, "min_documents": 2}, "leave `topics` out"),
    ],
)
def test_options_at_odds_are_refused(service, options, cause):
    assert cause in refusal(service.http.put("/v1/models/at-odds", json=options), 422)
