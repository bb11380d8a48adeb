"""The one middleware: it guards, limits, names, times and logs each request, and turns exceptions into replies."""

import random
import re
import time

from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wordprior.app.errors import TooLargeError
from wordprior.app.http import access
from wordprior.app.http.metrics import timer_of
from wordprior.app.http.problems import error_response
from wordprior.app.logs import log, log_error
from wordprior.app.routes.verbs import answer, verb_at
from wordprior.app.service import Service

_REQUEST_ID = re.compile(rb"[\w.-]{1,64}")
_METHODS = ("GET", "POST", "PUT", "DELETE", "HEAD", "OPTIONS")
_PREFLIGHT = {
    "access-control-allow-methods": ", ".join(_METHODS),
    "access-control-allow-headers": "authorization, content-type, *",
    "access-control-max-age": "600",
}


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), 0
        service: Service = scope["state"]["service"]
        headers = dict(scope["headers"])
        request_id = headers.get(b"x-request-id")
        if not (request_id and _REQUEST_ID.fullmatch(request_id)):
            request_id = b"%016x" % random.getrandbits(64)
        added = [(b"x-request-id", request_id), (b"x-content-type-options", b"nosniff")]

        async def reply(message: Message) -> None:
            nonlocal status
            if not status:
                status = message["status"]
                message["headers"] = [*message["headers"], *added]
            await send(message)

        try:
            access.check_host(service.settings, scope, headers)
            if b"origin" in headers and access.is_cross_origin(service.settings, headers):
                added += [(b"access-control-allow-origin", headers[b"origin"]), (b"vary", b"origin")]
                if scope["method"] == "OPTIONS":
                    await Response(status_code=204, headers=_PREFLIGHT)(scope, receive, reply)
                    return
            await self._route(service, scope, headers, _limited(service, scope, headers, receive), reply)
        except Exception as error:
            response = error_response(error, scope["path"])
            if response.status_code >= 500 or status:
                log_error("request failed", error, request_id=request_id.decode())
            if status:
                raise  # half of a reply has gone, so the connection must break
            await response(scope, receive, reply)
        finally:
            _record(service, scope, status, time.perf_counter() - started, request_id)

    async def _route(
        self, service: Service, scope: Scope, headers: access.Headers, receive: Receive, send: Send
    ) -> None:
        path = scope["path"]
        scope["reachable_models"] = access.reachable_models(service.settings, service.shelf.listing, path, headers)
        if scope["method"] == "POST" and (call := verb_at(path)):
            await answer(service, *call, scope, receive, send)
        elif scope["reachable_models"] is None or path.startswith("/openai/"):
            await self._app(scope, receive, send)
        else:
            raise access.beyond_the_key()


def _limited(service: Service, scope: Scope, headers: access.Headers, receive: Receive) -> Receive:
    """Refuses a body past its limit, before reading any if its length is declared. Upload routes raise the limit."""
    received = 0

    def check(size: int) -> None:
        setting = scope.get("body_limit", "max_body")
        if size > (limit := getattr(service.settings, setting)):
            variable = f"WORDPRIOR_{setting.upper()}"
            raise TooLargeError(f"The body is over {limit.human_readable()} ({variable}). Send it in smaller pieces.")

    async def limited() -> Message:
        nonlocal received
        if not received:
            check(int(headers.get(b"content-length", 0)))
        message = await receive()
        received += len(message.get("body", b""))
        check(received)
        return message

    return limited


def _record(service: Service, scope: Scope, status: int, seconds: float, request_id: bytes) -> None:
    # The route's pattern, never its path or query, which may hold users' text.
    route = getattr(scope.get("route"), "path", "other")
    method = scope["method"] if scope["method"] in _METHODS else "other"
    timer_of(method, route, status).observe(seconds)
    changes = method in ("PUT", "DELETE") or (method == "POST" and route.startswith(("/v1/corpora", "/v1/keys")))
    if status >= 400 or changes or service.settings.access_log:
        milliseconds = round(1000 * seconds, 2)
        log("request", request_id=request_id.decode(), method=method, route=route, status=status, ms=milliseconds)
