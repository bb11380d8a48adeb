"""Claiming a job, and what its holder may then write. Every such write checks that the lease still holds."""

import time
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sql

from wordprior.app.errors import ServiceError
from wordprior.app.jobs import records
from wordprior.app.jobs.messages import Outcome
from wordprior.app.store import corpora, models
from wordprior.app.store.catalogue import Connection, Row
from wordprior.app.store.files import Draft
from wordprior.app.store.parts import Part
from wordprior.app.store.presence import QUEUED_AGAIN
from wordprior.app.store.store import Store
from wordprior.app.store.tables import jobs

MAX_CRASHES = 5
POLL_SECONDS = 0.5


@dataclass
class Claim:
    job: Row
    lease: str
    kind: str | None
    options: dict[str, Any]
    inputs: dict[str, int]
    corpora: dict[str, list[Part]]
    models: dict[str, str]

    @property
    def files(self) -> list[str]:
        parts = [part["file"] for parts in self.corpora.values() for part in parts]
        return [*parts, *self.models.values(), *filter(None, [self.job.upload])]

    @property
    def held(self) -> sql.ColumnElement[bool]:
        return sql.and_(jobs.c.id == self.job.id, jobs.c.owner == self.lease)


def next_due(connection: Connection) -> Row | None:
    """The job to run next, perhaps not yet. A model's jobs run one at a time, and after those of its components."""
    waiting = records.unfinished(connection)
    heads: dict[str, Row] = {}
    # Retraining comes last, since a request for the same model may replace the options that it would take.
    for job in sorted(waiting, key=lambda job: (job.status != "running", job.reason == "change")):
        heads.setdefault(job.model, job)
    awaited = {f"model:{job.model}" for job in heads.values() if job.status == "running" or job.reason != "change"}
    ready = [job for job in heads.values() if job.status == "queued" and awaited.isdisjoint(job.inputs)]
    now = time.time()
    return min(ready, key=lambda job: (max(now, job.not_before), job.created_at), default=None)


def due_now(store: Store) -> tuple[Row | None, float]:
    """The job that may start now, if there is one, and the seconds until it is worth looking again."""
    with store.catalogue.read() as connection:
        job = next_due(connection)
    wait = job.not_before - time.time() if job else POLL_SECONDS
    return (job, 0) if wait <= 0 else (None, min(wait, POLL_SECONDS))


def claim_job(store: Store, job_id: str) -> Claim | None:
    """Takes the job, with a snapshot of its inputs, if it is still the next one."""
    with store.catalogue.change() as (connection, _):
        lease = store.presence.id
        store.presence.confirm(connection, lease)
        if (job := next_due(connection)) and job.id == job_id:
            try:
                return _claim(connection, job, lease)
            except ServiceError as error:
                records.end(connection, jobs.c.id == job.id, "failed", error=str(error))
    return None


def _claim(connection: Connection, job: Row, lease: str) -> Claim | None:
    this = jobs.c.id == job.id
    if job.reason != "change":
        recipe = connection.execute(jobs.select().where(this)).one()
    elif (served := models.find(connection, job.model)) and served.auto_retrain:
        recipe = served
    else:
        records.end(connection, this, "cancelled", error="The model no longer follows what changed.")
        return None
    claim = Claim(job, lease, recipe.kind, recipe.options, {}, {}, {})
    for source in recipe.inputs:
        noun, _, name = source.partition(":")
        row = find_input(connection, source)
        claim.inputs[source] = row.revision
        if noun == "corpus":
            claim.corpora[name] = row.parts
        else:
            claim.models[name] = row.file
    if job.reason == "change" and claim.inputs == recipe.inputs:
        records.end(connection, this, "succeeded", progress=1, version=recipe.version, revision=recipe.revision)
        return None
    running = {"status": "running", "stage": "starting", "started_at": time.time(), "owner": lease}
    connection.execute(
        jobs.update().where(this).values(kind=claim.kind, inputs=claim.inputs, pinned=claim.files, **running)
    )
    return claim


def find_input(connection: Connection, source: str) -> Row:
    noun, _, name = source.partition(":")
    if row := (corpora.find if noun == "corpus" else models.find)(connection, name):
        return row
    raise corpora.missing(name) if noun == "corpus" else models.missing(name)


def report(store: Store, claim: Claim, stage: str, progress: float) -> bool:
    """Records progress. Returns False if the job has been cancelled or given to another process."""
    with store.catalogue.write() as connection:
        return bool(connection.execute(jobs.update().where(claim.held).values(stage=stage, progress=progress)).rowcount)


def publish(store: Store, claim: Claim, draft: Draft, file: str, outcome: Outcome, seconds: float) -> None:
    with draft.commit() as change:
        connection, job = change.connection, claim.job
        if not connection.execute(sql.select(jobs.c.id).where(claim.held)).first():
            return
        version = models.publish(
            change,
            job.model,
            store.settings.keep_versions,
            file=file,
            inputs=claim.inputs,
            auto_retrain=job.auto_retrain,
            training_seconds=seconds,
            **outcome,
        )
        published = {"kind": outcome["kind"], "version": version, "revision": change.revision}
        records.end(connection, claim.held, "succeeded", progress=1, **published)
        records.retrain_readers(connection, f"model:{job.model}")


def fail(store: Store, claim: Claim, cause: str) -> None:
    with store.catalogue.change() as (connection, _):
        records.end(connection, claim.held, "failed", error=cause)


def retry(store: Store, claim: Claim, cause: str) -> None:
    """Queues a job whose training process died, unless that keeps happening."""
    if (crashes := claim.job.crashes + 1) >= MAX_CRASHES:
        fail(store, claim, f"Training stopped {crashes} times. {cause}")
        return
    with store.catalogue.change() as (connection, _):
        connection.execute(jobs.update().where(claim.held).values(QUEUED_AGAIN | {"crashes": crashes}))
