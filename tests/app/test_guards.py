"""Hosts, origins, keys, limits, logs and metrics."""

import httpx
import orjson
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.service import Service, eventually, ok, refusal, run_command
from tests.texts import CATS
from wordprior.app.errors import ServiceError
from wordprior.app.http.access import check_host
from wordprior.app.routes.language import predict
from wordprior.app.routes.verbs import verb_at
from wordprior.app.settings import Settings

ADMIN_KEY = "an-admin-key-for-tests"
SITE = "https://site.example"


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    limits = {"max_body": "10KB", "max_upload": "100KB", "model_memory": 1, "access_log": True}
    with Service(
        tmp_path_factory.mktemp("guarded"), api_key=ADMIN_KEY, allowed_origins=SITE, workers=2, **limits
    ) as own:
        own.upload("cats", CATS)
        own.train("open", "ngram", corpus="cats")
        own.train("closed", "ngram", corpus="cats", order=1)
        yield own


def ask(service, method, path, key=None, **options):
    """On a connection of its own, so that either worker may answer."""
    headers = options.pop("headers", {}) | ({"authorization": f"Bearer {key}"} if key else {})
    with httpx.Client(base_url=service.url, trust_env=False, verify=False, timeout=120) as http:
        return http.request(method, path, headers=headers, **options)


def counted(service, name, **labels):
    families = text_string_to_metric_families(service.http.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples if sample.name == name)
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


def test_a_foreign_host_or_origin_is_refused(service):
    assert "ALLOWED_HOSTS" in refusal(service.http.get("/v1/corpora", headers={"host": "other.invalid"}), 403)
    for origin in ("https://other.invalid", "null", "http://127.0.0.1:1"):
        assert "ALLOWED_ORIGINS" in refusal(service.http.get("/v1/corpora", headers={"origin": origin}), 403)
    ok(service.http.get("/v1/corpora", headers={"origin": service.url}))


def test_another_address_is_served_only_with_a_key(tmp_path):
    refused = run_command("serve", "--host", "0.0.0.0", data_dir=tmp_path, check=False)
    assert (refused.returncode, b"WORDPRIOR_API_KEY" in refused.stderr) == (1, True)
    outside = {"server": ("192.0.2.1", 80), "path": "/v1/models"}  # as when uvicorn is started by hand
    with pytest.raises(ServiceError, match="API_KEY"):
        check_host(Settings(), outside, {b"host": b"localhost"})
    check_host(Settings(host="0.0.0.0", api_key="k"), outside, {b"host": b"any.example"})
    with pytest.raises(ServiceError, match="ALLOWED_HOSTS"):
        check_host(Settings(host="0.0.0.0", api_key="k", allowed_hosts="a.example"), outside, {b"host": b"b.example"})


@pytest.mark.parametrize(
    ("method", "path", "content", "status", "cause"),
    [
        ("GET", "/nowhere", "", 404, "/docs"),
        ("PATCH", "/v1/corpora", "", 405, "Not Allowed"),
        ("PUT", "/v1/corpora/-bad", "x", 422, "name"),
        ("PUT", "/v1/corpora/c?text_feild=a", "x", 422, "text_feild"),
        ("PUT", "/v1/models/m", '{"kind": "oracle"}', 422, "ngram"),
        ("PUT", "/v1/models/m", "{", 422, "not valid JSON"),
        ("PUT", "/v1/models/m", " " * 20_000, 413, "MAX_BODY"),
        ("PUT", "/v1/corpora/c", "a\n" * 100_000, 413, "MAX_UPLOAD"),
        ("POST", "/v1/models/absent/predict", "{}", 404, "absent"),
        ("POST", "/v1/models/open/search", "{}", 400, "predict"),
        ("POST", "/v1/models/open/levitate", "{}", 400, "predict"),
        ("POST", "/v1/models/open/predict", '{"topk": 3}', 422, "topk"),
        ("POST", "/v1/models/open/predict?top_k=3", "{}", 422, "top_k"),
        ("POST", "/v1/models/open/predict", '{"top_k": NaN}', 422, "not valid JSON"),
        ("POST", "/v1/models/open/predict", r'{"context": "\ud800"}', 422, "surrogate"),
        ("POST", "/v1/models/open/predict", "[" * 5000, 422, "not valid JSON"),
        ("POST", "/v1/models/open/predict", iter([b" " * 6000] * 2), 413, "MAX_BODY"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_every_error_names_its_cause(guarded, method, path, content, status, cause):
    assert cause in refusal(guarded.http.request(method, path, content=content), status)


def test_a_query_key_reaches_only_its_models_verbs_until_revoked(guarded):
    made = ok(guarded.http.post("/v1/keys", json={"models": ["open"]}))
    key, body = made["key"], {"context": "the"}
    for _ in range(6):
        assert ok(ask(guarded, "POST", "/v1/models/open/predict", key, json=body))["predictions"]
    beyond = ["POST /v1/models/closed/predict", "POST /v1/models/open/rollback", "POST /v1/keys", "GET /metrics"]
    beyond += ["GET /v1/corpora", "GET /v1/models/open/file", "GET /v1/models/open/arpa", "DELETE /v1/models/open"]
    for call in beyond:
        refusal(ask(guarded, *call.split(), key, json=body), 403)
        refusal(ask(guarded, *call.split(), json=body), 401)
    refusal(ask(guarded, "POST", "/openai/v1/completions", key, json={"model": "closed", "prompt": "a"}), 403)
    assert [model["id"] for model in ok(ask(guarded, "GET", "/openai/v1/models", key))["data"]] == ["open"]
    assert not any(key.encode() in path.read_bytes() for path in guarded.data_dir.rglob("*") if path.is_file())

    ok(guarded.http.delete(f"/v1/keys/{made['id']}"))
    for _ in range(6):
        refusal(ask(guarded, "POST", "/v1/models/open/predict", key, json=body), 401)


def test_a_query_key_reaches_only_the_version_being_served(guarded):
    for _ in range(2):
        guarded.train("twice", "ngram", corpus="cats")
    key = ok(guarded.http.post("/v1/keys", json={"models": ["twice"]}))["key"]
    assert ok(ask(guarded, "POST", "/v1/models/twice/predict?version=2", key))["version"] == 2
    assert ok(ask(guarded, "POST", "/v1/models/twice/predict?version=1", ADMIN_KEY))["version"] == 1
    refusal(ask(guarded, "POST", "/v1/models/twice/predict?version=1", key), 403)


def test_a_verb_is_found_only_under_the_models_path():
    assert verb_at("/v1/models/open/predict")[1].handle is predict
    assert verb_at("open/predict") is None


def test_an_allowed_origin_gets_through_its_preflight(guarded):
    headers = {"origin": SITE, "access-control-request-method": "POST"}
    preflight = ask(guarded, "OPTIONS", "/v1/models/open/predict", headers=headers)
    assert (preflight.status_code, preflight.headers["access-control-allow-origin"]) == (204, SITE)
    assert ask(guarded, "GET", "/v1/models", headers=headers).headers["access-control-allow-origin"] == SITE


def test_every_worker_serves_a_new_version_once_its_job_has_succeeded(guarded):
    version = guarded.train("closed", "ngram", corpus="cats", order=1)["version"]
    replies = [ok(ask(guarded, "POST", "/v1/models/closed/predict", ADMIN_KEY, json={})) for _ in range(8)]
    assert {reply["version"] for reply in replies} == {version}


def test_models_past_the_memory_budget_come_back_on_demand(guarded):
    for model in ("open", "closed", "open"):
        assert guarded.call(model, "predict", context="the")["model"] == model
        assert counted(guarded, "wordprior_loaded_models") == 1


def test_requests_are_counted_over_all_workers(guarded):
    before = counted(guarded, "wordprior_request_seconds_count", route="/v1/corpora", status="200")
    for _ in range(8):
        ok(ask(guarded, "GET", "/v1/corpora", ADMIN_KEY))
    eventually(
        lambda: counted(guarded, "wordprior_request_seconds_count", route="/v1/corpora", status="200") == before + 8, 5
    )
    assert counted(guarded, "wordprior_jobs", status="succeeded") >= 2


def test_logs_have_request_ids_but_no_text_or_keys(guarded):
    guarded.post("open", "predict", context="confidential", confidential=1)
    guarded.http.get("/v1/corpora/cats/documents/confidential?q=confidential", headers={"x-request-id": "trace-1"})
    [line] = eventually(lambda: [line for line in guarded.log.read_text().splitlines() if "trace-1" in line])
    assert orjson.loads(line).items() >= {"status": 404, "method": "GET", "event": "request"}.items()
    assert not any(secret in guarded.log.read_text() for secret in ("confidential", ADMIN_KEY, "wpq_"))
