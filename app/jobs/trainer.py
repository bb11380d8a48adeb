"""Runs claimed jobs in a child process, which can be killed and is held to a memory and a time limit."""

import queue
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import orjson
import psutil
from sqlalchemy.exc import OperationalError

from wordprior.app.errors import DISK_FULL, is_disk_full
from wordprior.app.jobs import leases
from wordprior.app.jobs.leases import Claim
from wordprior.app.jobs.messages import Order, Outcome, Report
from wordprior.app.logs import log, log_error
from wordprior.app.store.store import Store

WATCH_SECONDS = 0.05
REPORT_SECONDS = 0.25
IDLE_BYTES = 2**30


class Child:
    def __init__(self) -> None:
        command = [sys.executable, "-P", "-m", "wordprior.app.jobs.worker"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.reports: queue.SimpleQueue[Report | None] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, order: Order) -> None:
        assert self.process.stdin
        with suppress(BrokenPipeError):  # its death is reported by `_listen`
            self.process.stdin.write(orjson.dumps(order, option=orjson.OPT_APPEND_NEWLINE))
            self.process.stdin.flush()

    def memory(self) -> int:
        """Resident bytes, less the mapped files that the system can drop."""
        try:
            usage = psutil.Process(self.process.pid).memory_info()
        except psutil.NoSuchProcess:
            return 0
        return int(usage.rss - getattr(usage, "shared", 0))

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def _listen(self) -> None:
        with suppress(BrokenPipeError), self.process:
            for line in self.process.stdout or ():
                if line.endswith(b"\n"):
                    self.reports.put(orjson.loads(line))
        self.reports.put(None)


class Trainer:
    """Runs one job at a time."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._child: Child | None = None
        self._stopped = False

    def prepare(self) -> Child:
        if not self._child or self._child.process.poll() is not None:
            self._child = Child()
        return self._child

    def stop(self) -> None:
        """Leaves the job in hand as it is, to be queued again when this process's lease ends."""
        self._stopped = True
        if self._child:
            self._child.kill()

    def run(self, claim: Claim) -> None:
        store, started = self._store, time.monotonic()
        log("job started", job=claim.job.id, model=claim.job.model, kind=claim.kind)
        while not self._stopped:
            try:
                self._train_and_publish(claim, started)
                break
            except Exception as error:
                log_error("job interrupted", error, job=claim.job.id)
                with suppress(OperationalError):  # while the catalogue is out of reach, keep the job and try again
                    if is_disk_full(error):
                        leases.fail(store, claim, DISK_FULL)
                    else:
                        leases.retry(store, claim, f"The last cause was {type(error).__name__}: {error}")
                    break
                time.sleep(1)
        if self._child and self._child.memory() > IDLE_BYTES:
            self._child.kill()  # what it keeps would count against the next job
        log("job ended", job=claim.job.id, model=claim.job.model, seconds=round(time.monotonic() - started, 3))

    def _train_and_publish(self, claim: Claim, started: float) -> None:
        with self._store.files.draft() as draft:
            output = draft.scratch / "trained.model"
            child = self.prepare()
            child.send(self._order(claim, output))
            try:
                outcome = self._watch(child, claim, started)
            except BaseException:
                child.kill()
                raise
            if outcome:
                leases.publish(self._store, claim, draft, draft.keep(output), outcome, time.monotonic() - started)

    def _order(self, claim: Claim, output: Path) -> Order:
        return Order(
            kind=claim.kind,
            options=claim.options,
            corpora=claim.corpora,
            models=claim.models,
            upload=claim.job.upload,
            paths={file: str(self._store.files.path(file)) for file in claim.files},
            output=str(output),
            dask_scheduler=self._store.settings.dask_scheduler,
        )

    def _watch(self, child: Child, claim: Claim, started: float) -> Outcome | None:
        """Follows the child to the job's end, and records every end but success."""
        store, stage, progress, reported = self._store, "starting", 0.0, time.monotonic()
        while True:
            try:
                report = child.reports.get(timeout=WATCH_SECONDS)
            except queue.Empty:
                report = Report()
            if report is None:
                if not self._stopped:
                    code = child.process.returncode
                    leases.retry(
                        store, claim, f"Its process ended with code {code}; -9 usually means too little memory."
                    )
                return None
            if "outcome" in report:
                return report["outcome"]
            if cause := report.get("error") or self._limit_passed(child, started):
                leases.fail(store, claim, cause)
                return None
            stage, progress = report.get("stage", stage), min(0.99, max(progress, report.get("progress") or 0))
            if time.monotonic() > reported + REPORT_SECONDS:
                with suppress(OperationalError):  # training goes on while the catalogue is out of reach
                    if not leases.report(store, claim, stage, progress):
                        child.kill()
                        self.prepare()
                        return None
                reported = time.monotonic()

    def _limit_passed(self, child: Child, started: float) -> str | None:
        settings = self._store.settings
        if child.memory() > settings.job_memory:
            limit = f"ran out of memory: it may use {settings.job_memory.human_readable()} (WORDPRIOR_JOB_MEMORY)"
        elif time.monotonic() > started + settings.job_seconds:
            limit = f"ran out of time: it may take {settings.job_seconds:g} seconds (WORDPRIOR_JOB_SECONDS)"
        else:
            return None
        child.kill()
        return f"Training {limit}. Raise the limit, or use a smaller corpus or model."
