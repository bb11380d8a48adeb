"""Streams a request's file, raw or multipart, to disk."""

import asyncio
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import File, FormParser, parse_options_header
from starlette.requests import Request

from wordprior.core.errors import InputError

_FILE = {"type": "string", "contentMediaType": "application/octet-stream"}
FILE_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "description": "The file, raw or as the one file of a form.",
        "content": {
            "application/octet-stream": {"schema": _FILE},
            "multipart/form-data": {"schema": {"type": "object", "properties": {"file": _FILE}}},
        },
    }
}
"""A route's `openapi_extra`."""

WRITE_BYTES = 2**22


class Upload(NamedTuple):
    path: Path
    filename: str | None
    content_type: str | None


async def receive_file(request: Request, folder: Path) -> Upload:
    request.scope["body_limit"] = "max_upload"
    content_type = request.headers.get("content-type")
    media_type, parameters = parse_options_header(content_type)
    if media_type == b"multipart/form-data":
        try:
            return await _receive_form(request, folder, parameters.get(b"boundary"))
        except FormParserError as error:
            raise InputError(f"The form cannot be read: {error}.") from error
    path = folder / "received.upload"
    with path.open("wb") as file:
        await _stream(request, file.writelines)
    return Upload(path, None, content_type)


async def _stream(request: Request, write: Callable[[list[bytes]], object]) -> None:
    """Large writes go to a thread, so that a slow disk holds up no other request."""
    chunks, size = [], 0
    async for chunk in request.stream():
        chunks.append(chunk)
        if (size := size + len(chunk)) >= WRITE_BYTES:
            await asyncio.to_thread(write, chunks)
            chunks, size = [], 0
    write(chunks)


async def _receive_form(request: Request, folder: Path, boundary: bytes | None) -> Upload:
    uploads: list[Upload] = []

    def refuse(_: object = None) -> None:
        raise InputError("A form must hold one file and nothing else. Zip several files; put options in the query.")

    def finish(file: File) -> None:
        if file.in_memory:
            file.flush_to_disk()
        file.close()
        if uploads:
            refuse()
        path = Path(os.fsdecode(file.actual_file_name or b"")).rename(folder / "received.upload")
        uploads.append(Upload(path, (file.file_name or b"").decode(errors="replace") or None, file.content_type))

    config = {"UPLOAD_DIR": os.fsencode(folder), "UPLOAD_DELETE_TMP": False, "MAX_MEMORY_FILE_SIZE": 0}
    parser = FormParser("multipart/form-data", refuse, finish, boundary=boundary, config=config)
    await _stream(request, lambda chunks: parser.write(b"".join(chunks)))
    parser.finalize()
    if not uploads:
        refuse()
    return uploads[0]
