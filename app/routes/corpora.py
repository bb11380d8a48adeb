"""Uploading, reading and deleting corpora and their documents."""

import asyncio
from typing import Annotated, Any

import orjson
import pyarrow as pa
from fastapi import Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from wordprior.app.http.json import json_response, new_router
from wordprior.app.http.problems import errors
from wordprior.app.http.uploads import FILE_BODY, receive_file
from wordprior.app.ingest.reading import Hints, Limits, Reading
from wordprior.app.routes.jobs import describe_jobs
from wordprior.app.schemas import corpora as schemas
from wordprior.app.schemas.common import Name, moment
from wordprior.app.service import Service, TheService
from wordprior.app.store import corpora
from wordprior.app.store.catalogue import Row

router = new_router("Corpora")

CorpusName = Annotated[Name, Path(description="The corpus's name.", examples=["python-docstrings"])]
NewCorpusName = Annotated[Name, Path(description="The corpus's name.", examples=["notes"])]
DocumentId = Annotated[str, Path(alias="id", description="The document's id.", examples=["1"])]

PREVIEW_DOCUMENTS, PREVIEW_LENGTH = 5, 300


def _documents(tables: list[pa.Table]) -> list[dict[str, Any]]:
    rows = (row for table in tables for row in table.to_pylist())
    return [{"id": row["id"], "text": row["text"], **orjson.loads(row["fields"])} for row in rows]


def _outline(corpus: Row) -> schemas.CorpusOutline:
    return schemas.CorpusOutline(
        name=corpus.name,
        documents=corpora.size_of(corpus),
        size_bytes=sum(part["bytes"] for part in corpus.parts),
        updated_at=moment(corpus.updated_at),
    )


def _describe(service: Service, name: str) -> schemas.CorpusDescription:
    corpus, first = corpora.page(service.store, name, 0, PREVIEW_DOCUMENTS)
    preview = [
        {key: value[:PREVIEW_LENGTH] if isinstance(value, str | list) else value for key, value in document.items()}
        for document in _documents(first)
    ]
    return {**_outline(corpus), "detected": corpus.detected, "mapping": corpus.mapping, "preview": preview}


async def _write(service: Service, request: Request, name: str, hints: Hints, *, replace: bool) -> Response:
    store, settings = service.store, service.settings

    def ingest() -> Response:
        existing = corpora.current(store, name)
        named = hints.model_copy(update={"filename": hints.filename or upload.filename})
        limits = Limits(document_bytes=settings.max_document, unpacked_bytes=settings.max_unpacked)
        reading = Reading(upload.path, named, limits, upload.content_type, existing.mapping if existing else None)
        written = corpora.write(store, name, reading, replace=replace)
        service.shelf.refresh()
        jobs = describe_jobs(service, written.jobs)
        reply = schemas.CorpusWritten(
            **_describe(service, name), added=written.added, replaced=written.replaced, jobs=jobs
        )
        return json_response(reply, 201 if written.created else 200)

    if not replace:
        await asyncio.to_thread(corpora.get, store, name)  # refuses before gigabytes have been sent
    with store.presence.scratch() as folder:
        upload = await receive_file(request, folder)
        return await run_in_threadpool(ingest)


@router.get("/corpora", summary="List corpora")
def list_corpora(service: TheService) -> schemas.CorpusList:
    """Every corpus, with its size."""
    return {"corpora": [_outline(corpus) for corpus in corpora.everything(service.store)]}


@router.put(
    "/corpora/{name}",
    summary="Create or replace a corpus",
    response_model=schemas.CorpusWritten,
    responses={201: {"model": schemas.CorpusWritten, "description": "Created."}} | errors(507),
    openapi_extra=FILE_BODY,
)
async def put_corpus(
    service: TheService, request: Request, name: NewCorpusName, hints: Annotated[Hints, Query()]
) -> Response:
    """The body is a file of documents. It is taken whole or not at all, and is on disk when the reply comes."""
    return await _write(service, request, name, hints, replace=True)


@router.post(
    "/corpora/{name}",
    summary="Add documents",
    response_model=schemas.CorpusWritten,
    responses=errors(404, 507),
    openapi_extra=FILE_BODY,
)
async def add_documents(
    service: TheService, request: Request, name: NewCorpusName, hints: Annotated[Hints, Query()]
) -> Response:
    """The body is a file of documents. One whose id exists replaces the old one."""
    return await _write(service, request, name, hints, replace=False)


@router.get("/corpora/{name}", summary="Describe a corpus", responses=errors(404))
def get_corpus(service: TheService, name: CorpusName) -> schemas.CorpusDescription:
    """Its size, how its latest upload was read, and its first documents."""
    return _describe(service, name)


@router.delete("/corpora/{name}", summary="Delete a corpus", responses=errors(404))
def delete_corpus(service: TheService, name: NewCorpusName) -> schemas.CorpusDeleted:
    """Removes its text from the disk, along with its search indexes, which hold a copy."""
    deleted = corpora.delete(service.store, name)
    service.settle()
    return {"name": name, "deleted_models": deleted}


@router.get("/corpora/{name}/documents", summary="List documents", responses=errors(404))
def list_documents(
    service: TheService,
    name: CorpusName,
    offset: Annotated[int, Query(ge=0, lt=2**62, description="How many to skip.")] = 0,
    limit: Annotated[int, Query(ge=1, le=10_000, description="How many at most.")] = 100,
) -> schemas.DocumentPage:
    """A page of documents."""
    corpus, tables = corpora.page(service.store, name, offset, limit)
    return {"documents": _documents(tables), "total": corpora.size_of(corpus)}


@router.post("/corpora/{name}/delete-documents", summary="Delete documents", responses=errors(404))
def delete_documents(service: TheService, name: NewCorpusName, body: schemas.DocumentIds) -> schemas.DocumentsDeleted:
    """They are gone from the corpus, and from every version of its search indexes, when the reply comes."""
    deleted, jobs = corpora.delete_documents(service.store, name, body.ids)
    service.settle()
    remaining = corpora.size_of(corpora.get(service.store, name))
    return {"name": name, "documents": remaining, "deleted": deleted, "jobs": describe_jobs(service, jobs)}


@router.get("/corpora/{name}/documents/{id:path}", summary="Read a document", responses=errors(404))
def get_document(service: TheService, name: NewCorpusName, document_id: DocumentId) -> schemas.Document:
    """The document with all its columns."""
    return _documents([corpora.document(service.store, name, document_id)])[0]


@router.delete("/corpora/{name}/documents/{id:path}", summary="Delete a document", responses=errors(404))
def delete_document(service: TheService, name: NewCorpusName, document_id: DocumentId) -> schemas.DocumentsDeleted:
    """It is gone from the corpus, and from every version of its search indexes, when the reply comes."""
    reply = delete_documents(service, name, schemas.DocumentIds(ids=[document_id]))
    if not reply["deleted"]:
        raise corpora.missing_document(name, document_id)
    return reply
