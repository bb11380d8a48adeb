"""Following and cancelling jobs."""

import asyncio
import time
from contextlib import suppress
from typing import Annotated

import sqlalchemy as sql
from fastapi import Path, Query

from wordprior.app.http.json import new_router
from wordprior.app.http.problems import errors
from wordprior.app.jobs import records
from wordprior.app.schemas.common import Name, moment
from wordprior.app.schemas.jobs import Job, JobList
from wordprior.app.service import Service, TheService
from wordprior.app.store.catalogue import Row
from wordprior.app.store.tables import jobs

router = new_router("Jobs")

JobId = Annotated[Name, Path(alias="id", description="The job's id, from the reply that started it or from the list.")]
Wait = Annotated[float, Query(ge=0, le=60, description="Seconds to wait for the job to end before replying.")]

POLL_SECONDS = 0.1


def _describe(job: Row, served_revision: int) -> Job:
    loading = job.status == "succeeded" and job.revision > served_revision
    return Job(
        id=job.id,
        status="running" if loading else job.status,
        stage="loading" if loading else job.stage,
        progress=0.99 if loading else job.progress,
        error=job.error,
        model=job.model,
        kind=job.kind,
        version=job.version,
        reason=job.reason,
        created_at=moment(job.created_at),
        started_at=job.started_at and moment(job.started_at),
        ended_at=job.ended_at and moment(job.ended_at),
    )


def describe_jobs(service: Service, ids: list[str]) -> list[Job]:
    with service.store.catalogue.read() as connection:
        return [_describe(records.get(connection, job), service.served_revision(connection)) for job in ids]


async def wait_for(service: Service, job_id: str, seconds: float) -> Job:
    """The job, once it has ended or the time is up."""
    deadline = time.monotonic() + seconds
    while True:
        change = service.next_change()
        [job] = await asyncio.to_thread(describe_jobs, service, [job_id])
        if job["status"] not in ("queued", "running") or time.monotonic() >= deadline or service.stopping:
            return job
        with suppress(TimeoutError):
            await asyncio.wait_for(change.wait(), POLL_SECONDS)


@router.get("/jobs", summary="List jobs")
def list_jobs(
    service: TheService,
    model: Annotated[Name | None, Query(description="Only this model's.")] = None,
    limit: Annotated[int, Query(ge=1, le=records.KEPT_JOBS, description="How many at most.")] = 100,
) -> JobList:
    """Unfinished and recent jobs."""
    newest = sql.select(*records.OUTLINE).order_by(-jobs.c.created_at).limit(limit)
    with service.store.catalogue.read() as connection:
        served = service.served_revision(connection)
        rows = connection.execute(newest.where(jobs.c.model == model) if model else newest)
        return JobList(jobs=[_describe(job, served) for job in rows])


@router.get("/jobs/{id}", summary="Follow a job", responses=errors(404))
async def get_job(service: TheService, job_id: JobId, wait: Wait = 0) -> Job:
    """With `wait`, the reply comes as soon as the job ends."""
    return await wait_for(service, job_id, wait)


@router.delete("/jobs/{id}", summary="Cancel a job", responses=errors(404))
def cancel_job(service: TheService, job_id: JobId) -> Job:
    """Stops its training; the version being served stays. A job that has already ended is left as it is."""
    with service.store.catalogue.change() as (connection, _):
        records.end(connection, jobs.c.id == job_id, "cancelled")
    service.shelf.refresh()
    return describe_jobs(service, [job_id])[0]
