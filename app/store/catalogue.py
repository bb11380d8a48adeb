"""The database that says what exists: SQLite in the data folder, or PostgreSQL."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sql
from filelock import FileLock

from wordprior.app.settings import Settings
from wordprior.app.store.tables import state
from wordprior.core.errors import InputError

SQLITE_FILE = "catalogue.sqlite"
FORMAT = "1"
"""The newest migration."""

Connection = sql.Connection
Row = sql.Row[*tuple[Any, ...]]


class Change(NamedTuple):
    connection: Connection
    revision: int


def _engine(settings: Settings) -> sql.Engine:
    common: dict[str, Any] = {
        "json_serializer": lambda value: orjson.dumps(value).decode(),
        "json_deserializer": orjson.loads,
        "hide_parameters": True,
        "max_overflow": 64,
    }
    if settings.database_url:
        url = sql.make_url(settings.database_url.get_secret_value()).set(drivername="postgresql+psycopg")
        return sql.create_engine(url, pool_pre_ping=True, connect_args={"connect_timeout": 5}, **common)
    url = sql.URL.create("sqlite", database=str(settings.data_dir / SQLITE_FILE))
    engine = sql.create_engine(url, connect_args={"timeout": 30, "isolation_level": None}, **common)

    @sql.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.executescript("PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")

    @sql.event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN")  # the driver would leave reads outside any transaction

    return engine


class Catalogue:
    def __init__(self, settings: Settings) -> None:
        self.engine = _engine(settings)
        self.listeners: list[Callable[[], object]] = []
        self._writer = threading.Lock()  # threads queue here, since SQLite would make them sleep and retry
        with FileLock(settings.data_dir / "catalogue.lock"):
            self._migrate()
        with self.read() as connection:
            self.id: str = connection.execute(sql.select(state.c.id)).scalar_one()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view."""
        with self.engine.connect() as connection:
            if self.engine.name == "postgresql":
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Bookkeeping that changes nothing served. It is durable when the block ends."""
        with self._transaction(step=0) as change:
            yield change.connection

    @contextmanager
    def change(self) -> Iterator[Change]:
        """A write that makes a new revision, which every server then takes up."""
        with self._transaction(step=1) as change:
            yield change
        self.notify()

    def notify(self) -> None:
        for listener in self.listeners:
            listener()

    @contextmanager
    def _transaction(self, step: int) -> Iterator[Change]:
        advance = state.update().values(revision=state.c.revision + step).returning(state.c.revision)
        with self._writer, self.engine.begin() as connection:
            yield Change(connection, connection.execute(advance).scalar_one())

    def _migrate(self) -> None:
        with self.engine.begin() as connection:
            if self.engine.name == "postgresql":
                connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('wordprior'))")
            migrated = sql.inspect(connection).has_table("alembic_version")
            found = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() if migrated else 0
            if int(found or 0) > int(FORMAT):
                raise InputError(f"The catalogue has format {found}, from a newer release. Upgrade wordprior.")
            if found != FORMAT:
                from alembic import command, config  # slow to import, and seldom needed

                migrations = config.Config(attributes={"connection": connection})
                migrations.set_main_option("script_location", str(Path(__file__).with_name("migrations")))
                command.upgrade(migrations, FORMAT)


def revision_of(connection: Connection) -> int:
    revision: int = connection.execute(sql.select(state.c.revision)).scalar_one()
    return revision
