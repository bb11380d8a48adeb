import gzip

import pytest

from tests.core.language.ngram.plain import random_lines
from tests.service import ok, refusal

LINES = [*random_lines(0), "crème brûlée à la carte, déjà"]


@pytest.fixture(scope="module")
def arpa(service):
    service.upload("ngram-text", LINES)
    service.train("ngram-three", "ngram", corpus="ngram-text", order=3, tokenizer="whitespace")
    return service.http.get("/v1/models/ngram-three/arpa").text


def scores(service, model):
    return [result["logprob"] for result in service.call(model, "score", texts=LINES[-20:])["results"]]


def import_arpa(service, name, content, **query):
    return service.wait(ok(service.http.put(f"/v1/models/{name}/arpa", content=content, params=query)))


def test_metrics_describe_the_model(service, arpa):
    metrics = service.get("/v1/models/ngram-three")["metrics"]
    assert 1 < metrics["perplexity"] < metrics["vocabulary"] and 0 < metrics["unknown_rate"] < 0.1
    assert f"ngram 3={metrics['ngrams'][2]}\n" in arpa
    assert len(metrics["discounts"]) == len(metrics["concentrations"]) == 3


@pytest.mark.parametrize(
    "save",
    [str.encode, lambda text: gzip.compress(text.encode()), lambda text: text.replace("\n", "\r\n").encode("utf-16")],
    ids=["plain", "gzip", "windows"],
)
def test_arpa_goes_out_and_comes_back(service, arpa, save):
    assert import_arpa(service, "ngram-copy", save(arpa))["status"] == "succeeded"
    assert scores(service, "ngram-copy") == pytest.approx(scores(service, "ngram-three"), rel=1e-5)
    assert "imported" in refusal(service.http.get("/v1/models/ngram-copy/restaurants"), 422)


def test_damaged_arpa_fails_with_its_cause(service, arpa):
    half = "".join(arpa.splitlines(keepends=True)[:100])
    assert "Line 100 " in import_arpa(service, "ngram-cut", half)["error"]
    assert "cut short" in import_arpa(service, "ngram-cut", gzip.compress(arpa.encode())[:-4])["error"]
    refusal(service.http.get("/v1/models/ngram-cut"), 404)


def test_import_takes_a_tokenizer(service, arpa):
    import_arpa(service, "ngram-words", arpa, tokenizer="words", lowercase=True)
    [result] = service.call("ngram-words", "score", texts=["W1 w2!"])["results"]
    assert (result["tokens"], result["unknown"]) == (4, 1)


def test_a_probability_can_be_checked_by_hand(service):
    service.upload("ngram-class", ["a b", "a c"])
    service.train("ngram-class", "ngram", corpus="ngram-class", order=2, discount=0, concentration=2)
    reply = service.get("/v1/models/ngram-class/restaurants", context="a", word="b")
    _, after = reply["restaurants"]
    assert (after["context"], after["customers"], after["tables"], after["backoff"]) == (["a"], 2, 2, 0.5)
    unigram = (1 + 2 * reply["base_probability"]) / (2 + 2**0.3 + 4)
    [prediction] = service.call("ngram-class", "probability", context="a", words=["b"])["predictions"]
    assert prediction["probability"] == pytest.approx((1 + 2 * unigram) / 4, rel=1e-5)


def test_pruning_options_reach_the_model(service, arpa):
    assert service.train("ngram-small", "ngram", corpus="ngram-text", max_bytes=30_000)["size_bytes"] <= 30_000
    counts = service.train("ngram-small", "ngram", corpus="ngram-text", min_count=[1, 1000])["metrics"]["ngrams"]
    assert counts[1] > 0 and counts[2:] == [0, 0, 0]


@pytest.mark.parametrize("option", [{"order": 0}, {"order": 13}, {"discount": 1}, {"sweeps": 10**6}, {"min_count": []}])
def test_options_out_of_range_are_refused(service, arpa, option):
    reply = service.http.put("/v1/models/ngram-bad", json={"kind": "ngram", "corpus": "ngram-text", **option})
    assert next(iter(option)) in refusal(reply, 422)
