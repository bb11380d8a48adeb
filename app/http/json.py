"""JSON in and out, and routers that read it whatever the content type, as a bare `curl -d` needs."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable, Iterator
from typing import Any

import orjson
from fastapi import APIRouter
from fastapi.routing import APIRoute
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from wordprior.app.errors import ServiceError
from wordprior.app.http.bodies import MAX_CONTAINERS, check_json_size
from wordprior.app.http.problems import errors


def decode(body: bytes) -> Any:
    try:
        return orjson.loads(body or b"{}")
    except orjson.JSONDecodeError as error:
        raise ServiceError(422, "invalid_json", f"The body is not valid JSON: {error}.") from error


def encode(value: object) -> bytes:
    """Takes numpy arrays and `orjson.Fragment`s too. NaN and infinity become null."""
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_UTC_Z)


def json_response(value: object, status: int = 200) -> Response:
    """A reply that FastAPI need not validate. Declare its shape with `response_model`."""
    return Response(encode(value), status, media_type="application/json")


def event_stream(events: Iterable[object]) -> StreamingResponse:
    """Server-sent events, each a JSON value, and then `[DONE]`."""

    def lines() -> Iterator[bytes]:
        for event in events:
            yield b"data: " + encode(event) + b"\n\n"
        yield b"data: [DONE]\n\n"

    return StreamingResponse(lines(), media_type="text/event-stream", headers={"cache-control": "no-cache"})


class _JsonRequest(Request):
    async def json(self) -> Any:
        body = await self.body()
        if len(body) > MAX_CONTAINERS:
            await asyncio.to_thread(check_json_size, body)
        return decode(body)


class _JsonRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def as_json(request: Request) -> Response:
            MutableHeaders(scope=request.scope)["content-type"] = "application/json"
            return await handle(_JsonRequest(request.scope, request.receive))

        return as_json if self.body_field else handle


def new_router(tag: str, prefix: str = "/v1") -> APIRouter:
    """A module in `routes/` that names one `router` is served. A route's function name is its operation id."""
    return APIRouter(
        prefix=prefix,
        tags=[tag],
        route_class=_JsonRoute,
        responses=errors(401, 403, 413, 422),
        generate_unique_id_function=lambda route: route.name,
    )
