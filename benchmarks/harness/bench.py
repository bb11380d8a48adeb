"""What a family of benchmarks works with: a service, text, and ways to measure and record."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import httpx
import orjson
import psutil

from benchmarks.harness.measures import peak_memory, request_rate, seconds
from benchmarks.harness.report import Row
from benchmarks.harness.text import Tagged, Text, generate, generate_tagged, own_text
from tests.service import Service, eventually, free_port

_JSON = {"content-type": "application/json"}
_CONNECTIONS = 4


class Training(NamedTuple):
    seconds: float
    """From the request until the model is served."""
    peak_bytes: int
    """Of the training process."""
    model: dict[str, Any]


class Bench:
    """`service` has `upload`, `call`, `get` and `command`; `folder` is for scratch files."""

    def __init__(self, family: str, rows: list[Row], scale: float = 1, data: Path | None = None) -> None:
        self.family, self.rows, self.scale, self.data = family, rows, scale, data
        self._temporary = tempfile.TemporaryDirectory(prefix="wordprior-bench-")
        self.folder = Path(self._temporary.name)
        self.service = Service(self.folder)
        self._closing = ExitStack()

    def __enter__(self) -> Self:
        self.service.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()
        self.service.__exit__()
        self._temporary.cleanup()

    def scaled(self, size: int) -> int:
        return max(1, round(size * self.scale))

    def text(self, tokens: int, script: str = "latin", seed: int = 0) -> Text:
        """About `tokens` words, times the scale. Train on seed 0 and test on another.

        The user's own text, if there is any, stands in for the default script, as far as it reaches.
        """
        if self.data and script == "latin":
            return own_text(self.data, self.scaled(tokens), seed)
        return generate(self.scaled(tokens), script, seed)

    def tagged(self, tokens: int, script: str = "latin", seed: int = 0, tags: int = 17) -> list[Tagged]:
        """Generated sentences as (tokens, tags)."""
        return generate_tagged(self.scaled(tokens), script, seed, tags)

    def train(self, name: str, kind: str, **options: object) -> Training:
        """The first training of a kind may compile its kernels: train a tiny model of it first."""
        server = psutil.Process(self.service.process.pid)
        with peak_memory(lambda: server.children(recursive=True)) as peak:
            start = time.perf_counter()
            model = self.service.train(name, kind, **options)
            elapsed = time.perf_counter() - start
        return Training(elapsed, peak.bytes, model)

    def prepared(self, model: str, verb: str, **body: object) -> Callable[[], httpx.Response]:
        """A request to time: the client's own encoding and decoding of JSON are left out."""
        content = orjson.dumps(body)

        def send() -> httpx.Response:
            response = self.service.http.post(f"/v1/models/{model}/{verb}", content=content, headers=_JSON)
            if not response.is_success:
                raise RuntimeError(f"{verb} answered {response.status_code}: {response.text[:300]}")
            return response

        return send

    def command(self, *arguments: object, stdin: bytes = b"") -> Callable[[], object]:
        """A run of `wordprior` against the service, to time."""
        return lambda: self.service.command(*arguments, stdin=stdin)

    def rate(self, model: str, verb: str, bodies: list[dict[str, Any]]) -> float:
        """Requests per second, going round the bodies."""
        encoded = [orjson.dumps(body) for body in bodies]
        return request_rate(self.service.port, f"/v1/models/{model}/{verb}", encoded, 2, _CONNECTIONS)

    @cached_property
    def empty_rate(self) -> float:
        """Requests per second of a FastAPI route that does nothing."""
        return request_rate(self._empty_port, "/", [b"{}"], 2, _CONNECTIONS)

    def carrying(self, reply: httpx.Response) -> float:
        """Seconds for a route that only reads the same request and sends as many bytes back."""
        asked, url = reply.request, f"http://127.0.0.1:{self._empty_port}/carry?reply_bytes={len(reply.content)}"
        return seconds(lambda: self.service.http.post(url, content=asked.content, headers=asked.headers), 5)

    @cached_property
    def _empty_port(self) -> int:
        port = free_port()
        command = [sys.executable, "-m", "uvicorn", "benchmarks.harness.empty_app:app", "--log-level=warning"]
        server = subprocess.Popen([*command, f"--port={port}"], cwd=Path(__file__).parents[2])
        self._closing.enter_context(server)
        self._closing.callback(server.kill)
        eventually(psutil.Process(server.pid).net_connections)
        return port

    def compare(
        self,
        what: str,
        ours: Callable[[], object] | float,
        peer: str,
        theirs: Callable[[], object] | float,
        floor: float | None = None,
        repeats: int = 3,
    ) -> None:
        """Records two times. Each is work to run, or seconds already measured.

        A request that is not twice as fast as its peer also gets the time that carrying it takes.
        """
        our_time, their_time = (seconds(side, repeats) if callable(side) else side for side in (ours, theirs))
        reply = ours() if callable(ours) and their_time / 2 < our_time < 2 else None
        carrying = self.carrying(reply) if isinstance(reply, httpx.Response) else None
        self.record(what, our_time, peer, their_time, "s", floor=floor, carrying=carrying)

    def compare_rate(
        self, what: str, model: str, verb: str, bodies: list[dict[str, Any]], floor: float | None = None
    ) -> None:
        """Records the request rate of a verb beside that of an empty route."""
        ours, theirs = self.rate(model, verb, bodies), self.empty_rate
        self.record(what, ours, "an empty FastAPI route", theirs, "requests/s", higher_is_better=True, floor=floor)

    def record(
        self,
        what: str,
        ours: float,
        peer: str,
        theirs: float,
        unit: str,
        higher_is_better: bool = False,
        floor: float | None = None,
        carrying: float | None = None,
    ) -> None:
        """Any figure beside a peer's or a stated target. A ratio under `floor` fails the run, at scale 1 only."""
        floor = floor if self.scale == 1 and not self.data else None
        self.rows.append(Row(self.family, what, ours, peer, theirs, unit, higher_is_better, floor, carrying))
        print(self.rows[-1].markdown(), file=sys.stderr, flush=True)
