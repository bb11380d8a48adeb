"""How a function of a model and a request becomes `POST /v1/models/{name}/{verb}`, and how other routes get a model.

    router = new_router("Language models")

    @verb(router, "predict", example=("python", {"context": "the value of"}), quick=lambda model, request: ...)
    def predict(served: Served[LanguageModel], request: PredictRequest) -> Predictions:
        '''The summary line. Then the description.'''
        return Predictions(**stamp(served), predictions=...)

    @router.get("/models/{name}/parameters", responses=MODEL_ERRORS)
    def get_parameters(served: Annotated[Served[Hmm], served_model(Hmm)]) -> Parameters: ...

Verbs are answered here, past FastAPI's routing and reply validation, which would cost more than most of them do.
"""

import asyncio
import inspect
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar, get_args, get_type_hints

from fastapi import APIRouter, Depends, Path, Query
from fastapi import Body as BodyParameter
from pydantic import TypeAdapter, ValidationError
from starlette.datastructures import QueryParams
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from wordprior.app.errors import ServiceError
from wordprior.app.http.access import beyond_the_key, may_reach
from wordprior.app.http.bodies import check_json_size
from wordprior.app.http.json import decode, encode, new_router
from wordprior.app.http.problems import errors
from wordprior.app.kinds import all_kinds
from wordprior.app.schemas.common import Body, ModelReply, Name
from wordprior.app.service import Service, service_of
from wordprior.app.store.shelf import Served as Served
from wordprior.core.errors import InputError

Handler = TypeVar("Handler", bound=Callable[[Served[Any], Any], Any])

MODEL_ERRORS = errors(400, 404, 409, 424)
QUICK_BYTES = 4096

ModelName = Annotated[Name, Path(description="The model's name.", examples=["python"])]
PinnedVersion = Annotated[int | None, Query(ge=1, lt=2**31, description="A version other than the one being served.")]

_VERSION: TypeAdapter[int | None] = TypeAdapter(PinnedVersion)
_THREADS = ThreadPoolExecutor(32, "verb")


@dataclass(frozen=True)
class Verb:
    name: str
    path: str
    tag: str
    request: type[Body]
    reply: Any
    handle: Callable[[Served[Any], Any], Any]
    quick: Callable[[Any, Any], bool] | None
    example: tuple[str, dict[str, Any]]


VERBS: dict[str, Verb] = {}


def verb(
    router: APIRouter,
    name: str,
    *,
    example: tuple[str, dict[str, Any]],
    quick: Callable[[Any, Any], bool] | None = None,
) -> Callable[[Handler], Handler]:
    """Serves a verb for every kind that lists it.

    `example` is a demo model and a body. A request runs on a thread, unless it is small and `quick(model, request)`
    says that it takes under a millisecond or so. A handler returns its reply, or `Reply | Response` if it can stream.
    """

    def register(handle: Handler) -> Handler:
        _, request, reply = get_type_hints(handle).values()
        VERBS[name] = Verb(
            name, f"/v1/models/{{name}}/{name}", str(router.tags[0]), request, reply, handle, quick, example
        )
        return handle

    return register


def described(called: Verb) -> APIRouter:
    """The verb as a route, for the API reference alone. Building it is slow, so it waits until that is asked for."""
    model, body = called.example

    def signature(
        name: Annotated[Name, Path(description="The model's name.", examples=[model])],
        body: Annotated[called.request, BodyParameter(examples=[body])],  # type: ignore[name-defined]
        version: PinnedVersion = None,
    ) -> None: ...

    summary, _, description = (inspect.getdoc(called.handle) or "").partition("\n")
    reply, *streams = get_args(called.reply) or [called.reply]
    router = new_router(called.tag, prefix="")
    router.post(
        called.path,
        name=called.name.replace("-", "_"),
        summary=summary.rstrip("."),
        description=description.strip() or summary,
        response_model=reply,
        responses=MODEL_ERRORS | ({200: {"content": {"text/event-stream": {}}}} if streams else {}),
    )(signature)
    return router


def stamp(served: Served[Any]) -> ModelReply:
    return {"model": served.name, "version": served.version}


def lacking(served: Served[Any], what: str) -> ServiceError:
    verbs = ", ".join(served.kind.verbs) or "none"
    message = f"{served.name!r} is of kind {served.kind.name}, which has no {what}. Its verbs are: {verbs}."
    return ServiceError(400, "unsupported_verb", message)


async def find_model(service: Service, scope: Scope, name: str, version: int | None = None) -> Served[Any]:
    """A model that the request's key may reach, loaded if need be."""
    if not may_reach(scope, name):
        raise beyond_the_key()
    if version and scope["reachable_models"] is not None and version != service.shelf.row(name, None).version:
        # Another version may hold what has since been corrected or withdrawn.
        raise ServiceError(403, "forbidden", "A query key reaches only the version being served. Leave `version` out.")
    return service.shelf.peek(name, version) or await asyncio.to_thread(service.shelf.get, name, version)


def served_model(*classes: type) -> Any:
    """For a route under `/models/{name}/`: the model, which must be of one of these classes."""
    demos = [demo.name for kind in all_kinds().values() if issubclass(kind.model, classes) for demo in kind.demos]
    example = min(demos, key=len, default="mine")

    async def resolve(
        request: Request,
        name: Annotated[Name, Path(description="The model's name.", examples=[example])],
        version: PinnedVersion = None,
    ) -> Served[Any]:
        served = await find_model(await service_of(request), request.scope, name, version)
        if not isinstance(served.model, classes):
            raise lacking(served, repr(request.scope["route"].path.partition("{name}/")[2]))
        return served

    return Depends(resolve)


def verb_at(path: str) -> tuple[str, Verb] | None:
    name, _, last = path.removeprefix("/v1/models/").partition("/")
    return (name, VERBS[last]) if name and last in VERBS and path.startswith("/v1/models/") else None


async def answer(service: Service, name: str, called: Verb, scope: Scope, receive: Receive, send: Send) -> None:
    scope["route"] = called
    served = await find_model(service, scope, name, _pinned(scope["query_string"]) if scope["query_string"] else None)
    if called.name not in served.kind.verbs:
        raise lacking(served, f"verb {called.name!r}")
    body = await _body(receive)
    request = called.request.model_validate(decode(body)) if len(body) <= QUICK_BYTES else None

    def work() -> bytes | Response:
        check_json_size(body)
        reply = called.handle(served, request or called.request.model_validate(decode(body)))
        return reply if isinstance(reply, Response) else encode(reply)

    if request and called.quick and service.ready and called.quick(served.model, request):
        reply = work()
    else:
        reply = await asyncio.get_running_loop().run_in_executor(_THREADS, work)
    if isinstance(reply, Response):
        await reply(scope, receive, send)
        return
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(reply))]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": reply})


def _pinned(query: bytes) -> int | None:
    parameters = dict(QueryParams(query))
    try:
        version = _VERSION.validate_python(parameters.pop("version", None))
    except ValidationError as error:
        raise InputError("query.version: it must be a whole number from 1.") from error
    if parameters:
        raise InputError(f"query.{next(iter(parameters))}: unknown key; a verb's options go in the JSON body.")
    return version


async def _body(receive: Receive) -> bytes:
    chunks = []
    while (message := await receive())["type"] == "http.request":
        chunks.append(message["body"])
        if not message.get("more_body"):
            return b"".join(chunks)
    raise ClientDisconnect
