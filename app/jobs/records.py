"""The job table: adding to it, cancelling, and the retraining that follows a change."""

import secrets
import time
from typing import Any, Literal

import sqlalchemy as sql

from wordprior.app.errors import NotFoundError, ServiceError
from wordprior.app.store.catalogue import Connection, Row
from wordprior.app.store.models import IS_CURRENT
from wordprior.app.store.tables import jobs, versions
from wordprior.core.errors import InputError

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Reason = Literal["request", "change", "import"]

UNFINISHED = jobs.c.status.in_(("queued", "running"))
OUTLINE = [column for column in jobs.c if column.name != "options"]  # an HMM's options can run to megabytes
KEPT_JOBS = 5000

# A lone write retrains almost at once, a burst waits for a pause, and a steady stream is not waited out.
AFTER_ONE_WRITE, AFTER_A_BURST, LONGEST_WAIT = 0.25, 2.0, 15.0


def get(connection: Connection, job_id: str) -> Row:
    if job := connection.execute(sql.select(*OUTLINE).where(jobs.c.id == job_id)).first():
        return job
    raise NotFoundError("job", job_id, "GET /v1/jobs lists the recent ones.")


def unfinished(connection: Connection) -> list[Row]:
    """Oldest first."""
    return list(connection.execute(sql.select(*OUTLINE).where(UNFINISHED).order_by(jobs.c.created_at)))


def submit(connection: Connection, model: str, reason: Reason, inputs: list[str], limit: int, **values: Any) -> str:
    waiting = unfinished(connection)
    if len(waiting) >= limit:
        message = f"{limit} jobs are waiting, which is the limit (WORDPRIOR_MAX_QUEUED_JOBS). Wait, or cancel some."
        raise ServiceError(429, "too_many_jobs", message)
    _refuse_cycle(connection, model, inputs, waiting)
    return _insert(connection, model, reason, inputs=dict.fromkeys(inputs), **values)


def end(connection: Connection, which: sql.ColumnElement[bool], status: Status, **values: Any) -> None:
    ended: dict[str, Any] = {
        "status": status,
        "stage": None,
        "owner": None,
        "options": {},
        "pinned": [],
        "ended_at": time.time(),
    }
    connection.execute(jobs.update().where(which, UNFINISHED).values(**ended, **values))


def cancel_readers(connection: Connection, source: str) -> None:
    readers = [job.id for job in unfinished(connection) if source in job.inputs]
    end(connection, jobs.c.id.in_(readers), "cancelled", error=f"The {source.replace(':', ' ')} was deleted.")


def retrain_readers(connection: Connection, source: str) -> list[str]:
    """Sees that every model that follows `source` has a job yet to start, and returns those jobs."""
    now, waiting = time.time(), unfinished(connection)
    current = sql.select(versions.c.model, versions.c.kind, versions.c.inputs, versions.c.auto_retrain)
    readers = [*connection.execute(current.where(IS_CURRENT)), *waiting]
    queued = {job.model: job for job in waiting if job.status == "queued" and job.reason == "change"}
    started = []
    for model, reader in {row.model: row for row in readers if row.auto_retrain and source in row.inputs}.items():
        if job := queued.get(model):
            later = min(now + AFTER_A_BURST, job.created_at + LONGEST_WAIT)
            connection.execute(jobs.update().where(jobs.c.id == job.id).values(not_before=later))
            started.append(job.id)
        else:
            # It has no options of its own: it takes those of the version that is served when it starts.
            values = {"kind": reader.kind, "inputs": reader.inputs, "options": {}, "auto_retrain": True}
            started.append(_insert(connection, model, "change", not_before=now + AFTER_ONE_WRITE, **values))
    return started


def _insert(connection: Connection, model: str, reason: Reason, **values: Any) -> str:
    job_id = secrets.token_hex(8)
    connection.execute(
        jobs.insert().values(id=job_id, model=model, reason=reason, status="queued", created_at=time.time(), **values)
    )
    oldest_kept = sql.select(jobs.c.ended_at).where(~UNFINISHED).order_by(-jobs.c.ended_at).offset(KEPT_JOBS).limit(1)
    connection.execute(jobs.delete().where(jobs.c.ended_at <= oldest_kept.scalar_subquery()))
    return job_id


def _refuse_cycle(connection: Connection, model: str, inputs: list[str], waiting: list[Row]) -> None:
    """Models made from each other would retrain each other for ever."""
    made_from = [*connection.execute(sql.select(versions.c.model, versions.c.inputs)), *waiting]
    sources = list(inputs)
    for source in sources:
        if source == f"model:{model}":
            raise InputError(f"The model {model!r} would be made from itself. Give the new model another name.")
        sources.extend(
            {name for row in made_from if source == f"model:{row.model}" for name in row.inputs} - {*sources}
        )
