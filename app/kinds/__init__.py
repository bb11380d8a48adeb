"""The table of kinds. Each file here holds the rows of one family, as `KINDS`."""

from functools import cache
from typing import Any

from wordprior.app.discovery import modules_in
from wordprior.app.kinds.kind import Kind


@cache
def all_kinds() -> dict[str, Kind[Any, Any]]:
    return {kind.name: kind for module in modules_in(__name__) for kind in getattr(module, "KINDS", ())}
