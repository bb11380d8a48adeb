"""Works through the job table on this machine."""

from functools import partial

from wordprior.app.background import Loop
from wordprior.app.jobs import leases
from wordprior.app.jobs.trainer import Trainer
from wordprior.app.store.store import Store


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
            return leases.POLL_SECONDS
        if place == 0:
            self._trainers[0].prepare()
        job, pause = leases.due_now(self._store)
        if job and (claim := leases.claim_job(self._store, job.id)):
            self._busy[place] = True
            try:
                self._trainers[place].run(claim)
            finally:
                self._busy[place] = False
        return pause
