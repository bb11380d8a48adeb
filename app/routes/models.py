"""Describing, exporting, rolling back and deleting models."""

from collections.abc import Iterator
from functools import partial

import sqlalchemy as sql
from fastapi import Response
from fastapi.responses import StreamingResponse

from wordprior.app.errors import ServiceError
from wordprior.app.http.json import new_router
from wordprior.app.http.problems import errors
from wordprior.app.jobs import records
from wordprior.app.kinds import all_kinds
from wordprior.app.routes.training import NewModelName
from wordprior.app.routes.verbs import ModelName, PinnedVersion
from wordprior.app.schemas.common import moment
from wordprior.app.schemas.models import ModelDescription, ModelList, ModelOutline, Rollback, VersionList
from wordprior.app.service import Service, TheService
from wordprior.app.store import models
from wordprior.app.store.catalogue import Row
from wordprior.app.store.tables import jobs, versions
from wordprior.core.errors import InputError

router = new_router("Models")


def _outline(service: Service, row: Row) -> ModelOutline:
    return ModelOutline(
        name=row.model,
        kind=row.kind,
        version=row.version,
        verbs=list(all_kinds()[row.kind].verbs),
        corpus=next((source.removeprefix("corpus:") for source in row.inputs if source.startswith("corpus:")), None),
        size_bytes=row.size_bytes,
        training_seconds=row.training_seconds,
        created_at=moment(row.created_at),
        behind=service.shelf.listing.is_behind(row.inputs),
        error=service.shelf.damaged.get(row.file),
    )


def _describe(service: Service, name: str, which: sql.ColumnElement[bool]) -> list[ModelDescription]:
    with service.store.catalogue.read() as connection:
        rows = connection.execute(
            versions.select().where(versions.c.model == name, which).order_by(-versions.c.version)
        )
        found = [ModelDescription(**_outline(service, row), options=row.options, metrics=row.metrics) for row in rows]
    if not found:
        raise models.missing(name)
    return found


@router.get("/models", summary="List models")
def list_models(service: TheService) -> ModelList:
    """Every model that has been trained. One still in its first training is among the jobs."""
    listing = service.shelf.listing
    return {"models": [_outline(service, listing.versions[current]) for current in sorted(listing.current.items())]}


@router.get("/models/{name}", summary="Describe a model", responses=errors(404, 409))
def get_model(service: TheService, name: ModelName, version: PinnedVersion = None) -> ModelDescription:
    """Its options, and what training measured."""
    return _describe(service, name, versions.c.version == service.shelf.row(name, version).version)[0]


@router.get("/models/{name}/versions", summary="List a model's versions", responses=errors(404, 409))
def list_versions(service: TheService, name: ModelName) -> VersionList:
    """The versions that are kept. Any of them can be pinned with `?version=`, or rolled back to."""
    return {"serving": service.shelf.row(name, None).version, "versions": _describe(service, name, sql.true())}


@router.post("/models/{name}/rollback", summary="Serve another version", responses=errors(404, 409, 424))
def roll_back(service: TheService, name: NewModelName, body: Rollback | None = None) -> ModelDescription:
    """It serves until the next training, which a change to its corpus starts as usual."""
    serving, listing = service.shelf.row(name, None).version, service.shelf.listing
    earlier = [version for model, version in listing.versions if model == name and version < serving]
    if not (version := (body and body.version) or max(earlier, default=None)):
        raise InputError(f"No version of {name!r} before {serving} is kept. Name one, or train it again.")
    service.shelf.get(name, version)  # refuses a damaged one
    with service.store.catalogue.change() as change:
        models.serve(change, name, version)
        if not models.find(change.connection, name):
            raise models.missing_version(name, version)
        records.retrain_readers(change.connection, f"model:{name}")
    service.settle()
    return get_model(service, name, version)


@router.get(
    "/models/{name}/file",
    summary="Export a model",
    response_class=Response,
    responses={200: {"content": {"application/octet-stream": {}}}} | errors(404, 409, 424),
)
def export_model_file(service: TheService, name: ModelName, version: PinnedVersion = None) -> Response:
    """One file, which gives the same answers wherever it is imported."""
    row = service.shelf.row(name, version)
    if service.shelf.get(name, row.version).kind.hide and service.shelf.listing.deletions_since(row.inputs):
        message = f"Version {row.version} still holds documents that have been deleted. Export one trained since."
        raise ServiceError(409, "holds_deleted_documents", message)
    file = service.store.files.path(row.file).open("rb")  # held open, since the version may be cleared away meanwhile
    headers = {"content-length": str(row.size_bytes), "content-disposition": f'attachment; filename="{name}.wordprior"'}

    def pieces() -> Iterator[bytes]:
        with file:
            yield from iter(partial(file.read, 2**20), b"")

    return StreamingResponse(pieces(), headers=headers, media_type="application/octet-stream")


@router.delete("/models/{name}", summary="Delete a model", status_code=204, responses=errors(404))
def delete_model(service: TheService, name: NewModelName) -> None:
    """Cancels its jobs and removes every version from the disk."""
    with service.store.catalogue.change() as (connection, _):
        training = any(job.model == name for job in records.unfinished(connection))
        records.end(connection, jobs.c.model == name, "cancelled", error="The model was deleted.")
        if not (models.delete(connection, name) or training):
            raise models.missing(name)
    service.settle()
