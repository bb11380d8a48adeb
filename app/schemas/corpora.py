"""Corpora and their documents."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import Field

from wordprior.app.schemas.common import MAX_BATCH, Body, Reply
from wordprior.app.schemas.jobs import Job

Document = Annotated[dict[str, Any], Field(description="`id`, `text`, and every other column.")]


class CorpusOutline(Reply):
    name: str
    """The corpus's name."""
    documents: int
    """How many it holds now."""
    size_bytes: int
    """Their size, uncompressed."""
    updated_at: datetime
    """When it last changed."""


class CorpusList(Reply):
    corpora: list[CorpusOutline]
    """By name."""


class CorpusDescription(CorpusOutline):
    detected: dict[str, Any]
    """How the latest upload was read: its format, encoding, columns and so on."""
    mapping: dict[str, str]
    """Column choices, such as `text_field`, that later uploads will follow."""
    preview: list[Document]
    """The first few documents, with long values cut short."""


class CorpusWritten(CorpusDescription):
    added: int
    """Documents with new ids."""
    replaced: int
    """Documents that took the place of one with the same id."""
    jobs: list[Job]
    """The retraining that the change started or joined."""


class DocumentPage(Reply):
    documents: list[Document]
    """In the order in which they were added."""
    total: int
    """How many the corpus holds."""


class DocumentIds(Body):
    ids: list[Annotated[str, Field(coerce_numbers_to_str=True)]] = Field(max_length=MAX_BATCH, examples=[["1", "2"]])
    """The documents to delete. An id that the corpus lacks is passed over."""


class DocumentsDeleted(Reply):
    name: str
    """The corpus's name."""
    documents: int
    """How many it holds now."""
    deleted: int
    """How many were deleted."""
    jobs: list[Job]
    """The retraining that the change started or joined."""


class CorpusDeleted(Reply):
    name: str
    """The corpus's name."""
    deleted_models: list[str]
    """Search indexes of the corpus, which held its documents and went with it. Other models go on serving."""
