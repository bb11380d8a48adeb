"""A route that does nothing: the most requests that the web framework can answer."""

from fastapi import FastAPI

app = FastAPI()


@app.post("/")
async def nothing() -> dict[str, str]:
    return {}
