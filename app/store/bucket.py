"""Files in an S3 bucket. The data folder holds copies of those in use, since models are mapped from disk."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

from obstore.exceptions import BaseError
from obstore.store import S3Store

from wordprior.app.errors import ServiceError
from wordprior.app.store.files import Folder
from wordprior.app.store.presence import Presence


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except BaseError as error:
        cause = str(error).partition("\n")[0]
        raise ServiceError(503, "storage_unavailable", f"The bucket cannot be used: {cause}") from error


class Bucket(Folder):
    def __init__(self, root: Path, url: str, presence: Presence) -> None:
        super().__init__(root)
        self._presence = presence
        # The timeout covers a whole transfer. Plain HTTP is used only if AWS_ENDPOINT_URL names it.
        self._objects = S3Store.from_url(url, client_options={"timeout": timedelta(hours=1), "allow_http": True})

    def put(self, name: str, finished: Path) -> None:
        with _reaching():
            self._objects.put(name, finished)
        super().put(name, finished)

    def path(self, name: str) -> Path:
        if not super().path(name).exists():
            with _reaching(), self._presence.scratch() as scratch:
                with (scratch / name).open("wb") as copy:
                    copy.writelines(self._objects.get(name).stream())
                super().put(name, scratch / name)
        return super().path(name)

    def names(self) -> set[str]:
        with _reaching():
            return super().names() | {entry["path"] for page in self._objects.list() for entry in page}

    def remove(self, name: str) -> None:
        self.release(name)
        with _reaching(), suppress(FileNotFoundError):
            self._objects.delete(name)

    def release(self, name: str) -> None:
        super().remove(name)
