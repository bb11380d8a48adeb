"""Starting the job that makes a model's next version: training it, or importing a file."""

import asyncio
from functools import reduce
from operator import or_
from typing import Annotated, Any

from fastapi import Body, Path, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from wordprior.app.http.json import json_response, new_router
from wordprior.app.http.problems import errors
from wordprior.app.http.uploads import FILE_BODY, receive_file
from wordprior.app.jobs import leases, records
from wordprior.app.jobs.messages import MODEL_FILE
from wordprior.app.kinds import all_kinds
from wordprior.app.routes.jobs import Wait, wait_for
from wordprior.app.schemas.common import Name, Options
from wordprior.app.schemas.jobs import Job
from wordprior.app.schemas.models import KindDescription, KindList
from wordprior.app.service import Service, TheService

router = new_router("Models")

NewModelName = Annotated[Name, Path(description="The model's name.", examples=["mine"])]
AnyOptions: Any = Annotated[
    reduce(or_, (kind.options for kind in all_kinds().values())),
    Field(discriminator="kind"),
    Body(examples=[{"kind": "ngram", "corpus": "python-reference", "order": 3}]),
]

STARTS_A_JOB: dict[str, Any] = {
    "status_code": 202,
    "response_model": Job,
    "response_description": "The job, which has not succeeded yet.",
    "responses": {200: {"model": Job, "description": "The job, which has succeeded."}} | errors(404, 409, 429, 507),
}
"""The arguments of a route that starts a job."""


async def _job_reply(service: Service, job_id: str, wait: float) -> Response:
    job = await wait_for(service, job_id, wait)
    return json_response(job, 200 if job["status"] == "succeeded" else 202)


def _submit(service: Service, name: str, options: Options) -> str:
    inputs = [f"corpus:{corpus}" for corpus in options.corpora()] + [f"model:{model}" for model in options.models()]
    values = {"kind": options.kind, "options": options.model_dump(mode="json"), "auto_retrain": options.auto_retrain}
    with service.store.catalogue.change() as (connection, _):
        coming = {f"model:{job.model}" for job in records.unfinished(connection)}
        for source in set(inputs) - coming:
            leases.find_input(connection, source)
        job_id = records.submit(connection, name, "request", inputs, service.settings.max_queued_jobs, **values)
    service.shelf.refresh()
    return job_id


async def import_model(
    service: Service, request: Request, name: str, wait: float, kind: str | None, importer: str, **options: object
) -> Response:
    """Stores the request's file, and starts a job that hands it and the options to one of the kind's `importers`."""

    def submit() -> str:
        values = {"kind": kind, "options": {"imported_from": importer, **options}, "upload": draft.keep(upload.path)}
        with draft.commit() as (connection, _):
            limit = service.settings.max_queued_jobs
            return records.submit(connection, name, "import", [], limit, auto_retrain=False, **values)

    with service.store.files.draft() as draft:
        upload = await receive_file(request, draft.scratch)
        job_id = await run_in_threadpool(submit)
    return await _job_reply(service, job_id, wait)


@router.get("/kinds", summary="List the kinds of model")
def list_kinds() -> KindList:
    """What can be trained, with each kind's options and verbs."""
    return {
        "kinds": [
            KindDescription(
                name=name, summary=kind.summary, verbs=[*kind.verbs], options=kind.options.model_json_schema()
            )
            for name, kind in all_kinds().items()
        ]
    }


@router.put("/models/{name}", summary="Train a model", **STARTS_A_JOB)
async def train_model(service: TheService, name: NewModelName, options: AnyOptions, wait: Wait = 0) -> Response:
    """Trains the model's next version in the background. The present one serves until that is loaded."""
    return await _job_reply(service, await asyncio.to_thread(_submit, service, name, options), wait)


@router.put("/models/{name}/file", summary="Import a model", openapi_extra=FILE_BODY, **STARTS_A_JOB)
async def import_model_file(service: TheService, request: Request, name: NewModelName, wait: Wait = 0) -> Response:
    """The body is a file that this or another wordprior exported. It is checked through before it is served.

    To try it, send the file that "Export a model" gives.
    """
    return await import_model(service, request, name, wait, None, MODEL_FILE)
