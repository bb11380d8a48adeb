import orjson
import pytest

from tests.service import eventually, refusal


@pytest.fixture(scope="module")
def model(service):
    service.upload("spelling-words", "text\tcount\nhello\t30000000000\nworld\t20000000000\nwould\t9\n", "words.tsv")
    service.upload("spelling-pairs", "text\tcorrection\nwrld\tworld\n", "pairs.tsv")
    return service.train("spelling", "speller", corpus="spelling-words", errors="spelling-pairs")["name"]


def test_correct_gives_offsets_in_code_points(service, model):
    results = service.call(model, "correct", texts=["😀 Helo, wrold!", ""], protect=["helo"], alternatives=0)["results"]
    change = {"start": 8, "end": 13, "original": "wrold", "replacement": "world", "alternatives": []}
    assert results == [
        {"text": "😀 Helo, world!", "corrections": [change | {"probability": pytest.approx(1, abs=0.01)}]},
        {"text": "", "corrections": []},
    ]
    assert service.call(model, "correct", texts=[])["results"] == []


def test_limits_are_named(service, model):
    assert "2,000,000 characters" in refusal(service.post(model, "correct", texts=["a" * 2_000_001]), 422)
    assert "alternatives" in refusal(service.post(model, "correct", texts=[], alternatives=99), 422)


def test_the_command_keeps_every_byte_that_is_right(service, model):
    written = "\ufeffhello wrold\r\n\nhelo  wrold\nwrold".encode()
    assert service.command("correct", model, "--protect", "helo", stdin=written).stdout == written.replace(
        b"wro", b"wor"
    )
    lines = service.command("correct", model, "--json", stdin=b"wrold\nhello\n").stdout.splitlines()
    assert [len(orjson.loads(line)["corrections"]) for line in lines] == [1, 0]


def test_new_pairs_retrain_the_speller(service, model):
    service.upload("spelling-pairs", "text\tcorrection\nhlo\thello\n", "pairs.tsv", method="POST")
    assert eventually(lambda: service.get(f"/v1/models/{model}")["metrics"]["pairs"] == 2)
