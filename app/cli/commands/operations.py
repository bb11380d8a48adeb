"""Commands that work on the store itself rather than through a server: backups, and a cluster's workers."""

import asyncio
import logging
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from wordprior.app.cli.command import DataDir, cli
from wordprior.app.cli.output import CommandError

PANEL = "Service"


def _copy(data_dir: Path | None, folder: Path, *, restoring: bool) -> None:
    from wordprior.app.cli.opening import checked_settings, open_store
    from wordprior.app.store.backup import copy_store
    from wordprior.app.store.catalogue import SQLITE_FILE

    own = checked_settings(data_dir=data_dir)
    plain = own.model_copy(update={"data_dir": folder, "database_url": None, "storage_url": None})
    source, target = (plain, own) if restoring else (own, plain)
    if not (source.database_url or (source.data_dir / SQLITE_FILE).exists()):
        raise CommandError(f"{source.data_dir} is neither a data folder nor a backup.")
    with closing(open_store(source)) as origin, closing(open_store(target)) as destination:
        corpora, models = copy_store(origin, destination)
    print(f"Copied {corpora} corpora and {models} models.")


@cli.command(rich_help_panel=PANEL)
def backup(folder: Annotated[Path, typer.Argument(help="A new folder.")], data_dir: DataDir = None) -> None:
    """Copy everything, as of one moment, while the service runs. The copy is itself a data folder."""
    _copy(data_dir, folder, restoring=False)


@cli.command(rich_help_panel=PANEL)
def restore(folder: Annotated[Path, typer.Argument(help="A backup.")], data_dir: DataDir = None) -> None:
    """Copy a backup, or another data folder, into an empty data folder or cluster."""
    _copy(data_dir, folder, restoring=True)


@cli.command(rich_help_panel=PANEL)
def worker(
    host: Annotated[str | None, typer.Option(help="The address at which other workers reach it.")] = None,
) -> None:
    """Train for a cluster, as a Dask worker of WORDPRIOR_DASK_SCHEDULER."""
    from wordprior.app.cli.opening import checked_settings, open_store

    settings = checked_settings()
    if not settings.dask_scheduler:
        raise CommandError("Set WORDPRIOR_DASK_SCHEDULER, and the same database and bucket as the servers have.")
    open_store(settings).close()
    from distributed import Worker

    from wordprior.app import logs
    from wordprior.app.jobs.cluster import JOB_SLOT
    from wordprior.core.parallel import THREADS

    async def work() -> None:
        capacity = {"nthreads": settings.trainers + THREADS, "resources": {JOB_SLOT: settings.trainers}}
        async with Worker(settings.dask_scheduler, host=host, dashboard_address="127.0.0.1:0", **capacity) as running:
            await running.finished()

    logs.configure(logging.INFO)
    asyncio.run(work())
