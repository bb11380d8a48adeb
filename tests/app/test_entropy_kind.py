import orjson

from tests.service import refusal

TEXT = "".join(f"the {animal} sat on mat {number}.\n" for number in range(60) for animal in ("cat", "dog"))


def test_the_route_the_metrics_and_the_command_agree(service):
    service.upload("entropy-text", TEXT)
    metrics = service.train("entropy-figures", "entropy", corpus="entropy-text")["metrics"]
    assert service.get("/v1/models/entropy-figures/entropy") == {"model": "entropy-figures", "version": 1, **metrics}
    points = metrics["characters"]["points"]
    assert [point["context"] for point in points] == list(range(8)) and points[3]["bits"] < points[0]["bits"] / 2
    assert metrics["text_bytes"] == len(TEXT)

    assert orjson.loads(service.command("entropy", "entropy-text", "--json").stdout) == metrics
    last_line = service.command("entropy", "entropy-text").stdout.decode().splitlines()[-1]
    assert last_line == f"corpus\t\t{round(metrics['information_bits'])}"
    assert [model["name"] for model in service.get("/v1/models")["models"] if model["kind"] == "entropy"] == [
        "entropy-figures"
    ]


def test_context_is_limited(service):
    options = {"kind": "entropy", "corpus": "entropy-text", "character_context": 12}
    assert "character_context" in refusal(service.http.put("/v1/models/entropy-long", json=options), 422)
