"""Liveness, readiness and metrics."""

from fastapi import Response
from fastapi.responses import PlainTextResponse

from wordprior.app.errors import ServiceError
from wordprior.app.folders import instance_of
from wordprior.app.http.json import new_router
from wordprior.app.http.metrics import exposition
from wordprior.app.http.problems import errors
from wordprior.app.schemas.common import Reply
from wordprior.app.service import TheService

router = new_router("Operations", prefix="")


class Health(Reply):
    status: str
    """Always `ok`."""
    instance: str
    """A hash of the data folder's path, by which a command finds the server that uses its folder."""


@router.get("/live", summary="Is the process alive?")
async def check_liveness(service: TheService) -> Health:
    """200 whenever the process answers at all. It needs no key."""
    return {"status": "ok", "instance": instance_of(service.settings.data_dir)}


@router.get("/health", summary="Is it ready for requests?", responses=errors(503))
async def check_readiness(service: TheService) -> Health:
    """200 once the stored models can answer without compiling anything. It needs no key."""
    if not service.ready:
        raise ServiceError(503, "not_ready", "The service is loading its models, or stopping. Try again shortly.")
    return await check_liveness(service)


@router.get(
    "/metrics", summary="Prometheus metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}}
)
def get_metrics(service: TheService) -> Response:
    """Requests and their latency by route, jobs by status, and memory."""
    return PlainTextResponse(exposition(service), media_type="text/plain; version=0.0.4")
