"""Prometheus metrics. With several workers the request counters are summed through files in a shared folder."""

import os
from collections.abc import Iterator
from functools import lru_cache

import psutil
import sqlalchemy as sql
from prometheus_client import CollectorRegistry, Histogram, Metric, generate_latest, multiprocess
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from wordprior.app.service import Service
from wordprior.app.store.tables import jobs

_REQUESTS = Histogram(
    "wordprior_request_seconds",
    "Time to answer a request. Its count is the number of requests.",
    ("method", "route", "status"),
    buckets=(0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 5, 30),
    registry=None,
)

timer_of = lru_cache(maxsize=None)(_REQUESTS.labels)


class _State(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        shelf, process = self._service.shelf, psutil.Process()
        gauges = {
            "models": ("Models in the catalogue.", len(shelf.listing.current)),
            "loaded_models": ("Versions mapped by this process.", len(shelf.loaded())),
            "loaded_model_bytes": ("Their size.", shelf.loaded_bytes()),
            "damaged_models": ("Versions whose files are damaged.", len(shelf.damaged)),
            "resident_memory_bytes": ("This process's memory, mapped models included.", process.memory_info().rss),
            "open_files": ("This process's open files and sockets.", process.num_fds()),
        }
        for name, (meaning, value) in gauges.items():
            yield GaugeMetricFamily(f"wordprior_{name}", meaning, value)
        counts = dict.fromkeys(("queued", "running", "succeeded", "failed", "cancelled"), 0)
        with self._service.store.catalogue.read() as connection:
            counts.update(
                connection.execute(sql.select(jobs.c.status, sql.func.count()).group_by(jobs.c.status)).tuples().all()
            )
        by_status = GaugeMetricFamily("wordprior_jobs", "Jobs in the job table.", labels=["status"])
        for status, count in counts.items():
            by_status.add_metric([status], count)
        yield by_status


def exposition(service: Service) -> bytes:
    registry = CollectorRegistry()
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(_REQUESTS)
    registry.register(_State(service))
    return generate_latest(registry)
