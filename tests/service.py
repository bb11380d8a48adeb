"""A real service on a free loopback port, for tests and benchmarks."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import orjson

COMMAND = [sys.executable, "-m", "wordprior.app.cli.main"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition, seconds=120):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def ok(response):
    """The reply's JSON, which must be a success."""
    assert response.is_success, f"{response.request.method} {response.url.path}: {response.status_code} {response.text}"
    return orjson.loads(response.content or b"null")


def refusal(response, status):
    """The message of an error, which must have this status."""
    assert response.status_code == status, response.text
    assert response.json()["error"]["code"]
    return response.json()["error"]["message"]


def environment(**settings):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("WORDPRIOR_") or k == "WORDPRIOR_CACHE_DIR"}
    return inherited | {f"WORDPRIOR_{name.upper()}": str(value) for name, value in settings.items()}


def run_command(*arguments, stdin=b"", check=True, **settings):
    """Runs `wordprior`, and returns the finished process with its output as bytes."""
    command = [*COMMAND, *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, env=environment(**settings), timeout=900)
    assert not check or done.returncode == 0, done.stderr.decode()
    return done


class Service:
    """Keyword arguments are settings: `Service(folder, max_body="1KB")`."""

    def __init__(self, folder, **settings):
        self.data_dir, self.log, self.port = Path(folder, "data"), Path(folder, "service.log"), free_port()
        self.settings = {"data_dir": self.data_dir, "port": self.port} | settings
        self.url = f"http://127.0.0.1:{self.port}"
        headers = {"authorization": f"Bearer {settings['api_key']}"} if "api_key" in settings else {}
        limits = httpx.Limits(keepalive_expiry=2)  # uvicorn hangs up at 5 s
        self.http = httpx.Client(base_url=self.url, headers=headers, timeout=900, limits=limits, trust_env=False)

    def start(self):
        self.log.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [*COMMAND, "serve"], env=environment(**self.settings), stdout=log, stderr=log, start_new_session=True
            )
        try:
            eventually(self._is_ready, 900)
        except BaseException:
            self.kill()
            raise
        return self

    def _is_ready(self):
        assert self.process.poll() is None, self.log.read_text()
        with contextlib.suppress(httpx.TransportError):
            return self.http.get("/health").is_success
        return False

    def kill(self):
        """kill -9 of the server and all its children."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    __enter__ = start

    def __exit__(self, *_):
        self.kill()
        self.http.close()

    def get(self, path, **query):
        return ok(self.http.get(path, params=query))

    def upload(self, name, content, filename="corpus.txt", method="PUT", **query):
        """`content` is a file's text or bytes, or a list of documents."""
        if isinstance(content, list):
            content, filename = orjson.dumps(content), "corpus.json"
        query["filename"] = filename
        return ok(self.http.request(method, f"/v1/corpora/{name}", content=content, params=query))

    def wait(self, job):
        """The job, once it has ended."""
        while job["status"] in ("queued", "running"):
            job = self.get(f"/v1/jobs/{job['id']}", wait=30)
        return job

    def submit(self, name, kind, **options):
        return ok(self.http.put(f"/v1/models/{name}", json={"kind": kind, **options}))

    def train(self, name, kind, **options):
        """The model's description, once it is served."""
        job = self.wait(self.submit(name, kind, **options))
        assert job["status"] == "succeeded", f"{job['error']}\n{self.log.read_text()[-3000:]}"
        return self.get(f"/v1/models/{name}")

    def post(self, model, verb, **body):
        return self.http.post(f"/v1/models/{model}/{verb}", content=orjson.dumps(body))

    def call(self, model, verb, **body):
        return ok(self.post(model, verb, **body))

    def command(self, *arguments, **options):
        """Runs `wordprior` against this service."""
        key = {"api_key": self.settings["api_key"]} if "api_key" in self.settings else {}
        return run_command(*arguments, url=self.url, **key, **options)
