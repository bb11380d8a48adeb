"""Serves the console's page and files. They hold no data, so they need no key."""

from functools import cache
from pathlib import Path

from fastapi import APIRouter, HTTPException, Response

router = APIRouter(include_in_schema=False)

_FOLDER = Path(__file__).parents[1] / "console"
# Named here because the system's own table can call a script plain text, which browsers refuse to run.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'",
    *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "connect")),
    *(f"{directive} 'none'" for directive in ("base-uri", "form-action", "frame-ancestors", "trusted-types")),
    "require-trusted-types-for 'script'",  # with no trusted types, the browser turns no string into markup
)
_HEADERS = {"content-security-policy": "; ".join(_POLICY), "cache-control": "no-cache"}


@cache
def _files() -> dict[str, Path]:
    return {path.relative_to(_FOLDER).as_posix(): path for path in _FOLDER.rglob("*") if path.suffix in _MEDIA_TYPES}


@router.api_route("/", methods=["GET", "HEAD"])
def get_console() -> Response:
    return get_console_file("index.html")


@router.get("/console/{name:path}")
def get_console_file(name: str) -> Response:
    if not (path := _files().get(name)):
        raise HTTPException(404)
    return Response(path.read_bytes(), headers=_HEADERS, media_type=_MEDIA_TYPES[path.suffix])
