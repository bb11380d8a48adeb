"""Every error, the framework's included, as {"error": {"code", "message"}}."""

from collections.abc import Sequence
from http import HTTPStatus
from typing import Any, NotRequired

import orjson
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from sqlalchemy.exc import OperationalError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from wordprior.app.errors import DISK_FULL, ServiceError, TooLargeError, UnclearColumnError, is_disk_full
from wordprior.app.schemas.common import Reply
from wordprior.core.errors import InputError


class Problem(Reply):
    code: str
    """A fixed name for programs, such as `model_not_found`."""
    message: str
    """The cause and the remedy, for people."""
    columns: NotRequired[list[str]]
    """With `unclear_column`: the columns to choose from."""


class ErrorReply(Reply):
    error: Problem
    """What went wrong."""


_MOST_FAULTS = 10_000

MEANINGS = {
    400: "The model's kind lacks this verb, or the request cannot be read.",
    401: "The service needs a key, and none or a wrong one was sent.",
    403: "The key, `Host` or `Origin` is not allowed here.",
    404: "Something that the request names does not exist.",
    409: "The model is still in training.",
    413: "The input is past a size limit.",
    422: "The request or the file is not valid. The message names the field or the line.",
    424: "The model's file is damaged.",
    429: "Too many jobs are waiting.",
    503: "The service is starting, or cannot reach its catalogue.",
    507: "The disk is full.",
}


def errors(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """A route's `responses`. They refer to the schema by name: a model apiece would add a second to every start."""
    content = {"application/json": {"schema": {"$ref": f"#/components/schemas/{ErrorReply.__name__}"}}}
    return {status: {"description": MEANINGS[status], "content": content} for status in statuses}


def describe_invalid(faults: Sequence[Any]) -> str:
    """Pydantic's findings as a sentence each. They name the field, and never repeat the input."""
    sentences = []
    for fault in faults[:5]:
        place = ".".join(str(step)[:80] for step in fault["loc"] if step not in ("body", "path")) or "the body"
        message = "unknown key; see /docs for the known ones" if fault["type"] == "extra_forbidden" else fault["msg"]
        sentences.append(f"{place}: {message.removeprefix('Value error, ').rstrip('.')[:500]}.")
    return " ".join(sentences)


def problem_of(error: BaseException) -> tuple[int, Problem]:
    """The status and body for an exception. One that was not foreseen gets 500."""
    match error:
        case HTTPException(__cause__=ServiceError() | InputError() as cause):  # wrapped while the body was read
            return problem_of(cause)
        case ServiceError():
            return error.status, Problem(code=error.code, message=str(error))
        case TooLargeError():
            return 413, Problem(code="too_large", message=str(error))
        case UnclearColumnError():
            return 422, Problem(code="unclear_column", message=str(error), columns=error.columns)
        case InputError():
            return 422, Problem(code="invalid_input", message=str(error))
        case ValidationError() if error.error_count() > _MOST_FAULTS:
            return 422, Problem(code="invalid_request", message="The body has many unknown keys. /docs has the known.")
        case ValidationError() | RequestValidationError():
            return 422, Problem(code="invalid_request", message=describe_invalid(error.errors()))
        case HTTPException():
            code = HTTPStatus(error.status_code).name.lower()
            return error.status_code, Problem(code=code, message=f"{error.detail}. /docs lists the routes.")
        case ClientDisconnect():
            return 400, Problem(code="cut_short", message="The request was cut short. Send it again.")
        case _ if is_disk_full(error):
            return 507, Problem(code="disk_full", message=DISK_FULL)
        case OperationalError():
            return 503, Problem(code="catalogue_unavailable", message="The catalogue is out of reach. Try again.")
    return 500, Problem(code="internal_error", message="The service failed. Its log has this request's x-request-id.")


def error_response(error: BaseException, path: str) -> Response:
    status, problem = problem_of(error)
    body: dict[str, Any] = dict(problem)
    if path.startswith("/openai/"):
        status = 400 if status == 422 else status  # what OpenAI's clients take for a bad option
        body |= {"type": "server_error" if status >= 500 else "invalid_request_error", "param": None}
    headers = {"www-authenticate": "Bearer"} if status == 401 else getattr(error, "headers", None)
    return Response(orjson.dumps({"error": body}), status, headers, "application/json")
