"""Creates, changes, reads and deletes corpora. A change is one transaction, with the retraining that it starts."""

import threading
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa

from wordprior.app.errors import NotFoundError
from wordprior.app.ingest.reading import Reading
from wordprior.app.jobs import records
from wordprior.app.store import models, parts
from wordprior.app.store.catalogue import Connection, Row
from wordprior.app.store.files import Draft
from wordprior.app.store.store import Store
from wordprior.app.store.tables import corpora, tombstones
from wordprior.core.errors import InputError

Result = TypeVar("Result")

_LOCKS = [threading.Lock() for _ in range(64)]


class Written(NamedTuple):
    created: bool
    added: int
    replaced: int
    jobs: list[str]


class _OvertakenError(Exception):
    """Another process changed the corpus first."""


def find(connection: Connection, name: str) -> Row | None:
    return connection.execute(corpora.select().where(corpora.c.name == name)).first()


def missing(name: str) -> NotFoundError:
    return NotFoundError("corpus", name, f"Upload it with PUT /v1/corpora/{name}.")


def get(store: Store, name: str) -> Row:
    if corpus := current(store, name):
        return corpus
    raise missing(name)


def everything(store: Store) -> list[Row]:
    with store.catalogue.read() as connection:
        return list(connection.execute(corpora.select().order_by(corpora.c.name)))


def size_of(corpus: Row) -> int:
    return sum(part["documents"] for part in corpus.parts)


def page(store: Store, name: str, offset: int, limit: int) -> tuple[Row, list[pa.Table]]:
    return _on_latest(
        store, name, lambda corpus: (corpus, list(parts.read_rows(store.files.path, corpus.parts, offset, limit)))
    )


def document(store: Store, name: str, document_id: str) -> pa.Table:
    def read(corpus: Row) -> pa.Table:
        if (position := parts.position_of(store.files.path, corpus.parts, document_id)) is None:
            raise missing_document(name, document_id)
        return next(parts.read_rows(store.files.path, corpus.parts, position, 1))

    return _on_latest(store, name, read)


def missing_document(name: str, document_id: str) -> NotFoundError:
    return NotFoundError("document", document_id, f"GET /v1/corpora/{name}/documents lists those there are.")


def write(store: Store, name: str, reading: Reading, *, replace: bool) -> Written:
    """Adds a file's documents, all or none, after the corpus's own or in their place."""

    def place(corpus: Row | None) -> Written:
        if corpus and size_of(corpus) and replace and not addition.documents:
            raise InputError(f"The upload holds no documents. To empty the corpus, DELETE /v1/corpora/{name}.")
        kept, replaced = _without(draft, corpus.parts, addition.given_ids()) if corpus and not replace else ([], [])
        first_id = max(corpus.next_id if corpus else 1, addition.highest_number + 1)
        values = {
            "parts": addition.after(kept, first_id),
            "next_id": first_id + addition.documents,
            "mapping": (corpus.mapping if corpus else {}) | reading.mapping,
            "detected": reading.detected,
        }
        jobs = _commit(draft, name, corpus, values) if addition.documents or not corpus else []
        count = sum(map(len, replaced))
        return Written(corpus is None, addition.documents - count, count, jobs)

    with store.files.draft() as draft:
        addition = parts.Addition(draft, reading)
        with _lock(name):
            return _on_latest(store, name, place, otherwise=(lambda: place(None)) if replace else None)


def delete_documents(store: Store, name: str, ids: list[str]) -> tuple[int, list[str]]:
    """Returns how many there were, and the jobs that this started."""

    def remove(corpus: Row) -> tuple[int, list[str]]:
        kept, found = _without(draft, corpus.parts, [pa.chunked_array([ids], pa.large_string())])
        deleted = [document for group in found for document in group.to_pylist()]
        return len(deleted), _commit(draft, name, corpus, {"parts": kept}, deleted) if deleted else []

    with store.files.draft() as draft, _lock(name):
        return _on_latest(store, name, remove)


def delete(store: Store, name: str) -> list[str]:
    """Returns the models that went with it, because they held its documents."""
    with store.catalogue.change() as change:
        connection = change.connection
        if not connection.execute(corpora.delete().where(corpora.c.name == name)).rowcount:
            raise missing(name)
        connection.execute(tombstones.delete().where(tombstones.c.corpus == name))
        records.cancel_readers(connection, f"corpus:{name}")
        return models.delete_holders(connection, name)


def _lock(name: str) -> threading.Lock:
    """Spares this process's writers from overtaking each other. It is the revision check that keeps them right."""
    return _LOCKS[hash(name) % len(_LOCKS)]


def current(store: Store, name: str) -> Row | None:
    with store.catalogue.read() as connection:
        return find(connection, name)


def _on_latest(
    store: Store, name: str, work: Callable[[Row], Result], otherwise: Callable[[], Result] | None = None
) -> Result:
    """Does the work on the corpus as it is now, and again whenever a writer gets in between."""
    while True:
        corpus = current(store, name)
        try:
            if corpus:
                return work(corpus)
            if otherwise:
                return otherwise()
            raise missing(name)
        except (_OvertakenError, FileNotFoundError):
            if current(store, name) == corpus:
                raise


def _without(
    draft: Draft, kept: list[parts.Part], groups: Iterable[pa.ChunkedArray]
) -> tuple[list[parts.Part], list[pa.ChunkedArray]]:
    found = []
    for ids in groups:
        kept, in_group = parts.without(draft, kept, ids)
        found += in_group
    return kept, found


def _commit(
    draft: Draft, name: str, before: Row | None, values: dict[str, Any], deleted: list[str] | None = None
) -> list[str]:
    with draft.commit() as (connection, revision):
        if find(connection, name) != before:
            raise _OvertakenError
        statement = corpora.update().where(corpora.c.name == name) if before else corpora.insert().values(name=name)
        connection.execute(statement.values(revision=revision, updated_at=time.time(), **values))
        if deleted:
            connection.execute(tombstones.insert().values(revision=revision, corpus=name, ids=deleted))
            models.clear_tombstones(connection)
        return records.retrain_readers(connection, f"corpus:{name}")
