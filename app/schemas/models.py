"""Models, their versions, and the kinds there are."""

from datetime import datetime
from typing import Any

from pydantic import Field

from wordprior.app.schemas.common import Body, Reply


class ModelOutline(Reply):
    name: str
    """The model's name."""
    kind: str
    """Its kind."""
    version: int
    """The version described."""
    verbs: list[str]
    """What it answers, at `POST /v1/models/{name}/{verb}`."""
    corpus: str | None
    """The corpus that it was trained from."""
    size_bytes: int
    """The size of its file, which is also the most memory that it maps."""
    training_seconds: float
    """How long its job ran."""
    created_at: datetime
    """When it was published."""
    behind: bool
    """Whether what it was trained from has changed since."""
    error: str | None
    """Why it cannot answer, if its file has been found damaged."""


class ModelList(Reply):
    models: list[ModelOutline]
    """By name, each at the version being served."""


class ModelDescription(ModelOutline):
    options: dict[str, Any]
    """What it was trained with, defaults included."""
    metrics: dict[str, Any]
    """What training measured. Each kind has its own."""


class VersionList(Reply):
    serving: int
    """The version being served."""
    versions: list[ModelDescription]
    """Newest first."""


class Rollback(Body):
    version: int | None = Field(None, ge=1, lt=2**31, examples=[None])
    """The version to serve. By default, the one before the present one."""


class KindDescription(Reply):
    name: str
    """The value of `kind`."""
    summary: str
    """What it is for."""
    verbs: list[str]
    """What its models answer."""
    options: dict[str, Any]
    """The JSON Schema of its options."""


class KindList(Reply):
    kinds: list[KindDescription]
    """Every kind that can be trained."""
