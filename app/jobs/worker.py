"""The training process. It stays warm between jobs, reads only files, and ends when its server does."""

import gc
import logging
import os
import queue
import signal
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import orjson
import pyarrow as pa

from wordprior.app import logs
from wordprior.app.errors import DISK_FULL, is_disk_full
from wordprior.app.jobs.messages import MODEL_FILE, Order, Outcome, Report
from wordprior.app.jobs.shards import map_on_cluster
from wordprior.app.kinds import all_kinds
from wordprior.app.memory import collect_rarely
from wordprior.app.store import model_file
from wordprior.app.store.model_file import ModelFile
from wordprior.app.store.parts import read_parts
from wordprior.core.corpus import Corpus
from wordprior.core.errors import InputError
from wordprior.core.parallel import Map, in_parallel
from wordprior.core.training import Progress, within


@dataclass
class FileInputs:
    order: Order

    def path(self, file: str) -> Path:
        return Path(self.order["paths"][file])

    def corpus(self, name: str) -> Corpus:
        if not self.order["corpora"][name]:
            raise InputError(f"The corpus {name!r} has no documents. Add some, then train again.")
        return Corpus(read_parts(self.path, self.order["corpora"][name]))

    def model(self, name: str) -> object:
        return model_file.load(self.path(self.order["models"][name]), trusted=True).model

    @property
    def map(self) -> Map:
        return partial(map_on_cluster, address) if (address := self.order["dask_scheduler"]) else in_parallel


def _build(order: Order, progress: Progress) -> ModelFile:
    inputs, options = FileInputs(order), order["options"]
    if order["upload"] and options["imported_from"] == MODEL_FILE:
        progress("checking the file", 0)
        return model_file.load(inputs.path(order["upload"]), trusted=False)
    kind = all_kinds()[str(order["kind"])]
    if order["upload"]:
        trained = kind.importers[options["imported_from"]].read(inputs.path(order["upload"]), options, progress)
    else:
        progress("reading the corpus", 0)
        trained = kind.train(kind.options.model_validate(options), inputs, progress)
    return ModelFile(kind.name, options, trained.metrics, trained.model)


def carry_out(order: Order, progress: Progress) -> Outcome:
    output = Path(order["output"])
    built = _build(order, within(progress, 0, 0.95))
    progress("saving", 0.95)
    model_file.save(output, built)
    del built
    saved = model_file.load(output, trusted=True)
    progress("compiling", 0.97)  # into the shared cache, so that no server has to
    all_kinds()[saved.kind].warm(saved.model)
    return Outcome(kind=saved.kind, options=saved.options, metrics=saved.metrics, size_bytes=output.stat().st_size)


def cause_of(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "Training ran out of memory. Use a smaller corpus or model, or a machine with more."
    if is_disk_full(error):
        return DISK_FULL
    logs.log_error("training failed", error)
    return f"Training failed on an unexpected {type(error).__name__}: {error}"


def _receive(orders: "queue.SimpleQueue[Order]") -> None:
    for line in sys.stdin.buffer:
        orders.put(orjson.loads(line))
    os._exit(0)  # the server has gone, even if by kill -9


def main() -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):  # sent to the whole group; the server decides when this one ends
        signal.signal(stop, signal.SIG_IGN)
    os.nice(5)  # requests come first
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")  # if memory runs out, Linux takes this and not the server
    collect_rarely()
    logs.configure(logging.WARNING)
    channel = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # so that nothing printed can pass for a report
    orders: queue.SimpleQueue[Order] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=(orders,), daemon=True).start()
    all_kinds()
    last_stage, last_time = "", 0.0

    def send(report: Report) -> None:
        channel.write(orjson.dumps(report, option=orjson.OPT_APPEND_NEWLINE))
        channel.flush()

    def progress(stage: str, done: float) -> None:
        nonlocal last_stage, last_time
        if stage != last_stage or time.monotonic() > last_time + 0.1:
            last_stage, last_time = stage, time.monotonic()
            send(Report(stage=stage, progress=float(done)))

    while True:
        order = orders.get()
        try:
            send(Report(outcome=carry_out(order, progress)))
        except Exception as error:
            send(Report(error=cause_of(error)))
        gc.collect()
        pa.default_memory_pool().release_unused()


if __name__ == "__main__":
    main()
