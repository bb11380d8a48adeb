"""Models and their versions in the catalogue."""

import time
from typing import Any

import sqlalchemy as sql

from wordprior.app.errors import NotFoundError, ServiceError
from wordprior.app.kinds import all_kinds
from wordprior.app.store.catalogue import Change, Connection, Row
from wordprior.app.store.tables import jobs, models, tombstones, versions

IS_CURRENT = sql.and_(versions.c.model == models.c.name, versions.c.version == models.c.version)


def find(connection: Connection, name: str) -> Row | None:
    """The version being served, with the revision at which it became so."""
    return connection.execute(sql.select(versions, models.c.revision).where(IS_CURRENT, models.c.name == name)).first()


def missing(name: str, training: bool = False) -> ServiceError:
    if training:
        message = f"The model {name!r} is still in training. Follow it at GET /v1/jobs?model={name}."
        return ServiceError(409, "model_not_ready", message)
    return NotFoundError("model", name, f"GET /v1/models lists those there are; PUT /v1/models/{name} trains it.")


def missing_version(name: str, version: int) -> NotFoundError:
    return NotFoundError("version", str(version), f"GET /v1/models/{name}/versions lists those that are kept.")


def publish(change: Change, name: str, keep: int, **values: Any) -> int:
    """Adds the next version, serves it, and forgets all but the newest `keep`."""
    connection, own = change.connection, versions.c.model == name
    version = (connection.scalar(sql.select(sql.func.max(versions.c.version)).where(own)) or 0) + 1
    connection.execute(versions.insert().values(model=name, version=version, created_at=time.time(), **values))
    connection.execute(versions.delete().where(own, versions.c.version <= version - keep))
    serve(change, name, version)
    clear_tombstones(connection)
    return version


def serve(change: Change, name: str, version: int) -> None:
    change.connection.execute(models.delete().where(models.c.name == name))
    change.connection.execute(models.insert().values(name=name, version=version, revision=change.revision))


def delete(connection: Connection, name: str) -> bool:
    connection.execute(versions.delete().where(versions.c.model == name))
    clear_tombstones(connection)
    return bool(connection.execute(models.delete().where(models.c.name == name)).rowcount)


def _kinds_that_hold_documents() -> list[str]:
    return [kind.name for kind in all_kinds().values() if kind.hide]


def delete_holders(connection: Connection, corpus: str) -> list[str]:
    """Deletes every version that holds a copy of the corpus. Returns the models that were serving one."""
    holders = sql.select(versions.c.model, versions.c.version, versions.c.inputs)
    deleted = []
    for name, version, inputs in connection.execute(
        holders.where(versions.c.kind.in_(_kinds_that_hold_documents()))
    ).all():
        if f"corpus:{corpus}" in inputs:
            connection.execute(versions.delete().where(versions.c.model == name, versions.c.version == version))
            if not find(connection, name) and delete(connection, name):
                deleted.append(name)
    return deleted


def clear_tombstones(connection: Connection) -> None:
    """A tombstone is needed only while a version, or a job that will make one, has read the deleted documents."""
    kinds = _kinds_that_hold_documents()
    readers = [
        *connection.scalars(sql.select(versions.c.inputs).where(versions.c.kind.in_(kinds))),
        *connection.scalars(sql.select(jobs.c.inputs).where(jobs.c.kind.in_(kinds), jobs.c.status == "running")),
    ]
    for corpus in connection.scalars(sql.select(tombstones.c.corpus).distinct()).all():
        revisions = [inputs[f"corpus:{corpus}"] for inputs in readers if f"corpus:{corpus}" in inputs]
        needless = tombstones.c.revision <= min(revisions) if revisions else sql.true()
        connection.execute(tombstones.delete().where(tombstones.c.corpus == corpus, needless))
