"""Says where the service is once it is ready, and fills an empty one with the demo, through the API like any client."""

import io
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx

from wordprior.app.cli.client import Client, path_of
from wordprior.app.cli.connection import http_client
from wordprior.app.cli.output import CommandError
from wordprior.app.folders import instance_of

FIRST_MODEL = "python"


def welcome(url: str, data_dir: Path, demo: bool) -> None:
    with http_client(url) as http, suppress(httpx.TransportError):  # the service is stopping
        client = Client(http)
        while _ready_instance(http) != instance_of(data_dir):  # another service may have won the port
            time.sleep(0.1)
        unfinished = data_dir / "demo-unfinished"
        if demo and not (_names(client, "models") or _names(client, "corpora")):
            unfinished.touch()
        if not (demo and unfinished.exists()):
            _announce(client, url)
            return
        print("Training the demo's first model. The first start also compiles, which later ones skip.", flush=True)
        _load_demo(client, url)
        unfinished.unlink()
        print("The whole demo is ready.", flush=True)


def _ready_instance(http: httpx.Client) -> object:
    with suppress(httpx.TransportError, ValueError):
        return http.get("/health").json().get("instance")
    return None


def _names(client: Client, collection: str) -> list[str]:
    return [entry["name"] for entry in client.request("GET", f"/v1/{collection}")[collection]]


def _announce(client: Client, url: str) -> None:
    print(f"\nwordprior is ready. The console is at {url} and the API reference at {url}/docs", flush=True)
    if FIRST_MODEL in _names(client, "models"):
        key = ' -H "Authorization: Bearer $WORDPRIOR_API_KEY"' if os.environ.get("WORDPRIOR_API_KEY") else ""
        body = '{"context": "If the", "top_k": 3}'
        print(f"\n  curl {url}/v1/models/{FIRST_MODEL}/predict{key} -d '{body}'\n", flush=True)


def _load_demo(client: Client, url: str) -> None:
    """One job at a time, so that a user's own never waits behind the demo."""
    from wordprior.app.demo.corpora import demo_corpus
    from wordprior.app.kinds import all_kinds

    demos = [(demo, kind) for kind in all_kinds().values() for demo in kind.demos]
    for demo, kind in sorted(demos, key=lambda pair: pair[0].name != FIRST_MODEL):
        options = {"kind": kind.name, **demo.options}
        try:
            for corpus in set(kind.options.model_validate(options).corpora()) - set(_names(client, "corpora")):
                filename, content = demo_corpus(corpus)
                client.upload("PUT", path_of("corpora", corpus), io.BytesIO(content), filename=filename)
            if demo.name not in _names(client, "models"):
                job = client.request("PUT", path_of("models", demo.name), options)
                while job["status"] in ("queued", "running"):
                    job = client.request("GET", path_of("jobs", job["id"]), wait=1)
                client.finish(job)
        except CommandError as error:
            print(f"The demo's {demo.name} was not made: {error}", file=sys.stderr, flush=True)
        if demo.name == FIRST_MODEL:
            _announce(client, url)
