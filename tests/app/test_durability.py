"""Crashes, damage, a full disk, deletion and backups."""

import contextlib
import itertools
import os
import random
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from tests.service import Service, eventually, ok, refusal, run_command
from tests.texts import CATS, ENDLESS, zipf_lines
from wordprior.app.errors import ServiceError
from wordprior.app.settings import Settings
from wordprior.app.store.catalogue import SQLITE_FILE
from wordprior.app.store.files import named_files
from wordprior.app.store.presence import MISSED_BEATS
from wordprior.app.store.store import Store
from wordprior.app.store.tables import metadata
from wordprior.core.errors import InputError


@pytest.fixture
def own(tmp_path):
    with Service(tmp_path, keep_versions=3) as service:
        service.upload("cats", CATS)
        service.train("cats", "ngram", corpus="cats")
        yield service


def stored(service, pattern="*"):
    return sorted(service.data_dir.glob(f"files/*/{pattern}"))


def is_tidy(service):
    with contextlib.closing(Store(Settings(data_dir=service.data_dir))) as store, store.catalogue.read() as connection:
        named = named_files(connection)
    return named == {path.name for path in stored(service)} and len(list(service.data_dir.glob("scratch/*"))) == 1


def has_ended(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_killing_the_server_loses_nothing_and_leaves_nothing(own):
    numbers, acknowledged, jobs, choose = itertools.count(), [], [], random.Random(0)

    def write_until_killed():
        with contextlib.suppress(httpx.TransportError):
            for number in itertools.islice(numbers, 2000):
                own.upload("cats", [{"id": f"n{number}", "text": f"note {number}"}], method="POST")
                acknowledged.append(f"n{number}")

    with ThreadPoolExecutor(1) as pool:
        for attempt in range(3):
            writer = pool.submit(write_until_killed)
            time.sleep(choose.uniform(0.2, 0.6))
            jobs.append(own.submit(f"m{attempt}", "ngram", corpus="cats", auto_retrain=False))
            children = psutil.Process(own.process.pid).children(recursive=True)
            own.process.kill()
            writer.result()
            eventually(lambda children=children: all(map(has_ended, children)))
            own.start()
    present = {document["id"] for document in own.get("/v1/corpora/cats/documents", limit=10_000)["documents"]}
    assert acknowledged and present >= set(acknowledged)
    assert [(job["status"], job["version"]) for job in map(own.wait, jobs)] == [("succeeded", 1)] * 3
    eventually(lambda: not own.get("/v1/models/cats")["behind"] and is_tidy(own))


def test_killing_the_training_process_only_delays_its_job(own):
    own.upload("long", zipf_lines(5000))
    job = own.submit("m", "ngram", corpus="long", **ENDLESS | {"sweeps": 60})
    eventually(lambda: own.get(f"/v1/jobs/{job['id']}")["status"] == "running")
    for child in psutil.Process(own.process.pid).children():
        child.kill()
    assert (own.wait(job)["status"], own.get("/v1/models/m")["version"]) == ("succeeded", 1)


def test_stopping_the_whole_process_group_is_not_counted_as_a_crash(own):
    own.upload("long", zipf_lines(20_000))
    job = own.submit("m", "ngram", corpus="long", **ENDLESS)
    eventually(lambda: own.get(f"/v1/jobs/{job['id']}")["progress"] > 0)
    os.killpg(own.process.pid, signal.SIGTERM)
    own.process.wait()
    with contextlib.closing(sqlite3.connect(own.data_dir / SQLITE_FILE)) as connection:
        assert connection.execute("SELECT status, crashes FROM jobs WHERE model = 'm'").fetchall() == [("queued", 0)]


def test_a_process_taken_for_dead_cannot_commit_files_that_were_swept(tmp_path, monkeypatch):
    monkeypatch.setattr("wordprior.app.background.Loop._run", lambda self: None)
    stalled, other = Store(Settings(data_dir=tmp_path)), Store(Settings(data_dir=tmp_path))
    with stalled.files.draft() as draft:
        (draft.scratch / "part").write_text("data")
        name = draft.keep(draft.scratch / "part")
        other.files.sweep()
        assert other.files.path(name).exists()
        for _ in range(MISSED_BEATS):
            other.presence.beat()
        other.files.sweep()
        assert not other.files.path(name).exists()
        stalled.presence.beat()
        with pytest.raises(ServiceError, match="Send it again"), draft.commit():
            pass


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="needs Linux")
def test_a_full_disk_is_named_and_changes_nothing(own):
    own.upload("long", zipf_lines(20_000))
    server = psutil.Process(own.process.pid)
    for process in (server, *server.children()):
        process.rlimit(psutil.RLIMIT_FSIZE, (500_000, psutil.RLIM_INFINITY))
    assert "is full" in refusal(own.http.put("/v1/corpora/cats", content=CATS * 20_000), 507)
    assert "is full" in own.wait(own.submit("cats", "ngram", corpus="long"))["error"]
    assert (own.get("/v1/corpora/cats")["documents"], own.call("cats", "predict", context="")["version"]) == (3, 1)
    eventually(lambda: is_tidy(own))


@pytest.mark.parametrize("cause", ["checksum", "cannot be read"])
def test_a_damaged_model_says_so_and_the_others_serve(own, cause):
    [damaged] = stored(own, "*.model")
    own.train("sound", "ngram", corpus="cats")
    own.kill()
    damaged.write_bytes(damaged.read_bytes()[:-1] + b"\x55")
    if cause == "cannot be read":
        damaged.unlink()
        damaged.mkdir()
    own.start()
    assert cause in refusal(own.post("cats", "predict", context=""), 424)
    assert [bool(model["error"]) for model in own.get("/v1/models")["models"]] == [True, False]
    assert own.call("sound", "predict", context="")["predictions"]
    assert own.train("cats", "ngram", corpus="cats")["error"] is None


def test_versions_are_pinned_rolled_back_and_cleared_away(own):
    for order in (1, 2, 3):
        own.train("cats", "ngram", corpus="cats", order=order)
    assert [version["version"] for version in own.get("/v1/models/cats/versions")["versions"]] == [4, 3, 2]
    eventually(lambda: len(stored(own, "*.model")) == 3)
    pinned = ok(own.http.post("/v1/models/cats/predict?version=3", json={"context": "the"}))
    assert "versions" in refusal(own.http.post("/v1/models/cats/predict?version=1", json={"context": ""}), 404)
    assert ok(own.http.post("/v1/models/cats/rollback"))["options"]["order"] == 2
    assert own.call("cats", "predict", context="the") == pinned
    assert own.train("cats", "ngram", corpus="cats")["version"] == 5


def test_deleting_removes_the_text_from_the_disk(own):
    def files_with_secret():
        return [path for path in own.data_dir.rglob("*") if path.is_file() and b"qzxjsecret" in path.read_bytes()]

    own.upload("private", [{"id": "a", "text": "qzxjsecret"}, {"id": "b", "text": "other words"}])
    own.train("private-search", "index", corpus="private")
    own.train("private-words", "ngram", corpus="private")
    assert len(files_with_secret()) >= 2
    assert ok(own.http.delete("/v1/corpora/private"))["deleted_models"] == ["private-search"]
    assert own.call("private-words", "predict", context="other")["predictions"]
    ok(own.http.delete("/v1/models/private-words"))
    assert (files_with_secret(), len(stored(own))) == ([], 2)


def test_replaced_and_deleted_models_are_unmapped(own):
    def mapped():
        return {area.path for area in psutil.Process(own.process.pid).memory_maps() if ".model" in area.path}

    before = mapped()
    for kind, verb, body in [("ngram", "predict", {"context": "the", "topic": 1}), ("index", "similar", {"id": "no"})]:
        for _ in range(3):
            own.train("passing", kind, corpus="cats")
            assert own.post("passing", verb, **body).is_client_error
    assert len(mapped()) > len(before)
    ok(own.http.delete("/v1/models/passing"))
    eventually(lambda: mapped() == before)


def test_a_backup_of_a_running_service_restores_whole(own, tmp_path):
    expected = own.call("cats", "predict", context="the")
    own.kill()
    own.settings["trainers"] = 0
    own.start()
    job = own.submit("unfinished", "ngram", corpus="cats")
    run_command("backup", tmp_path / "backup", data_dir=own.data_dir)
    own.kill()
    restored = Service(tmp_path / "elsewhere")
    run_command("restore", tmp_path / "backup", data_dir=restored.data_dir)
    with restored:
        assert restored.call("cats", "predict", context="the") == expected
        assert restored.upload("cats", "one more\n", method="POST")["documents"] == 4
        assert restored.wait(job)["status"] == "succeeded"
    again = run_command("restore", tmp_path / "backup", data_dir=restored.data_dir, check=False)
    assert (again.returncode, b"already holds" in again.stderr) == (1, True)


def test_migrations_give_the_tables_and_a_newer_format_is_refused(tmp_path):
    with contextlib.closing(Store(Settings(data_dir=tmp_path))) as store, store.catalogue.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
    with contextlib.closing(sqlite3.connect(tmp_path / SQLITE_FILE)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '999'")
    with pytest.raises(InputError, match="newer release"):
        Store(Settings(data_dir=tmp_path))
