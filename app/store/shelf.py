"""The models that this process has loaded, kept in step with the catalogue and within a memory budget."""

import errno
import gc
import resource
import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from wordprior.app.errors import ServiceError
from wordprior.app.kinds import all_kinds
from wordprior.app.kinds.kind import Kind
from wordprior.app.logs import log, log_error
from wordprior.app.store import model_file, models
from wordprior.app.store.catalogue import Row
from wordprior.app.store.listing import Listing, read_listing
from wordprior.app.store.store import Store

Model = TypeVar("Model")

STRAY_SECONDS = 2.0
_FULL_COLLECTION = 30
_SHORTAGES = (errno.ENOSPC, errno.ENOMEM, errno.EMFILE, errno.ENFILE)


@dataclass
class Served(Generic[Model]):
    """A loaded version of a model."""

    name: str
    version: int
    kind: Kind[Any, Any]
    model: Model
    """Less its deleted documents."""
    behind: bool
    """Whether what it was trained from has changed since."""
    _whole: Model
    _row: Row
    _deletions: int = 0
    _used: float = field(default_factory=time.monotonic)


class Shelf:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.listing = Listing()
        self.damaged: dict[str, str] = {}
        """From a file to what is wrong with it."""
        self._loaded: dict[tuple[str, int], Served[Any]] = {}
        self._serving: dict[str, Row] = {}  # trails the listing until a new version is loaded
        self._strayings = 0
        self._lock = threading.RLock()
        self._loading: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def peek(self, name: str, version: int | None) -> Served[Any] | None:
        """The model if it is loaded. This never blocks."""
        if version is None and (row := self._serving.get(name)):
            version = row.version
        if served := self._loaded.get((name, version or 0)):
            served._used = time.monotonic()
        return served

    def get(self, name: str, version: int | None) -> Served[Any]:
        """The model, loaded now if need be."""
        return self.peek(name, version) or self._load(self.row(name, version))

    def row(self, name: str, version: int | None) -> Row:
        listing = self.listing
        if name not in listing.current:
            raise models.missing(name, training=name in listing.training)
        if row := listing.versions.get((name, version or listing.current[name])):
            return row
        raise models.missing_version(name, version or 0)

    def loaded(self) -> list[Served[Any]]:
        return list(self._loaded.values())

    def loaded_bytes(self) -> int:
        return sum(served._row.size_bytes for served in self.loaded())

    def refresh(self) -> None:
        """Takes up all that is quick: deleted models and documents, and keys."""
        with self._lock:
            with self._store.catalogue.read() as connection:
                listing = read_listing(connection, self.listing)
            if listing is self.listing:
                return
            self.listing = listing
            files = {row.file for row in listing.versions.values()}
            for served in self.loaded():
                # A version that has been cleared away serves on only until its successor is loaded.
                bridging = self._serving.get(served.name) is served._row and served.name in listing.current
                if served._row.file in files or (bridging and listing.current[served.name] > served.version):
                    self._update(served)
                else:
                    del self._loaded[served.name, served.version]
            for table in (self.damaged, self._loading):
                for file in table.keys() - files:
                    del table[file]

    def catch_up(self) -> int:
        """Loads each new version and only then turns requests to it. Returns the revision now served."""
        self.refresh()
        listing = self.listing
        for name in self._serving.keys() - listing.current.keys():
            del self._serving[name]
        passing: Exception | None = None
        for name, version in listing.current.items():
            row, before = listing.versions[name, version], self._serving.get(name)
            if before and before.file == row.file:
                continue
            try:
                if self._store.settings.preload:
                    row = self._load(row)._row
            except (ServiceError, OSError) as error:
                if getattr(error, "status", 503) >= 500:
                    passing = error  # the old version serves until another try succeeds
                    continue
                log_error("model not loaded", error, model=name, version=version)
            with self._lock:
                self._serving[name] = row
                if before and before.version != version:
                    self._loaded.pop((name, before.version), None)
        if passing:
            raise passing
        return listing.revision

    def close_stray_maps(self) -> float:
        """A refusal's traceback can hold an unloaded model in a cycle, which the rare collections would leave long."""
        self._strayings = self._strayings + 1 if len(model_file.MAPS) > len(self._loaded) else 0
        if self._strayings > 1:  # once is only a request or a loading in progress
            gc.collect(2 if self._strayings == _FULL_COLLECTION else 1)  # a full one holds requests up for a moment
        return STRAY_SECONDS

    def _load(self, row: Row) -> Served[Any]:
        with self._loading[row.file]:
            if (served := self._loaded.get((row.model, row.version))) and served._row.file == row.file:
                return served
            model = self._open(row)
            served = Served(row.model, row.version, all_kinds()[row.kind], model, False, model, row)
            with self._lock:
                self._update(served)
                if self.listing.versions.get((row.model, row.version)) == row:
                    self._loaded[row.model, row.version] = served
                    self._unload_past_budget()
            log("model loaded", model=row.model, version=row.version)
            return served

    def _open(self, row: Row) -> Any:
        """Whatever is wrong with one model stays that model's trouble."""
        if row.file not in self.damaged:
            try:
                model = model_file.load(self._store.files.path(row.file), trusted=True).model
                if self._store.settings.preload:
                    all_kinds()[row.kind].warm(model)
                return model
            except Exception as error:
                if isinstance(error, ServiceError) or getattr(error, "errno", None) in _SHORTAGES:
                    raise  # the fault is the bucket's or the machine's, and may pass
                self.refresh()
                self.row(row.model, row.version)  # it may only have been deleted meanwhile
                cause = f"Its file cannot be read: {error.strerror}." if isinstance(error, OSError) else str(error)
                self.damaged[row.file] = (
                    f"Version {row.version} of {row.model!r} is damaged. {cause} "
                    "Train it again, roll back to another version, or restore a backup."
                )
        raise ServiceError(424, "model_damaged", self.damaged[row.file])

    def _update(self, served: Served[Any]) -> None:
        served.behind = self.listing.is_behind(served._row.inputs)
        deletions = self.listing.deletions_since(served._row.inputs) if served.kind.hide else []
        if served.kind.hide and (latest := max((row.revision for row in deletions), default=0)) > served._deletions:
            served.model = served.kind.hide(served._whole, [document for row in deletions for document in row.ids])
            served._deletions = latest

    def _unload_past_budget(self) -> None:
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 2  # each map holds a descriptor, and sockets need some
        for served in sorted(self.loaded(), key=lambda served: served._used)[:-1]:
            if self.loaded_bytes() > self._store.settings.model_memory or len(self._loaded) > most:
                del self._loaded[served.name, served.version]
                log("model unloaded", model=served.name, version=served.version)
