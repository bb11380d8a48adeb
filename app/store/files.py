"""Immutable files: corpus parts, models and uploads that wait for a job.

A file is synced before the catalogue names it, and is swept once the catalogue no longer does.
Its name begins with the lease of the process that wrote it, which alone may still commit it.
"""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import sqlalchemy as sql

from wordprior.app.store.catalogue import Catalogue, Change, Connection
from wordprior.app.store.presence import Presence
from wordprior.app.store.tables import corpora, jobs, processes, versions

RESERVE_BYTES = 4 * 2**20
"""Left free, since even a deletion must write to the catalogue."""


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root
        root.mkdir(parents=True, exist_ok=True)
        for parent in root.parents[:2]:
            _sync(parent)

    def put(self, name: str, finished: Path) -> None:
        """Moves a file in, durably."""
        _sync(finished)
        if shutil.disk_usage(self.root).free < RESERVE_BYTES:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        finished.rename(self.root / name)
        _sync(self.root)

    def path(self, name: str) -> Path:
        """Where to read a file. Opening it raises FileNotFoundError if it has been swept."""
        return self.root / name

    def names(self) -> set[str]:
        return {path.name for path in self.root.iterdir()}

    def remove(self, name: str) -> None:
        (self.root / name).unlink(missing_ok=True)

    def release(self, name: str) -> None:
        """Says that this machine has no more use for a file that only another process may remove."""


class Files:
    def __init__(self, folder: Folder, catalogue: Catalogue, presence: Presence) -> None:
        self.folder, self.catalogue, self.presence = folder, catalogue, presence
        self.path = folder.path
        self.uncommitted: set[str] = set()

    @contextmanager
    def draft(self) -> Iterator["Draft"]:
        with self.presence.scratch() as scratch:
            draft = Draft(self, self.presence.id, scratch)
            try:
                yield draft
            finally:
                self.uncommitted.difference_update(draft.names)

    def sweep(self) -> None:
        """Removes every file that the catalogue does not name and never will."""
        # In this order: a file that has left `uncommitted` is already in the catalogue, if it ever will be.
        candidates = self.folder.names()
        candidates -= self.uncommitted.copy()
        with self.catalogue.read() as connection:
            candidates -= named_files(connection)
            others = set(connection.scalars(sql.select(processes.c.id))) - {self.presence.id}
        for name in candidates:
            if name.partition("-")[0] in others:
                self.folder.release(name)
            else:
                self.folder.remove(name)


@dataclass
class Draft:
    """Files on their way into the catalogue."""

    files: Files
    lease: str
    scratch: Path
    names: list[str] = field(default_factory=list)

    def keep(self, finished: Path) -> str:
        name = f"{self.lease}-{secrets.token_hex(8)}{finished.suffix}"
        self.names.append(name)
        self.files.uncommitted.add(name)
        self.files.folder.put(name, finished)
        return name

    @contextmanager
    def commit(self) -> Iterator[Change]:
        with self.files.catalogue.change() as change:
            self.files.presence.confirm(change.connection, self.lease)
            yield change


def named_files(connection: Connection) -> set[str]:
    names = set(connection.scalars(sql.select(versions.c.file)))
    for parts in connection.scalars(sql.select(corpora.c.parts)):
        names.update(part["file"] for part in parts)
    unfinished = sql.select(jobs.c.upload, jobs.c.pinned).where(jobs.c.status.in_(("queued", "running")))
    for upload, pinned in connection.execute(unfinished):
        names.update(pinned, [upload] if upload else [])
    return names
