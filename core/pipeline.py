"""Work on a stream of items, a few at a time. It is apart from `parallel` so that a command need not import numpy."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def pipelined(work: Callable[[Item], Result], items: Iterable[Item], ahead: int) -> Iterator[Result]:
    """`work` on each item, in order. Up to `ahead` items are being worked on while the next is fetched."""
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(max(ahead, 1)) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
