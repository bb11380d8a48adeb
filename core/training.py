"""What every trainer takes and gives."""

from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

Model = TypeVar("Model", covariant=True)

Progress = Callable[[str, float], None]
"""Called with the present stage, in a user's words, and the share of the whole work that is done."""


class Trained(NamedTuple, Generic[Model]):
    model: Model
    metrics: dict[str, Any]


def silent(stage: str, done: float) -> None:
    """The progress of a training that nobody watches."""


def within(progress: Progress, start: float, end: float) -> Progress:
    """The progress of a step that takes the whole work from `start` to `end`."""
    return lambda stage, done: progress(stage, start + done * (end - start))
