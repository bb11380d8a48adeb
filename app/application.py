"""Assembles the HTTP application."""

import asyncio
import signal
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache, partial
from importlib.metadata import version
from types import FrameType

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.responses import Response

from wordprior.app.discovery import modules_in
from wordprior.app.http.gate import Gate
from wordprior.app.http.problems import error_response
from wordprior.app.routes import reference
from wordprior.app.routes.verbs import find_model, lacking, verb_at
from wordprior.app.service import Service, service_of
from wordprior.app.settings import Settings


async def _refuse(request: Request, error: Exception) -> Response:
    path = request.scope["path"]
    name, _, verb = path.removeprefix("/v1/models/").partition("/")
    if getattr(error, "status_code", None) == 404 and verb_at(path):
        error = HTTPException(405, headers={"allow": "POST"})
    if getattr(error, "status_code", None) == 404 and request.method == "POST" and name and verb:
        raise lacking(await find_model(await service_of(request), request.scope, name), f"verb {verb!r}")
    return error_response(error, path)


def _note_stop_signals(service: Service) -> None:
    """The server drains requests before the lifespan ends, so those that wait on a job must learn of a stop sooner."""

    def note(number: int, frame: FrameType | None) -> None:
        service.stopping = True
        if callable(handler := handlers[number]):
            handler(number, frame)

    if threading.current_thread() is threading.main_thread():
        handlers = {int(number): signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}


def create_app(settings: Settings) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Service]]:
        service = Service(settings)
        service.start()
        _note_stop_signals(service)
        try:
            yield {"service": service}
        finally:
            await asyncio.to_thread(service.stop)

    app = FastAPIOffline(
        title="wordprior",
        version=version("wordprior"),
        swagger_ui_parameters=reference.PAGE_OPTIONS,
        lifespan=lifespan,
        redoc_url=None,
        redirect_slashes=False,
        exception_handlers={HTTPException: _refuse, RequestValidationError: _refuse},
    )
    routers = [module.router for module in modules_in("wordprior.app.routes") if hasattr(module, "router")]
    app.router.routes += [route for router in routers for route in router.routes]  # including would build each again
    app.openapi = cache(partial(reference.openapi_document, app))  # type: ignore[method-assign]
    app.add_middleware(Gate)
    return app
