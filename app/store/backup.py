"""Copies one moment of a store into an empty one. That is a backup, a restore, and a move to or from a cluster."""

import shutil
from typing import Any

import sqlalchemy as sql

from wordprior.app.store import tables
from wordprior.app.store.catalogue import Connection, revision_of
from wordprior.app.store.files import Draft
from wordprior.app.store.presence import QUEUED_AGAIN
from wordprior.app.store.store import Store
from wordprior.core.errors import InputError

_COPIED = (tables.corpora, tables.tombstones, tables.models, tables.versions, tables.jobs, tables.keys)

Rows = dict[sql.Table, list[dict[str, Any]]]


def copy_store(source: Store, target: Store) -> tuple[int, int]:
    """The source may be in use meanwhile. Returns how many corpora and models were copied."""
    with target.catalogue.read() as connection:
        _require_empty(connection)
    copies: dict[str, str] = {}
    with target.files.draft() as draft:
        while True:
            with source.catalogue.read() as connection:
                revision = revision_of(connection)
                rows = {table: [row._asdict() for row in connection.execute(table.select())] for table in _COPIED}
            try:
                _copy_files(rows, source, draft, copies)
                break
            except FileNotFoundError:  # it was swept: start from a later moment, keeping what has been copied
                with source.catalogue.read() as connection:
                    if revision_of(connection) == revision:
                        raise
        with draft.commit() as change:
            _require_empty(change.connection)
            change.connection.execute(tables.state.update().values(revision=max(revision, change.revision) + 1))
            for table in filter(rows.get, _COPIED):
                change.connection.execute(table.insert(), rows[table])
            change.connection.execute(
                tables.jobs.update().where(tables.jobs.c.status == "running").values(QUEUED_AGAIN)
            )
    return len(rows[tables.corpora]), len(rows[tables.models])


def _copy_files(rows: Rows, source: Store, draft: Draft, copies: dict[str, str]) -> None:
    """Copies every file that the rows name, and points the rows at the copies."""
    places = [(part, "file") for corpus in rows[tables.corpora] for part in corpus["parts"]]
    places += [(version, "file") for version in rows[tables.versions]]
    places += [(job, "upload") for job in rows[tables.jobs] if job["upload"] and not job["ended_at"]]
    for row, key in places:
        if (name := row[key]) not in copies:
            copies[name] = draft.keep(shutil.copyfile(source.files.path(name), draft.scratch / name))
        row[key] = copies[name]


def _require_empty(connection: Connection) -> None:
    if any(connection.execute(table.select().limit(1)).first() for table in (tables.corpora, tables.models)):
        raise InputError("The destination already holds corpora or models. Give a new folder or an empty database.")
