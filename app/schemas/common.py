"""What requests, options and replies have in common."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, with_config
from typing_extensions import TypedDict

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"
MAX_BATCH = 1_000_000

Name = Annotated[str, Field(pattern=NAME_PATTERN)]
Texts = Annotated[list[str], Field(max_length=MAX_BATCH, description="A batch: `results` has an entry for each.")]
Seed = Annotated[int, Field(ge=0, lt=2**63, description="The same seed and input give the same result.")]

DESCRIBED = ConfigDict(use_attribute_docstrings=True)
"""Puts the docstring under each field into the API reference."""


class Body(BaseModel):
    """A JSON request. An unknown key is an error."""

    model_config = ConfigDict(**DESCRIBED, extra="forbid", allow_inf_nan=False)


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
