"""A real cluster on loopback: PostgreSQL, SeaweedFS, a Dask scheduler, two workers and two replicas."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile

import httpx
import pytest

from tests.service import COMMAND, Service, environment, eventually, free_port


class Cluster(contextlib.ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def start(self):
        scheduler = free_port()
        self.settings = {
            "database_url": self._start_database(),
            "storage_url": self._start_bucket(),
            "dask_scheduler": f"tcp://127.0.0.1:{scheduler}",
            "trainers": 1,
        }
        listening = ["--host", "127.0.0.1", "--port", scheduler, "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        self._spawn("scheduler", [sys.executable, "-m", "dask", "scheduler", *listening])
        self.workers = {name: self._start_worker(name) for name in ("worker-a", "worker-b")}
        self.replicas = [self.enter_context(Service(self.folder / name, **self.settings)) for name in "ab"]

    def _start_worker(self, name):
        settings = environment(data_dir=self.folder / name, **self.settings)
        return self._spawn(name, [*COMMAND, "worker", "--host", "127.0.0.1"], env=settings)

    def database(self, *action):
        self._as_database_user("pg_ctl", "--wait", "--log", f"{self._database}/log", *action)

    def objects(self):
        from obstore.store import S3Store

        bucket = S3Store.from_url(self.settings["storage_url"], client_options={"allow_http": True})
        return [entry["path"] for entry in bucket.list().collect()]

    def _spawn(self, name, command, **options):
        with (self.folder / f"{name}.log").open("ab") as log:
            process = subprocess.Popen(
                list(map(str, command)), stdout=log, stderr=log, start_new_session=True, **options
            )
        self.callback(self.kill, process)
        return process

    @staticmethod
    def kill(process):
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def _as_database_user(self, program, *arguments):
        user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL will not run as root
        command = [program, "-D", f"{self._database}/data", *arguments]
        subprocess.run(command, user=user, cwd="/", check=True, stdout=subprocess.DEVNULL)

    def _start_database(self):
        self._database, port = self.enter_context(tempfile.TemporaryDirectory()), free_port()
        if os.geteuid() == 0:
            shutil.chown(self._database, "nobody")
        self._as_database_user("initdb", "--username", "wordprior", "--auth", "trust", "--encoding", "UTF8")
        self.listening = ("-o", f"-h 127.0.0.1 -p {port} -k {self._database}")
        self.database("start", *self.listening)
        self.callback(self.database, "stop", "--mode", "immediate")
        return f"postgresql://wordprior@127.0.0.1:{port}/postgres"

    def _start_bucket(self):
        ports = {
            f"{part}.port{side}": free_port() for part in ("master", "volume", "filer", "s3") for side in ("", ".grpc")
        }
        flags = ports | {"ip": "127.0.0.1", "ip.bind": "127.0.0.1", "dir": self.folder, "s3.port.iceberg": 0}
        flags |= {"master.telemetry": "false", "master.volumeSizeLimitMB": 64, "volume.max": 100}
        endpoint = f"http://127.0.0.1:{ports['s3.port']}"
        access = {"ENDPOINT_URL": endpoint, "ACCESS_KEY_ID": "test", "SECRET_ACCESS_KEY": "test"}
        patch = self.enter_context(pytest.MonkeyPatch.context())
        for name, value in access.items():
            patch.setenv(f"AWS_{name}", value)
        self._spawn("bucket", ["weed", "server", "-s3", *(f"-{name}={value}" for name, value in flags.items())])

        def listening():
            with contextlib.suppress(httpx.TransportError):
                return httpx.get(endpoint, trust_env=False)

        eventually(listening)
        addresses = [
            f"-{part}=127.0.0.1:{ports[f'{part}.port']}.{ports[f'{part}.port.grpc']}" for part in ("master", "filer")
        ]
        subprocess.run(
            ["weed", "shell", *addresses], input=b"s3.bucket.create -name wordprior\n", check=True, timeout=60
        )
        return "s3://wordprior"


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as running:
        running.start()
        yield running
