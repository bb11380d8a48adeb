"""A catalogue and its files, opened together. While open, it renews its lease and sweeps what is no longer named."""

import time

from wordprior.app.background import Loop
from wordprior.app.settings import Settings
from wordprior.app.store.catalogue import Catalogue, revision_of
from wordprior.app.store.files import Files, Folder
from wordprior.app.store.presence import BEAT_SECONDS, Presence

SWEEP_SECONDS = 1.0
IDLE_SWEEP_SECONDS = 30.0


class Store:
    def __init__(self, settings: Settings) -> None:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.settings = settings
        self.catalogue = Catalogue(settings)
        self.presence = Presence(self.catalogue, settings.data_dir)
        self.files = Files(self._folder(), self.catalogue, self.presence)
        self._swept = (-1, 0.0)
        self._loops = [Loop("heartbeat", self._beat), Loop("sweeping", self._sweep)]
        for loop in self._loops:
            loop.start()

    def close(self) -> None:
        for loop in self._loops:
            loop.stop()
            loop.join()
        self.presence.leave()
        self.files.sweep()
        self.catalogue.engine.dispose()

    def _folder(self) -> Folder:
        # Under the catalogue's id, so that pointing at another catalogue can never sweep these files.
        root = self.settings.data_dir / "files" / self.catalogue.id
        if not self.settings.storage_url:
            return Folder(root)
        from wordprior.app.store.bucket import Bucket  # an extra

        return Bucket(root, f"{self.settings.storage_url.rstrip('/')}/{self.catalogue.id}", self.presence)

    def _beat(self) -> float:
        if self.presence.beat():
            self._swept = (-1, 0.0)
        return BEAT_SECONDS

    def _sweep(self) -> float:
        with self.catalogue.read() as connection:
            revision = revision_of(connection)
        swept_revision, swept_at = self._swept
        if revision != swept_revision or time.monotonic() > swept_at + IDLE_SWEEP_SECONDS:
            self._swept = (revision, time.monotonic())
            self.files.sweep()
        return SWEEP_SECONDS
