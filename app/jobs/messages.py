"""What a server and its training process say to each other, a line of JSON at a time."""

from typing import Any

from typing_extensions import TypedDict

from wordprior.app.store.parts import Part

MODEL_FILE = "file"
"""The importer of exported models, whatever their kind."""


class Order(TypedDict):
    kind: str | None
    options: dict[str, Any]
    corpora: dict[str, list[Part]]
    models: dict[str, str]
    upload: str | None
    paths: dict[str, str]
    """Where each of the files named above is on this machine."""
    output: str
    dask_scheduler: str | None


class Outcome(TypedDict):
    kind: str
    options: dict[str, Any]
    metrics: dict[str, Any]
    size_bytes: int


class Report(TypedDict, total=False):
    """Progress, or how the job ended."""

    stage: str
    progress: float
    outcome: Outcome
    error: str
