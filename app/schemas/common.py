"""What requests, options and replies have in common."""

from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, GetCoreSchemaHandler, model_validator, with_config
from pydantic_core import CoreSchema
from typing_extensions import TypedDict

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"
MAX_BATCH = 1_000_000
MAX_KEYS = 100

Name = Annotated[str, Field(pattern=NAME_PATTERN)]
Texts = Annotated[list[str], Field(max_length=MAX_BATCH, description="A batch: `results` has an entry for each.")]
Seed = Annotated[int, Field(ge=0, lt=2**63, description="The same seed and input give the same result.")]

DESCRIBED = ConfigDict(use_attribute_docstrings=True)
"""Puts the docstring under each field into the API reference."""


def _fail_fast(schema: object) -> None:
    """Stops each collection at its first bad item, since a million errors would take gigabytes to report."""
    if isinstance(schema, dict):
        if schema.get("type") in ("list", "tuple", "dict"):
            schema["fail_fast"] = True
        schema = [value for key, value in schema.items() if key not in ("metadata", "default")]
    if isinstance(schema, list | tuple):
        for part in schema:
            _fail_fast(part)


class Body(BaseModel):
    """A JSON request. An unknown key is an error."""

    model_config = ConfigDict(**DESCRIBED, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _has_few_keys(cls, body: Any) -> Any:
        if isinstance(body, dict) and len(body) > MAX_KEYS:
            raise ValueError(f"it has over {MAX_KEYS} keys; see /docs for the known ones")
        return body

    @classmethod
    def __get_pydantic_core_schema__(cls, source: type[BaseModel], handler: GetCoreSchemaHandler) -> CoreSchema:
        schema = handler(source)
        _fail_fast(schema)
        return schema


class Options(Body):
    """How to train a model. Each kind narrows `kind` to its own name and adds its options."""

    kind: str
    seed: Seed = 0
    auto_retrain: bool = True
    """Train the next version whenever a corpus or model that this one is made from changes."""

    def corpora(self) -> list[str]:
        """The corpora that training reads."""
        return [name for option in ("corpus", "validation") if (name := getattr(self, option, None))]

    def models(self) -> list[str]:
        """The models that training reads."""
        return []


@with_config(DESCRIBED)
class Reply(TypedDict):
    """Replies are plain dicts: they are documented and type-checked, but cost no validation."""


class ModelReply(Reply):
    model: str
    """The model that answered."""
    version: int
    """Its version."""


def moment(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC)
