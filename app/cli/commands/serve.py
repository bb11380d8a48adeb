"""`wordprior serve`."""

import os
import socket
import tempfile
import threading
from typing import Annotated

import typer

from wordprior.app.cli.client import given
from wordprior.app.cli.command import DataDir, cli
from wordprior.app.cli.output import CommandError
from wordprior.app.folders import ADDRESS_FILE

STOP_SECONDS = 20


def _refuse_busy_port(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise CommandError(f"Cannot listen on {host} port {port}: {error.strerror}. Try another --port.") from error


@cli.command(rich_help_panel="Service")
def serve(
    host: Annotated[str | None, typer.Option(help="Any but the default, 127.0.0.1, needs WORDPRIOR_API_KEY.")] = None,
    port: Annotated[int | None, typer.Option(help="8000 by default.")] = None,
    data_dir: DataDir = None,
    workers: Annotated[int | None, typer.Option(help="Serving processes, which share the mapped models.")] = None,
    demo: Annotated[bool, typer.Option("--demo", envvar="WORDPRIOR_DEMO", help="Fill an empty data folder.")] = False,
) -> None:
    """Run the service."""
    import uvicorn

    from wordprior.app.cli.opening import checked_settings, open_store
    from wordprior.app.cli.welcome import welcome
    from wordprior.app.settings import is_loopback

    flags = given({"host": host, "port": port, "data_dir": data_dir, "workers": workers})
    settings = checked_settings(**flags)
    if not (is_loopback(settings.host) or settings.api_key):
        raise CommandError(f"Anyone who can reach {settings.host} could read your text. Set WORDPRIOR_API_KEY first.")
    _refuse_busy_port(settings.host, settings.port)
    os.environ.update({f"WORDPRIOR_{name.upper()}": str(value) for name, value in flags.items()})  # for the workers

    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    url = f"http://[{reachable}]:{settings.port}" if ":" in reachable else f"http://{reachable}:{settings.port}"
    open_store(settings).close()
    (settings.data_dir / ADDRESS_FILE).write_text(url)
    threading.Thread(target=welcome, args=(url, settings.data_dir, demo), daemon=True).start()
    with tempfile.TemporaryDirectory(prefix="wordprior-metrics-") as counters:
        if settings.workers > 1:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = counters
        uvicorn.run(
            "wordprior.app.main:app",
            host=settings.host,
            port=settings.port,
            workers=settings.workers,
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            ws="none",
            timeout_graceful_shutdown=STOP_SECONDS,
        )
