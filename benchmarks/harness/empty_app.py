"""Routes that do no work: the least time that the web framework needs."""

import orjson
from fastapi import FastAPI, Request, Response

app = FastAPI()


@app.post("/")
async def nothing() -> dict[str, str]:
    return {}


@app.post("/carry")
async def carry(request: Request, reply_bytes: int) -> Response:
    """Takes a body, parses it if it is JSON, and sends back blanks."""
    if request.headers.get("content-type") == "application/json":
        orjson.loads(await request.body())
    else:
        async for _ in request.stream():
            pass
    return Response(b" " * reply_bytes)
