"""Works through the job table on this machine."""

import time
from functools import partial

from wordprior.app.background import Loop
from wordprior.app.jobs import leases
from wordprior.app.jobs.trainer import Trainer
from wordprior.app.store.store import Store

POLL_SECONDS = 0.5


class LocalJobs:
    """Up to `trainers` jobs at once. A second training process starts only when the first is busy."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._trainers = [Trainer(store) for _ in range(store.settings.trainers)]
        self._busy = [False] * len(self._trainers)
        self.loops = [Loop("training", partial(self._work, place)) for place in range(len(self._trainers))]

    def stop(self) -> None:
        for trainer in self._trainers:
            trainer.stop()

    def _work(self, place: int) -> float:
        if not all(self._busy[:place]):
            return POLL_SECONDS
        if place == 0:
            self._trainers[0].prepare()
        with self._store.catalogue.read() as connection:
            job = leases.next_due(connection)
        if not job or job.not_before > time.time():
            return min(POLL_SECONDS, job.not_before - time.time()) if job else POLL_SECONDS
        if claim := leases.claim_next(self._store):
            self._busy[place] = True
            try:
                self._trainers[place].run(claim)
            finally:
                self._busy[place] = False
        return 0
