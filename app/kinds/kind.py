"""What the service needs to know about a kind of model."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from wordprior.app.schemas.common import Options
from wordprior.core.corpus import Corpus
from wordprior.core.parallel import Map
from wordprior.core.training import Progress, Trained

KindOptions = TypeVar("KindOptions", bound=Options)
Model = TypeVar("Model")


class Inputs(Protocol):
    """The corpora and models that a job's options name, as they were when it began."""

    def corpus(self, name: str) -> Corpus: ...

    def model(self, name: str) -> object: ...

    @property
    def map(self) -> Map:
        """Spreads work over this machine's cores, or over a cluster's."""


@dataclass(frozen=True)
class Importer(Generic[Model]):
    """Makes a model from an uploaded file, given the upload's own options."""

    read: Callable[[Path, dict[str, Any], Progress], Trained[Model]]


@dataclass(frozen=True)
class Demo:
    """A model of the demo. Its options name corpora from `app/demo/corpora.py`."""

    name: str
    options: dict[str, Any]


@dataclass(frozen=True)
class Kind(Generic[KindOptions, Model]):
    name: str
    summary: str
    """What it is for, in one plain sentence."""
    options: type[KindOptions]
    model: type[Model]
    train: Callable[[KindOptions, Inputs, Progress], Trained[Model]]
    verbs: tuple[str, ...]
    warm: Callable[[Model], object]
    """Runs every kernel that serves the model, on a tiny input, so that no request waits for the compiler."""
    hide: Callable[[Model, Iterable[str]], Model] | None = None
    """For a kind that holds documents: the same model, less those with these ids. It must be quick."""
    importers: Mapping[str, Importer[Model]] = field(default_factory=dict)
    demos: tuple[Demo, ...] = ()
