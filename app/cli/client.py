"""What commands ask of the service."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

import httpx
import orjson

from wordprior.app.cli import connection, output
from wordprior.app.cli.output import CommandError

Json = dict[str, Any]

CHUNK_BYTES = 2**20


def path_of(collection: str, name: str, *rest: str) -> str:
    return "/".join(("/v1", collection, quote(name, safe=""), *rest))


def given(values: Mapping[str, object]) -> Json:
    """Leaves out what the user did not give, so that the service's own defaults hold."""
    return {key: value for key, value in values.items() if value is not None}


def _accepted(response: httpx.Response) -> httpx.Response:
    if response.is_success:
        return response
    try:
        raise CommandError(orjson.loads(response.read())["error"]["message"])
    except (ValueError, LookupError, TypeError):
        raise CommandError(f"{response.url} answered {response.status_code}. Is it wordprior?") from None


@dataclass
class Client:
    http: httpx.Client
    as_json: bool = False

    @classmethod
    @contextmanager
    def connect(cls, url: str | None, data_dir: Path | None, *, as_json: bool, trains: bool) -> Iterator["Client"]:
        url = url or connection.running_server(data_dir)
        try:
            with connection.http_client(url) if url else connection.private_server(data_dir, trains=trains) as http:
                yield cls(http, as_json)
        except (httpx.TransportError, httpx.InvalidURL) as error:
            raise CommandError(f"The service at {url} cannot be reached: {error}") from error

    def request(self, method: str, path: str, body: object = None, **query: object) -> Json:
        content = None if body is None else orjson.dumps(body)
        response = _accepted(self.http.request(method, path, content=content, params=given(query)))
        return dict(orjson.loads(response.content or b"{}"))

    def call(self, model: str, verb: str, **body: object) -> Json:
        return self.request("POST", path_of("models", model, verb), given(body))

    def pinned(self, model: str, verb: str) -> Callable[..., Json]:
        """A verb that keeps to the version which first answered, for answers that cannot be compared across them."""
        first: dict[str, int] = {}

        def ask(**body: object) -> Json:
            reply = self.request("POST", path_of("models", model, verb), given(body), **first)
            return reply if first.setdefault("version", reply["version"]) == reply["version"] else ask(**body)

        return ask

    @contextmanager
    def stream(self, method: str, path: str, body: object = None, **query: object) -> Iterator[httpx.Response]:
        content = None if body is None else orjson.dumps(body)
        with self.http.stream(method, path, content=content, params=given(query)) as response:
            yield _accepted(response)

    def upload(self, method: str, path: str, file: IO[bytes], size: int | None = None, **query: object) -> Json:
        def chunks() -> Iterator[bytes]:
            sent = 0
            while chunk := file.read(CHUNK_BYTES):
                sent += len(chunk)
                progress("uploading", sent / size if size else 0)
                yield chunk
            progress("reading", 1)

        with output.progress_bar() as progress:
            return dict(_accepted(self.http.request(method, path, content=chunks(), params=given(query))).json())

    def finish(self, job: Json) -> Json:
        """Follows a job to its success. Ctrl-C cancels it."""
        try:
            with output.progress_bar() as progress:
                while job["status"] in ("queued", "running"):
                    progress(job["stage"] or job["status"], job["progress"])
                    job = self.request("GET", path_of("jobs", job["id"]), wait=0.25)
        except KeyboardInterrupt:
            self.request("DELETE", path_of("jobs", job["id"]))
            raise
        if job["status"] != "succeeded":
            raise CommandError(job["error"] or f"The job was {job['status']}.")
        return job

    def show(self, reply: object, rows: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> None:
        """The whole reply with --json, and otherwise a table."""
        if self.as_json:
            output.write_json_lines([reply])
        else:
            output.write_table(rows, columns)
