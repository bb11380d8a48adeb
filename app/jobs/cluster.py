"""Hands jobs to Dask workers. A task claims and publishes its job just as a server would, so the job table stays
the only record, and a lost task or a doubled one does no harm."""

import queue
import threading
from functools import cache
from typing import Any

from wordprior.app.background import Loop
from wordprior.app.jobs import leases
from wordprior.app.jobs.trainer import Trainer
from wordprior.app.logs import log_error
from wordprior.app.settings import Settings
from wordprior.app.store.store import Store

JOB_SLOT = "wordprior-jobs"
"""The Dask resource that a job takes up. Its shards take none, so they can always run."""

_opening = threading.Lock()
_idle_trainers: queue.LifoQueue[Trainer] = queue.LifoQueue()


@cache
def _worker_store() -> Store:
    """From the worker's own settings, so that no password passes through the scheduler."""
    return Store(Settings())


def run_job(job_id: str) -> None:
    """The task."""
    with _opening:
        store = _worker_store()
        trainer = Trainer(store) if _idle_trainers.empty() else _idle_trainers.get()
    try:
        if claim := leases.claim_job(store, job_id):
            trainer.run(claim)
    finally:
        _idle_trainers.put(trainer)


class ClusterJobs:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._client: Any = None
        self._tasks: dict[tuple[str, float | None], Any] = {}  # by the job and its last start
        self.loops = [Loop("dispatching", self._dispatch)]

    def stop(self) -> None:
        """Jobs that have started go on without this server."""
        if self._client:
            self._client.close()

    def _dispatch(self) -> float:
        from distributed import Client  # an extra

        if not self._client or self._client.status == "closed":
            self._client = Client(self._store.settings.dask_scheduler, set_as_default=False, timeout=5)
            self._tasks.clear()
        for attempt, task in list(self._tasks.items()):
            if task.done():
                del self._tasks[attempt]
                if task.status == "error":
                    log_error("task failed", task.exception(), job=attempt[0])
                    return leases.POLL_SECONDS
        job, pause = leases.due_now(self._store)
        if job and (attempt := (job.id, job.started_at)) not in self._tasks:
            self._tasks[attempt] = self._client.submit(run_job, job.id, pure=False, resources={JOB_SLOT: 1})
        return pause or 0.1
