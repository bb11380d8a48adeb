"""Finds the service for a command, or starts a private one."""

import os
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from wordprior.app.cli.output import CommandError
from wordprior.app.folders import ADDRESS_FILE, default_data_dir, instance_of


def http_client(url: str, socket: str | None = None) -> httpx.Client:
    key = os.environ.get("WORDPRIOR_API_KEY")
    secure = url.startswith("https:")  # loading certificates takes longer than most commands do
    return httpx.Client(
        base_url=url,
        transport=httpx.HTTPTransport(uds=socket, verify=secure),
        headers={"authorization": f"Bearer {key}"} if key else {},
        timeout=httpx.Timeout(None, connect=5),
        trust_env=False,
    )


def _instance_at(url: str) -> str | None:
    with http_client(url) as http, suppress(httpx.HTTPError, ValueError, LookupError, TypeError):
        return str(http.get("/live", timeout=2).json()["instance"])
    return None


def running_server(data_dir: Path | None) -> str | None:
    """The server that uses the data folder or, if no folder was named, any on the usual port."""
    folder = data_dir or default_data_dir()
    with suppress(FileNotFoundError):
        if _instance_at(url := (folder / ADDRESS_FILE).read_text()) == instance_of(folder):
            return url
    usual = f"http://127.0.0.1:{os.environ.get('WORDPRIOR_PORT') or 8000}"
    return usual if data_dir is None and _instance_at(usual) else None


@contextmanager
def private_server(data_dir: Path | None, *, trains: bool) -> Iterator[httpx.Client]:
    """The whole service, on a socket that only this user can reach. It loads only the models that are asked for."""
    import uvicorn

    from wordprior.app.application import create_app
    from wordprior.app.cli.opening import checked_settings, open_store

    settings = checked_settings(data_dir=data_dir, host="127.0.0.1", preload=False, trainers=int(trains))
    open_store(settings).close()
    with tempfile.TemporaryDirectory() as folder:
        socket = f"{folder}/socket"
        server = uvicorn.Server(uvicorn.Config(create_app(settings), uds=socket, log_config=None, ws="none"))
        thread = threading.Thread(target=server.run, daemon=True)
        thread.start()
        try:
            while not server.started:
                if not thread.is_alive():
                    raise CommandError(f"The data folder {settings.data_dir} could not be opened.")
                time.sleep(0.005)
            with http_client("http://localhost", socket) as http:
                yield http
        finally:
            server.should_exit = True
            thread.join()
