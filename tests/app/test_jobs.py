import threading
import time
from contextlib import closing

import orjson
import pytest

from tests.service import Service, eventually, ok, refusal
from tests.texts import CATS, ENDLESS, zipf_lines
from wordprior.app.jobs import leases, records
from wordprior.app.settings import Settings
from wordprior.app.store.store import Store


def best_word(service, model, context):
    return service.call(model, "predict", context=context, top_k=1)["predictions"][0]["word"]


def test_a_job_that_has_succeeded_is_being_served(service):
    service.upload("served", CATS)
    for version in (1, 2):
        reply = service.http.put("/v1/models/served?wait=60", json={"kind": "ngram", "corpus": "served"})
        job = service.wait(ok(reply))
        assert (job["status"], job["progress"], job["version"]) == ("succeeded", 1, version)
        assert service.call("served", "predict", context="the")["version"] == version
    assert reply.status_code == 200


def test_a_change_retrains_only_the_models_that_follow_it_and_no_request_fails(service):
    service.upload("changing", CATS)
    service.train("following", "ngram", corpus="changing", order=3)
    service.train("fixed", "ngram", corpus="changing", auto_retrain=False)
    [job] = service.upload("changing", "the cat sings\n" * 50, method="POST")["jobs"]
    eventually(lambda: best_word(service, "following", "the cat") == "sings")
    assert (service.wait(job)["version"], job["model"]) == (2, "following")
    following, fixed = service.get("/v1/models/following"), service.get("/v1/models/fixed")
    assert (following["options"]["order"], following["behind"], fixed["version"], fixed["behind"]) == (
        3,
        False,
        1,
        True,
    )


def test_a_burst_of_writes_shares_its_trainings(service):
    service.upload("burst", CATS)
    service.train("burst", "ngram", corpus="burst")
    jobs = {}
    for number in range(100):
        [job] = service.upload("burst", f"word{number}\n", method="POST")["jobs"]
        jobs[job["id"]] = job
    assert len(jobs) < 20
    assert service.wait(job)["status"] == "succeeded"
    assert not service.call("burst", "probability", context="", words=["word99"])["predictions"][0].get("unknown")


def test_a_steady_stream_does_not_put_training_off(tmp_path, monkeypatch):
    clock = 1000.0
    monkeypatch.setattr(time, "time", lambda: clock)
    with closing(Store(Settings(data_dir=tmp_path))) as store, store.catalogue.write() as connection:
        first = records.submit(connection, "m", "request", ["corpus:c"], 9, options={}, auto_retrain=True)
        for _ in range(100):
            clock += 0.2
            [retraining] = records.retrain_readers(connection, "corpus:c")
        assert leases.next_due(connection).id == first
        assert records.get(connection, retraining).not_before < clock


def test_a_cancelled_job_stops_and_the_old_version_serves_on(service):
    service.upload("long", zipf_lines(20_000))
    service.train("cancelled", "ngram", corpus="long", order=2)
    job = service.submit("cancelled", "ngram", corpus="long", **ENDLESS)
    eventually(lambda: service.get(f"/v1/jobs/{job['id']}")["progress"] > 0)
    assert ok(service.http.delete(f"/v1/jobs/{job['id']}"))["status"] == "cancelled"
    assert service.call("cancelled", "predict", context="w1")["version"] == 1
    assert service.train("cancelled", "ngram", corpus="long", order=1)["version"] == 2


def test_a_model_in_its_first_training_says_so_and_can_be_deleted(service):
    service.upload("long", zipf_lines(20_000))
    job = service.submit("unborn", "ngram", corpus="long", **ENDLESS)
    assert "still in training" in refusal(service.post("unborn", "predict", context=""), 409)
    ok(service.http.delete("/v1/models/unborn"))
    assert service.wait(job)["status"] == "cancelled"
    refusal(service.post("unborn", "predict", context=""), 404)


def test_a_failure_says_why(service):
    service.upload("nothing", [])
    job = service.wait(service.submit("failing", "ngram", corpus="nothing"))
    assert (job["status"], "has no documents" in job["error"]) == ("failed", True)
    assert "absent" in refusal(service.http.put("/v1/models/m", json={"kind": "ngram", "corpus": "absent"}), 404)


def test_a_corpus_is_scored_as_its_texts_are_and_follows_its_model(service):
    text = zipf_lines(30_000)
    service.upload("judged", text)
    service.upload("judge", zipf_lines(500, seed=1))
    service.train("judge", "ngram", corpus="judge", order=2)
    metrics = service.train("judged", "scores", corpus="judged", model="judge")["metrics"]
    expected = service.call("judge", "score", texts=text.splitlines())
    rows = list(map(orjson.loads, service.http.get("/v1/models/judged/scores").text.splitlines()))
    assert [row["logprob"] for row in rows] == [result["logprob"] for result in expected["results"]]
    assert metrics["perplexity"] == pytest.approx(expected["perplexity"])

    service.train("judge", "ngram", corpus="judge", order=1)
    eventually(lambda: service.get("/v1/models/judged")["version"] == 2)
    cycle = {"kind": "scores", "corpus": "judge", "model": "judged"}
    assert "from itself" in refusal(service.http.put("/v1/models/judge", json=cycle), 422)


@pytest.mark.parametrize(("limit", "cause"), [({"job_memory": "20MB"}, "memory"), ({"job_seconds": 0.2}, "time")])
def test_a_job_past_a_limit_fails_and_the_service_goes_on(tmp_path, limit, cause):
    with Service(tmp_path, **limit) as service:
        service.upload("long", zipf_lines(20_000))
        assert f"ran out of {cause}" in service.wait(service.submit("m", "ngram", corpus="long", **ENDLESS))["error"]
        assert service.upload("long", CATS)["documents"] == 3


def test_the_queue_has_a_limit_and_a_stop_ends_a_wait(tmp_path):
    with Service(tmp_path, max_queued_jobs=1, trainers=0) as service:
        service.upload("c", CATS)
        job = service.submit("a", "ngram", corpus="c")
        assert "MAX_QUEUED_JOBS" in refusal(
            service.http.put("/v1/models/b", json={"kind": "ngram", "corpus": "c"}), 429
        )
        threading.Timer(1, service.process.terminate).start()
        assert service.get(f"/v1/jobs/{job['id']}", wait=60)["status"] == "queued"
        service.process.wait()
        assert not list(service.data_dir.glob("scratch/*"))
