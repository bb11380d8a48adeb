"""Requests that fit in a body, yet would take gigabytes or minutes, are refused before the work."""

from types import SimpleNamespace

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from tests.service import refusal
from wordprior.app.application import create_app
from wordprior.app.errors import TooLargeError
from wordprior.app.http import bodies
from wordprior.app.routes.language_writing import require_few_draws
from wordprior.app.routes.verbs import VERBS
from wordprior.app.settings import Settings

DOCUMENT = create_app(Settings.model_construct()).openapi()
AWKWARD = st.text('\\"[{,:a', max_size=6)


@given(st.lists(st.lists(AWKWARD, max_size=3), min_size=1, max_size=5), st.integers(1, 9))
def test_brackets_are_counted_only_outside_strings(lists, piece):
    body = orjson.dumps(lists)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bodies, "_PIECE_BYTES", piece)
        patch.setattr(bodies, "MAX_CONTAINERS", len(lists) + 1)
        bodies.check_json_size(body)
        patch.setattr(bodies, "MAX_CONTAINERS", len(lists))
        with pytest.raises(TooLargeError):
            bodies.check_json_size(body)


@pytest.mark.parametrize(
    "items", [(b"[],", bodies.MAX_CONTAINERS), (b"0,", bodies.MAX_VALUES)], ids=["lists", "values"]
)
def test_a_body_of_tiny_values_is_refused_unparsed(demo, items):
    body = b'{"sequences": [' + items[0] * items[1] + b"not JSON"
    assert "A JSON body may hold" in refusal(demo.http.post("/v1/models/weather/decode", content=body), 413)
    assert "A JSON body may hold" in refusal(demo.http.post("/openai/v1/embeddings", content=body), 413)


@pytest.mark.parametrize(
    ("verb", "body"),
    [
        ("score", {"texts": [None] * 1000}),
        ("score", {"texts": [], **dict.fromkeys(map(str, range(1000)))}),
        ("tag", {"sentences": [[None] * 30] * 30}),
        ("correct", {"texts": [], "protect": [None] * 1000}),
        ("rescore", {"lists": [{"hypotheses": [{}] * 30}] * 30}),
        ("decode-lattice", {"lattices": [{"slots": [[{}] * 10] * 10}] * 10}),
    ],
)
def test_a_bad_batch_is_one_error(verb, body):
    with pytest.raises(ValidationError) as caught:
        VERBS[verb].request.model_validate(body)
    assert caught.value.error_count() == 1


@pytest.mark.parametrize(
    ("model", "verb", "body", "status", "named"),
    [
        ("python", "probability", {"words": ["a " * 5000] * 201}, 422, "2,000,000 characters"),
        ("python-mixture", "score", {"texts": ["a" * 1_000_001] * 20}, 413, "20,000,000 bytes"),
        ("python", "decode-lattice", {"lattices": [{"slots": [[{"text": "a" * 10**5}]]}], "top_k": 999}, 413, "top_k"),
        ("weather", "likelihood", {"texts": ["a" * 40_000_001]}, 422, "40,000,000"),
        ("toy-tagger", "tag", {"texts": ["a " * 5_000_001]}, 422, "5,000,000"),
        ("python-classifier", "classify", {"texts": [""] * 10_001, "explain": True}, 413, "10,000 texts"),
        ("python", "rescore", {"lists": [{"hypotheses": [{"text": ""}] * 100_000}] * 11}, 422, "1,000,000 hypotheses"),
        ("python", "rescore", {"lists": [{"hypotheses": [dict.fromkeys(map(str, range(20_000)))]}]}, 422, "many"),
    ],
)
def test_products_of_sizes_are_limited(demo, model, verb, body, status, named):
    assert named in refusal(demo.post(model, verb, **body), status)


def test_a_larger_vocabulary_generates_fewer_tokens():
    model = SimpleNamespace(lexicon=SimpleNamespace(size=1_000_000))
    require_few_draws(model, 5000)
    with pytest.raises(TooLargeError, match="5,000 tokens"):
        require_few_draws(model, 5001)


def unbounded(schema, place):
    """The places in a request where a whole number or the outermost list has no upper limit."""
    if "$ref" in schema:
        place = schema["$ref"].rpartition("/")[2]
        schema = DOCUMENT["components"]["schemas"][place]
    if schema.get("type") in ("integer", "array") and not schema.keys() & {"maximum", "exclusiveMaximum", "maxItems"}:
        yield place
    for key, field in schema.get("properties", {}).items():
        yield from unbounded(field, f"{place}.{key}")
    for choice in schema.get("anyOf", []) + schema.get("oneOf", []):
        yield from unbounded(choice, place)
    if "$ref" in schema.get("items", {}):
        yield from unbounded(schema["items"], place)


def test_every_count_has_a_stated_limit():
    found = set()
    for operation in (operation for path in DOCUMENT["paths"].values() for operation in path.values()):
        for parameter in operation.get("parameters", []):
            found.update(unbounded(parameter["schema"], parameter["name"]))
        for content in operation.get("requestBody", {}).get("content", {}).values():
            found.update(unbounded(content["schema"], operation["operationId"]))
    assert found == {"cluster", "CompletionRequest.best_of", "EmbeddingRequest.dimensions"}  # these set no size


def test_the_longest_query_allowed_fits_in_a_url(demo):
    """The HTTP server refuses a URL over 64 KiB itself, and not in the service's words."""
    parameters = DOCUMENT["paths"]["/v1/models/{name}/restaurants"]["get"]["parameters"]
    texts = {entry["name"]: entry["schema"].get("anyOf", [entry["schema"]])[0] for entry in parameters}
    query = {name: "😍" * schema["maxLength"] for name, schema in texts.items() if "maxLength" in schema}
    assert set(query) == {"context", "word"}
    assert demo.get("/v1/models/python/restaurants", **query)["restaurants"]
