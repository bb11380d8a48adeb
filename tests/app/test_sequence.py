import json
import math

import pytest

from tests.service import refusal

FEVER = {
    "states": ["healthy", "fever"],
    "symbols": ["normal", "cold", "dizzy", "never"],
    "start": [0.6, 0.4],
    "transitions": [[0.7, 0.3], [0.4, 0.6]],
    "emissions": [[0.5, 0.4, 0.1, 0.0], [0.1, 0.3, 0.6, 0.0]],
}
DAYS = ["normal", "cold", "dizzy"]
NAMES = "Ana/B-PER Ruiz/I-PER does/O n't/O like/O Köln/B-LOC ./O\nWe/O like/O New/B-LOC York/I-LOC ./O\n" * 10


@pytest.fixture(scope="module")
def fever(service):
    return service.train("fever", "hmm", **FEVER)["name"]


@pytest.fixture(scope="module", params=["hmm-tagger", "crf-tagger"])
def tagger(service, request):
    service.upload(f"names-{request.param}", NAMES, format="text", unwrap=False)
    return service.train(f"names-{request.param}", request.param, corpus=f"names-{request.param}")["name"]


def test_the_textbook_example(service, fever):
    [decoded] = service.call(fever, "decode", sequences=[DAYS], top_k=100)["results"]
    assert decoded["states"] == ["healthy", "healthy", "fever"]
    assert math.exp(decoded["logprob"]) == pytest.approx(0.01512)
    assert len(decoded["paths"]) == 8
    assert sum(math.exp(path["logprob"]) for path in decoded["paths"]) == pytest.approx(0.03628)
    [summed] = service.call(fever, "likelihood", sequences=[DAYS], posteriors=True)["results"]
    assert math.exp(summed["logprob"]) == pytest.approx(0.03628)
    assert summed["posteriors"][2] == pytest.approx([0.007696 / 0.03628, 0.028584 / 0.03628])


@pytest.mark.parametrize(
    ("verb", "options"),
    [("decode", {}), ("decode", {"method": "posterior"}), ("likelihood", {}), ("likelihood", {"posteriors": True})],
)
def test_a_bad_sequence_does_not_harm_its_batch(service, fever, verb, options):
    batch = [["cold", "zebra"], ["never"], [], DAYS]
    unknown, impossible, empty, fine = service.call(fever, verb, sequences=batch, **options)["results"]
    assert (unknown["logprob"], impossible["logprob"], empty["logprob"]) == (None, None, 0)
    assert "'zebra' at position 1" in unknown["reason"]
    assert "probability 0" in impossible["reason"]
    assert [fine] == service.call(fever, verb, sequences=[DAYS], **options)["results"]
    assert service.call(fever, verb, sequences=[], **options)["results"] == []
    texts = list(map(" ".join, batch))
    assert service.call(fever, verb, texts=texts, **options)["results"] == [unknown, impossible, empty, fine]


def test_texts_are_cut_as_the_corpus_was(service):
    service.upload("dna", "ACGTTGCA\nGGCATT\n")
    service.train("dna", "hmm", corpus="dna", states=2, tokenizer="characters")
    service.train("dna-copy", "hmm", **service.get("/v1/models/dna/parameters"))
    expected = service.call("dna", "decode", sequences=[list("GATTACA")])["results"]
    assert len(expected[0]["states"]) == 7
    assert service.call("dna-copy", "decode", texts=["GATTACA"])["results"] == expected
    assert "either" in refusal(service.post("dna", "decode", texts=["A"], sequences=[["A"]]), 422)


def test_parameters_read_from_one_model_make_another(service, fever):
    assert service.get(f"/v1/models/{fever}/parameters") == FEVER
    service.train("rounded", "hmm", **FEVER | {"start": [0.6, 0.3999]})
    parameters = service.get("/v1/models/rounded/parameters")
    assert sum(parameters["start"]) == pytest.approx(1, abs=1e-15)
    service.train("copied", "hmm", **parameters)
    assert service.get("/v1/models/copied/parameters") == parameters


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"transitions": [[0.7, 0.3], [0.4, 0.5]]}, "Row 1 of `transitions` (state 'fever') sums to 0.9"),
        ({"start": [1.5, -0.5]}, "no probability"),
        ({"emissions": [[1.0]] * 2}, "each of the 4 symbols"),
        ({"states": ["a", "a"]}, "twice"),
        ({"start": None}, "Missing: `start`"),
    ],
)
def test_wrong_parameters_are_refused_at_once(service, change, cause):
    assert cause in refusal(service.http.put("/v1/models/wrong", json={"kind": "hmm", **FEVER, **change}), 422)


def test_a_corpus_is_counted_if_it_has_tags(service):
    service.upload("rolls", "1/fair 6/loaded 6/loaded\n2/fair 1/fair", "rolls.tagged")
    assert service.train("counted", "hmm", corpus="rolls")["metrics"]["method"] == "counting"
    assert service.call("counted", "decode", sequences=[[2, 6]])["results"][0]["states"] == ["fair", "loaded"]
    metrics = service.train("hidden", "hmm", corpus="rolls", states=3, iterations=4, tolerance=0)["metrics"]
    assert (metrics["method"], metrics["symbols"], len(metrics["log_likelihoods"])) == ("baum-welch", 3, 4)


def test_samples_follow_the_seed_and_have_a_limit(service, fever):
    one, same, other = (service.call(fever, "sample", count=2, length=50, seed=seed) for seed in (1, 1, 2))
    assert one == same != other
    assert set(one["results"][1]["symbols"]) == set(DAYS)
    assert "limit" in refusal(service.post(fever, "sample", count=10**6, length=10**6), 422)


def test_raw_text_has_offsets_and_spans(service, tagger):
    text = "🙂  Ana  Ruiz doesn't like Köln. We like New York."
    empty, result = service.call(tagger, "tag", texts=[" ", text], confidence=True, top_k=2)["results"]
    assert (empty["tokens"], empty["spans"], empty["offsets"]) == ([], [], [])
    assert result["tokens"][3:5] == ["does", "n't"]
    assert [text[start:end] for start, end in result["offsets"]] == result["tokens"]
    spans = result["spans"][-2:]
    assert [(span["label"], span["text"], text[span["start"] : span["end"]]) for span in spans] == [
        ("LOC", "Köln", "Köln"),
        ("LOC", "New York", "New York"),
    ]
    assert spans[1]["confidence"] == min(result["confidences"][10:12])
    best, second = result["taggings"]
    assert best["tags"] == result["tags"] != second["tags"]
    assert 1 > best["probability"] >= second["probability"] > 0


def test_tokens_are_tagged_as_they_are(service, tagger):
    results = service.call(tagger, "tag", sentences=[[], ["We", "like", "New", "York", ""]])["results"]
    assert results[1]["spans"][0] == {"label": "LOC", "text": "New York", "token_start": 2, "token_end": 4}
    assert service.call(tagger, "tag", texts=[])["results"] == []
    assert service.get(f"/v1/models/{tagger}/tags")["span_labels"] == ["LOC", "PER"]
    assert "either" in refusal(service.post(tagger, "tag", texts=["a"], sentences=[["a"]]), 422)


def test_the_command_answers_line_by_line(service, tagger):
    output = service.command("tag", tagger, stdin=b"We like New York.\n\nWe like\n").stdout.decode()
    assert output == "We/O like/O New/B-LOC York/I-LOC ./O\n\nWe/O like/O\n"
    assert service.command("tag", tagger, "--tokenized", "--columns", stdin=b"We like").stdout == b"We\tO\nlike\tO\n\n"
    assert len(json.loads(service.command("tag", tagger, "--top-k", 2, stdin=b"Zed").stdout)["taggings"]) == 2


def test_requests_that_would_fill_the_memory_are_refused(service, fever, tagger):
    assert "paths" in refusal(service.post(fever, "decode", sequences=[[]] * 20_001, top_k=100), 422)
    assert "taggings" in refusal(service.post(tagger, "tag", sentences=[[]] * 20_001, top_k=100), 422)
    assert "bytes of raw text" in refusal(service.post(tagger, "tag", texts=[" " * 100_001] * 200), 422)
    service.train("wordy", "hmm", states=1, symbols=["a" * 10_000], start=[1], transitions=[[1]], emissions=[[1]])
    assert "bytes" in refusal(service.post("wordy", "sample", length=50_001), 422)
