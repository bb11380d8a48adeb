"""Spreads the pieces of one job over a Dask cluster."""

import operator
import warnings
from collections.abc import Callable, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_on_cluster(scheduler: str, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    if len(items) <= 1:
        return [work(item) for item in items]
    from distributed import Client  # an extra

    with Client(scheduler, set_as_default=False) as client, warnings.catch_warnings():
        # `work` carries large arrays. As a task of its own it travels once a worker and, unlike scattered data,
        # outlives the worker that holds it.
        warnings.filterwarnings("ignore", "Sending large graph")
        shared = client.submit(operator.getitem, [work], 0, pure=False)
        return list(client.gather([client.submit(operator.call, shared, item, pure=False) for item in items]))
