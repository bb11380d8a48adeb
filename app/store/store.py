"""A catalogue and its files, opened together."""

from wordprior.app.settings import Settings
from wordprior.app.store.catalogue import Catalogue
from wordprior.app.store.files import Files, Folder
from wordprior.app.store.presence import Presence


class Store:
    def __init__(self, settings: Settings) -> None:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.settings = settings
        self.catalogue = Catalogue(settings)
        self.presence = Presence(self.catalogue, settings.data_dir)
        # Under the catalogue's id, so that pointing at another catalogue can never sweep these files.
        folder = Folder(settings.data_dir / "files" / self.catalogue.id)
        self.files = Files(folder, self.catalogue, self.presence)

    def close(self) -> None:
        self.presence.leave()
        self.files.sweep()
        self.catalogue.engine.dispose()
