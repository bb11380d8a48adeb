"""Python's cycle collector, set for processes that import much and then build replies of millions of objects."""

import gc


def collect_rarely() -> None:
    """At the default threshold of 700 objects, collections take much of the start and of every large batch."""
    gc.set_threshold(100_000, 10, 10)
