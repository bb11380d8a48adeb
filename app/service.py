"""One serving process: the store, the loaded models, and the chores that keep them going."""

import asyncio
import time
from contextlib import suppress
from typing import Annotated

from fastapi import Depends, Request

from wordprior.app.background import Loop
from wordprior.app.jobs.cluster import ClusterJobs
from wordprior.app.jobs.local import LocalJobs
from wordprior.app.settings import Settings
from wordprior.app.store.catalogue import Connection
from wordprior.app.store.presence import served_everywhere
from wordprior.app.store.shelf import Shelf
from wordprior.app.store.store import Store

POLL_SECONDS = 0.1
SETTLE_SECONDS = 5.0


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings)
        self.shelf = Shelf(self.store)
        self.stopping = False
        self._serving = -1
        self._reported = ("", -1)
        self._events = asyncio.get_running_loop()
        self._changed = asyncio.Event()
        self._jobs = (ClusterJobs if settings.dask_scheduler else LocalJobs)(self.store)
        self._loading = Loop("loading", self._follow_catalogue)
        self._loops = [self._loading, *self._jobs.loops]
        self.store.catalogue.listeners += [loop.wake for loop in self._loops]
        self._loops.append(Loop("closing", self.shelf.close_stray_maps))

    @property
    def ready(self) -> bool:
        return self._serving >= 0 and not self.stopping

    def start(self) -> None:
        self.shelf.refresh()
        for loop in self._loops:
            loop.start()

    def stop(self) -> None:
        self.stopping = True
        for loop in self._loops:
            loop.stop()
        self._jobs.stop()
        for loop in self._loops:
            loop.join()
        self.store.close()

    def served_revision(self, connection: Connection) -> int:
        """The newest revision that every server has loaded."""
        others = served_everywhere(connection, but=self.store.presence.id)
        return self._serving if others is None else min(others, self._serving)

    def settle(self) -> None:
        """Waits until every server answers from the catalogue as it is now, and clears the disk of what has gone."""
        self.shelf.refresh()
        revision, deadline = self.shelf.listing.revision, time.monotonic() + SETTLE_SECONDS
        while time.monotonic() < deadline:
            with self.store.catalogue.read() as connection:
                if self.served_revision(connection) >= revision:
                    break
            time.sleep(0.005)
        self.store.files.sweep()

    def next_change(self) -> asyncio.Event:
        """Set when this process next takes up a change to the catalogue."""
        return self._changed

    def _announce(self) -> None:
        changed, self._changed = self._changed, asyncio.Event()
        changed.set()

    def _follow_catalogue(self) -> float:
        if (revision := self.shelf.catch_up()) != self._serving:
            self._serving = revision
            with suppress(RuntimeError):  # the event loop has closed
                self._events.call_soon_threadsafe(self._announce)
        if (report := (self.store.presence.id, revision)) != self._reported:
            self.store.presence.report_serving(revision)
            self._reported = report
        return POLL_SECONDS


async def service_of(request: Request) -> Service:
    service: Service = request.state.service
    return service


TheService = Annotated[Service, Depends(service_of)]
"""As a route's parameter, the running service."""
