"""Reads the settings and opens the store for a command, so that a fault in either is a sentence and not a trace."""

from importlib import import_module
from typing import Any

from pydantic import ValidationError
from sqlalchemy.exc import DBAPIError

from wordprior.app.cli.client import given
from wordprior.app.cli.output import CommandError
from wordprior.app.settings import Settings
from wordprior.app.store.store import Store


def checked_settings(**flags: Any) -> Settings:
    try:
        return Settings(**given(flags))
    except ValidationError as error:
        faults = [
            "".join(f"WORDPRIOR_{name}: ".upper() for name in fault["loc"]) + fault["msg"] for fault in error.errors()
        ]
        raise CommandError("; ".join(faults)) from error


def open_store(settings: Settings) -> Store:
    if settings.dask_scheduler:
        import_module("distributed")  # the dispatcher would miss it only later, in the background
    try:
        return Store(settings)
    except DBAPIError as error:
        raise CommandError(f"The catalogue cannot be opened: {error.orig}") from error
