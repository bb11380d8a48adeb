"""Which processes are alive. A process's row is the lease on its jobs and on the files it has yet to commit."""

import secrets
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import sqlalchemy as sql
from filelock import FileLock, Timeout

from wordprior.app.errors import ServiceError
from wordprior.app.store.catalogue import Catalogue, Connection
from wordprior.app.store.tables import jobs, processes

QUEUED_AGAIN: dict[str, object] = {"status": "queued", "owner": None, "stage": None, "progress": 0, "pinned": []}
BEAT_SECONDS = 2.0
MISSED_BEATS = 7
"""Counted against the observer's own beats, so neither clocks nor an outage of the database end a lease."""


class Presence:
    def __init__(self, catalogue: Catalogue, data_dir: Path) -> None:
        self._catalogue = catalogue
        self._scratch = data_dir / "scratch"
        self._scratch.mkdir(exist_ok=True)
        self._name = secrets.token_hex(6)
        self._silences: Counter[tuple[str, int]] = Counter()
        self._lock = FileLock(self._scratch / f"{self._name}.lock", thread_local=False)
        self._neighbours = FileLock(data_dir / "catalogue.lock")
        with self._neighbours:
            self._lock.acquire()
        self.id = ""  # the first beat finds no such lease, and takes one
        self.beat()

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder on the data's own disk. It goes when the block ends, or when this process is found dead."""
        with tempfile.TemporaryDirectory(prefix=f"{self._name}.", dir=self._scratch) as folder:
            yield Path(folder)

    def beat(self) -> bool:
        """Renews this process's lease and ends those of the dead. Returns whether there were any."""
        stopped = self._clear_stopped_neighbours()
        with self._catalogue.write() as connection:
            renewal = processes.update().where(processes.c.id == self.id).values(beats=processes.c.beats + 1)
            if not connection.execute(renewal).rowcount:
                self._join(connection)
            rows = connection.execute(sql.select(processes.c.id, processes.c.beats))
            self._silences = Counter({(name, beats): self._silences[name, beats] + 1 for name, beats in rows})
            dead = [
                name
                for (name, _), missed in self._silences.items()
                if missed > MISSED_BEATS or name.partition("_")[0] in stopped
            ]
            if dead:
                _end_leases(connection, dead)
        return bool(dead)

    def confirm(self, connection: Connection, lease: str) -> None:
        """Refuses to commit work begun under a lease that has ended, since its files may have been swept."""
        if not connection.execute(processes.select().where(processes.c.id == lease)).first():
            raise ServiceError(503, "interrupted", "The service stalled and dropped this write. Send it again.")

    def report_serving(self, revision: int) -> None:
        with self._catalogue.write() as connection:
            connection.execute(processes.update().where(processes.c.id == self.id).values(serving=revision))

    def leave(self) -> None:
        with self._catalogue.write() as connection:
            _end_leases(connection, [self.id])
        self._lock.release()
        self._clear_stopped_neighbours()

    def _join(self, connection: Connection) -> None:
        self.id = f"{self._name}_{secrets.token_hex(3)}"
        connection.execute(processes.insert().values(id=self.id))

    def _clear_stopped_neighbours(self) -> set[str]:
        """A process that shares this folder is known to have stopped at once, because its lock is free."""
        stopped = set()
        with self._neighbours:
            for path in self._scratch.glob("*.lock"):
                with suppress(Timeout), FileLock(path, blocking=False):
                    for folder in self._scratch.glob(f"{path.stem}.*/"):
                        shutil.rmtree(folder, ignore_errors=True)
                    path.unlink(missing_ok=True)
                    stopped.add(path.stem)
        return stopped


def _end_leases(connection: Connection, leases: list[str]) -> None:
    connection.execute(processes.delete().where(processes.c.id.in_(leases)))
    cut_off = jobs.update().where(jobs.c.status == "running", jobs.c.owner.in_(leases))
    connection.execute(cut_off.values(QUEUED_AGAIN))


def served_everywhere(connection: Connection, but: str) -> int | None:
    """The oldest revision from which another server still answers."""
    oldest = sql.select(sql.func.min(processes.c.serving)).where(processes.c.id != but)
    revision: int | None = connection.execute(oldest).scalar()
    return revision
