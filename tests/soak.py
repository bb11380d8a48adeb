"""Mixed queries, uploads and retraining for some minutes: `make soak`. It fails on any error, and on growth."""

import argparse
import itertools
import os
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

from tests.service import Service, ok
from tests.texts import zipf_lines

KINDS = {"words": "ngram", "search": "index", "labels": "classifier"}
DOCUMENTS = 5000
ALLOWED_GROWTH = 1.1


def documents(numbers, seed):
    lines = zipf_lines(len(numbers), seed).splitlines()
    return [{"id": str(n), "text": text, "label": "ab"[n % 2]} for n, text in zip(numbers, lines, strict=True)]


def ask(service, choose):
    text = " ".join(f"w{choose.randrange(1, 50)}" for _ in range(3))
    service.call("words", "predict", context=text)
    service.call("words", "score", texts=[text] * 200)
    service.call("words", "complete", context=text)
    service.call("search", "search", query=text)
    service.call("labels", "classify", texts=[text] * 20)
    return 5


def write(service, choose):
    """Replaces documents, so that the corpus keeps its size and anything that grows is a leak."""
    numbers = choose.sample(range(DOCUMENTS), 50)
    ok(service.http.post("/v1/corpora/soak/delete-documents", json={"ids": numbers[:5]}))
    service.upload("soak", documents(numbers, choose.randrange(10**6)), method="POST")
    time.sleep(choose.choice([0, 0.2, 3]))
    return 2


def usage(service):
    server = psutil.Process(service.process.pid)
    disk = 0
    for folder, _, names in os.walk(service.data_dir):  # unlike rglob, it passes over a folder that has just gone
        for name in names:
            with suppress(FileNotFoundError):
                disk += Path(folder, name).stat().st_size
    return {
        "server MB": server.memory_info().rss / 1e6,
        "largest trainer MB": max(child.memory_info().rss for child in server.children()) / 1e6,
        "open files": server.num_fds(),
        "disk MB": disk / 1e6,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    seconds = 60 * parser.parse_args().minutes
    with tempfile.TemporaryDirectory() as folder, Service(folder) as service, ThreadPoolExecutor(3) as pool:
        service.upload("soak", documents(range(DOCUMENTS), 0))
        for name, kind in KINDS.items():
            service.train(name, kind, corpus="soak")
        deadline = time.monotonic() + seconds

        def repeat(work, seed):
            choose = random.Random(seed)
            rounds = itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.count())
            return sum(work(service, choose) for _ in rounds)

        loads = [pool.submit(repeat, work, seed) for seed, work in enumerate((ask, ask, write))]
        samples = []
        while time.monotonic() < deadline:
            samples.append(usage(service))
            time.sleep(1)
        print(f"{sum(load.result() for load in loads)} requests, none failed")
        jobs = Counter(job["status"] for job in service.get("/v1/jobs", limit=5000)["jobs"])
        logged = service.log.read_text().count('"level":"error"')
    print(f"jobs: {dict(jobs)}; errors logged: {logged}")
    quarter, grown = len(samples) // 4, False
    for name in samples[0]:
        # The first quarter is left out: versions pile up to the number that is kept.
        early, late = (statistics.median(s[name] for s in samples[start:][:quarter]) for start in (quarter, -quarter))
        print(f"{name}: {early:.1f} in the second quarter, {late:.1f} in the last")
        grown |= late > ALLOWED_GROWTH * early
    return int(grown or jobs["failed"] > 0 or logged > 0)


if __name__ == "__main__":
    sys.exit(main())
