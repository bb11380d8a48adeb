import threading
import time
from contextlib import contextmanager

import psutil
import pytest

from tests.service import Service, eventually, ok, refusal, run_command
from tests.texts import CATS, ENDLESS, zipf_lines

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def replicas(cluster):
    one, other = cluster.replicas
    one.upload("cats", CATS)
    one.upload("long", zipf_lines(10_000))
    one.train("cats", "ngram", corpus="cats")
    return one, other


@contextmanager
def answering_throughout(replica):
    statuses, stop = [], threading.Event()

    def ask():
        while not stop.wait(0.02):
            statuses.append(None)
            statuses[-1] = replica.post("cats", "predict", context="the").status_code

    asking = threading.Thread(target=ask)
    asking.start()
    try:
        yield
    finally:
        stop.set()
        asking.join()
    assert set(statuses) == {200}


def start_long_job(replica, name):
    job = replica.submit(name, "ngram", corpus="long", **ENDLESS | {"sweeps": 100})
    eventually(lambda: replica.get(f"/v1/jobs/{job['id']}")["progress"] > 0)
    return job


def assert_published_once(replica, job):
    assert replica.wait(job)["status"] == "succeeded"
    assert len(replica.get(f"/v1/models/{job['model']}/versions")["versions"]) == 1


def test_what_one_replica_trains_the_other_serves(replicas):
    one, other = replicas
    assert other.call("cats", "predict", context="the") == one.call("cats", "predict", context="the")
    [job] = other.upload("cats", "the cat sings\n" * 20, method="POST")["jobs"]
    version = other.wait(job)["version"]
    assert one.call("cats", "predict", context="the cat")["version"] == version
    assert not psutil.Process(one.process.pid).children()


def test_a_deletion_reaches_every_replica_and_disk(cluster, replicas):
    one, other = replicas
    before = len(cluster.objects())
    one.upload("notes", [{"id": "a", "text": "red fox"}, {"id": "b", "text": "red hen"}])
    one.train("notes", "index", corpus="notes", auto_retrain=False)
    ok(one.http.delete("/v1/corpora/notes/documents/a"))
    assert [hit["id"] for hit in other.call("notes", "search", query="red")["hits"]] == ["b"]
    ok(other.http.delete("/v1/corpora/notes"))
    refusal(one.post("notes", "search", query="red"), 404)
    eventually(lambda: len(cluster.objects()) <= before)
    eventually(lambda: len({path.name for path in cluster.folder.glob("**/files/*/*")}) <= before)


def test_split_counting_and_scoring_match_one_machine(cluster, replicas, service):
    from distributed import Client, get_task_stream

    text, results = zipf_lines(40_000), []
    with Client(cluster.settings["dask_scheduler"]), get_task_stream() as tasks:
        for where in (replicas[0], service):
            where.upload("split", text)
            where.train("split", "ngram", corpus="split")
            where.train("split-scores", "scores", corpus="split", model="split")
            results.append(
                [where.http.get(f"/v1/models/{path}").content for path in ("split/arpa", "split-scores/scores")]
            )
    assert results[0] == results[1]
    assert sum(task["key"].startswith("call") for task in tasks.data) >= 4


def test_a_job_outlives_its_worker(cluster, replicas):
    one, other = replicas
    with answering_throughout(other):
        job = start_long_job(one, "orphan")
        [busy] = [name for name in cluster.workers if list(cluster.folder.glob(f"{name}/scratch/*/"))]
        cluster.kill(cluster.workers[busy])
        assert_published_once(other, job)


def test_a_job_outlives_the_replica_that_took_it(replicas):
    one, other = replicas
    with answering_throughout(other):
        job = start_long_job(one, "widowed")
        one.kill()
        assert_published_once(other, job)
    one.start()
    assert one.call("widowed", "predict", context="w1")["version"] == 1


def test_a_job_outlives_a_restart_of_the_database(cluster, replicas):
    one, other = replicas
    with answering_throughout(one), answering_throughout(other):
        job = start_long_job(one, "patient")
        cluster.database("stop", "--mode", "immediate")
        assert "catalogue" in refusal(one.http.get("/v1/corpora"), 503)
        time.sleep(5)
        cluster.database("start", *cluster.listening)
        assert_published_once(other, job)


def test_a_cluster_backs_up_to_a_folder_that_serves(cluster, replicas, tmp_path):
    alone = Service(tmp_path)
    run_command("backup", alone.data_dir, data_dir=tmp_path / "cache", **cluster.settings)
    with alone:
        assert alone.call("cats", "predict", context="the") == replicas[0].call("cats", "predict", context="the")
