"""Time, memory and request rates."""

import asyncio
import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import psutil


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The best of several runs, which leaves out warming up. Work that takes over five seconds is not repeated."""
    best = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        best = min(best, time.perf_counter() - start)
        if best > 5:
            break
    return best


@dataclass
class Peak:
    bytes: int = 0


@contextlib.contextmanager
def peak_memory(processes: Callable[[], list[psutil.Process]]) -> Iterator[Peak]:
    """The most resident memory that any one of some processes holds meanwhile, sampled fifty times a second."""
    peak, done = Peak(), threading.Event()

    def watch() -> None:
        watched, tick = processes(), 0
        while not done.wait(0.02):
            if (tick := tick + 1) % 10 == 0:
                watched = processes()
            for process in watched:
                with contextlib.suppress(psutil.NoSuchProcess):
                    peak.bytes = max(peak.bytes, process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()


def request_rate(port: int, path: str, bodies: list[bytes], duration: float, connections: int) -> float:
    """Requests per second over kept-alive loopback connections. An HTTP library would be slower than the server."""
    head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nContent-Type: application/json\r\n".encode()
    requests = [b"%bContent-Length: %d\r\n\r\n%b" % (head, len(body), body) for body in bodies]

    async def ask(first: int, deadline: float) -> int:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        count = 0
        with contextlib.closing(writer):
            while time.perf_counter() < deadline:
                writer.write(requests[(first + count * connections) % len(requests)])
                headers = (await reader.readuntil(b"\r\n\r\n")).lower()
                body = await reader.readexactly(int(headers.partition(b"content-length:")[2].partition(b"\r")[0]))
                if not headers.startswith(b"http/1.1 200"):
                    raise RuntimeError(f"{path} answered {body[:300]!r}")
                count += 1
        return count

    async def rate(duration: float) -> float:
        start = time.perf_counter()
        counts = await asyncio.gather(*(ask(first, start + duration) for first in range(connections)))
        return sum(counts) / (time.perf_counter() - start)

    asyncio.run(rate(duration / 10))
    return asyncio.run(rate(duration))
