"""Query keys."""

from datetime import datetime

from pydantic import Field

from wordprior.app.schemas.common import Body, Name, Reply


class KeyRequest(Body):
    name: Name = Field("query", examples=["website"])
    """A reminder of what the key is for."""
    models: list[Name] = Field(min_length=1, max_length=1000, examples=[["python"]])
    """The models whose inference verbs it reaches."""


class Key(Reply):
    id: str
    """Names the key when it is revoked. It is no secret."""
    name: str
    """What the key is for."""
    models: list[str]
    """The models whose inference verbs it reaches."""
    created_at: datetime
    """When it was made."""


class NewKey(Key):
    key: str
    """The secret. Only its hash is stored, so it is shown only now."""


class KeyList(Reply):
    keys: list[Key]
    """Oldest first."""
