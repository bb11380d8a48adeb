"""A corpus as a trainer sees it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import orjson
import pyarrow as pa

from wordprior.core.arrays import Bools
from wordprior.core.text.strings import Strings, strings_from_arrow

DOCUMENTS = pa.schema(
    [
        ("id", pa.large_string()),
        ("text", pa.large_string()),
        ("fields", pa.large_string()),  # every other column, as a JSON object
        ("continues", pa.bool_()),  # in a plain-text file, a document carries on from the one before it
    ]
)


@dataclass(frozen=True)
class Corpus:
    """An immutable table of documents, in the order in which they were added."""

    table: pa.Table

    def __len__(self) -> int:
        return len(self.table)

    def ids(self) -> Strings:
        return strings_from_arrow(self.table["id"])

    def texts(self) -> Strings:
        return strings_from_arrow(self.table["text"])

    def encoded_fields(self) -> Strings:
        return strings_from_arrow(self.table["fields"])

    def continues(self) -> Bools:
        flags: Bools = self.table["continues"].to_numpy().copy()
        flags[:1] = False  # the one before it may have been deleted
        return flags

    @cached_property
    def fields(self) -> list[dict[str, Any]]:
        return [orjson.loads(encoded) for encoded in self.table["fields"].to_pylist()]

    @cached_property
    def columns(self) -> list[str]:
        """The names of the columns other than `id` and `text`."""
        return list(dict.fromkeys(name for row in self.fields for name in row))

    def values(self, column: str) -> list[Any]:
        """A column, named in any letter case, with None where a document lacks it. Cells of tables are text."""
        if column not in self.columns:
            column = next((name for name in self.columns if name.casefold() == column.casefold()), column)
        return [row.get(column) for row in self.fields]


def corpus_from(documents: list[str] | list[dict[str, Any]], *, continuous: bool = False) -> Corpus:
    """A corpus of texts, or of objects with a `text` and any other columns."""
    rows = [{"text": document} if isinstance(document, str) else dict(document) for document in documents]
    ids = [str(row.pop("id", number)) for number, row in enumerate(rows, 1)]
    texts = [row.pop("text", "") for row in rows]
    continues = [continuous and number > 0 for number in range(len(rows))]
    return Corpus(pa.table([ids, texts, [orjson.dumps(row) for row in rows], continues], schema=DOCUMENTS))
