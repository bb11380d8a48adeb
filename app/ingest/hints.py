"""What the caller says about a file, and how much of one the service takes."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from wordprior.app.errors import TooLargeError

Format = Literal["text", "jsonl", "json", "csv", "tsv", "parquet", "xlsx", "conllu", "conll", "tagged"]
Short = Annotated[str, Field(max_length=1000)]


class Hints(BaseModel):
    """How to read an upload. Whatever is left out is detected."""

    model_config = ConfigDict(use_attribute_docstrings=True, extra="forbid")

    filename: Short | None = None
    """The file's name. Its ending gives the format; compression and archives are told from the content."""
    format: Format | None = None
    """The format, whatever the name says. `tagged` is `word/TAG` text. In an archive it applies to every file."""
    encoding: Short | None = None
    """The character encoding, such as `utf-8`, `cp1251` or `shift_jis`."""
    delimiter: Annotated[str, Field(pattern=r"^([\t -!#-~]|tab|\\t)$")] | None = None
    """What parts the cells of a table: one ASCII character, or `tab`."""
    quotes: bool | None = None
    """Whether double quotes enclose the cells of a table. If false they are ordinary text."""
    header_row: Annotated[int, Field(ge=0, le=100)] | None = None
    """The row of a table that names its columns, from 1. With 0 they are `column_1`, `column_2` and so on."""
    sheet: Short | None = None
    """The sheet of a workbook to read. By default, all the visible ones, which must have the same columns."""
    unwrap: bool | None = None
    """In plain text, whether each paragraph is a document, not each line. By default, only in hard-wrapped prose."""
    whole_files: bool | None = None
    """Whether each plain-text file is one document. By default, only Markdown and similar notes in an archive."""
    id_field: Short | None = None
    """The column that identifies a document. Leave it empty (`id_field=`) to have ids assigned."""
    text_field: Short | None = None
    """The column that holds the text. Leave it empty for a table that has none."""
    title_field: Short | None = None
    """The column that holds the title, which is searched with the text."""
    label_field: Short | None = None
    """The column that a classifier learns. For text files in an archive, `folder` is the folder each is in."""
    correction_field: Short | None = None
    """The column that holds the right spelling of the text."""
    count_field: Short | None = None
    """The column that says how many times the text occurred."""
    tokens_field: Short | None = None
    """The column that holds a sentence's tokens."""
    tags_field: Short | None = None
    """The column that holds a tag for each token."""
    tag_field: Short | None = None
    """In CoNLL-U, the column of tags: `upos` (the default), `xpos`, `feats` or `deprel`. In CoNLL, its number
    from 1 (by default, the last)."""


@dataclass(frozen=True)
class Limits:
    document_bytes: int = 64 * 2**20
    unpacked_bytes: int = 64 * 2**30
    expansion: int = 2000
    """Past its first gibibyte, how many times its own size an upload may unpack to. gzip cannot reach this."""
    files: int = 500_000
    nesting: int = 4
    """How many layers of compression and archives may lie around a file."""
    columns: int = 20_000
    decoder_bytes: int = 2 * 2**30
    """The memory of the process that decodes a workbook or a Parquet file."""

    def budget(self, upload_bytes: int) -> int:
        return min(self.unpacked_bytes, max(2**30, self.expansion * upload_bytes))

    def check_document(self, size: int, place: str) -> None:
        if size > self.document_bytes:
            raise TooLargeError(
                f"{place}: a document is larger than the limit of {self.document_bytes:,} bytes. "
                "Split it into smaller ones."
            )

    def check_columns(self, count: int) -> None:
        if count > self.columns:
            raise TooLargeError(f"The file has more than {self.columns:,} columns. Keep only those you need.")
