"""The refusals that the service makes on purpose. Each message names the cause and the remedy."""

import errno

from wordprior.core.errors import InputError


class ServiceError(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code


class NotFoundError(ServiceError):
    def __init__(self, noun: str, name: str, remedy: str) -> None:
        super().__init__(404, f"{noun}_not_found", f"There is no {noun} {name!r}. {remedy}")


class TooLargeError(InputError):
    """Input past a stated limit."""


class UnclearColumnError(InputError):
    """A table in which no column is plainly the text."""

    def __init__(self, message: str, columns: list[str]) -> None:
        super().__init__(message)
        self.columns = columns


DISK_FULL = "The disk that holds the data folder is full. Nothing was changed; free some space and try again."


def is_disk_full(error: BaseException) -> bool:
    from_sqlite = getattr(error.__cause__, "sqlite_errorname", None) == "SQLITE_FULL"
    return from_sqlite or (isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG))
