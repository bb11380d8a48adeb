"""The index's own copy of the documents, so that a version answers alike whatever becomes of its corpus."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from wordprior.core.arrays import Int64s, offsets_of, require
from wordprior.core.bundle import stored
from wordprior.core.corpus import Corpus
from wordprior.core.errors import InputError
from wordprior.core.retrieval.columns import Column, column_from
from wordprior.core.retrieval.members import encoded_values, keys_of, text_values
from wordprior.core.text.strings import Strings, strings_from_arrow
from wordprior.core.text.vocabulary import Vocabulary, vocabulary_of

_CAPTION_BYTES = 120


@stored("documents")
@dataclass(frozen=True, eq=False)
class Documents:
    ids: Vocabulary
    passages: Strings
    """Document d's title is passage 2d, and its text is passage 2d + 1."""
    fields: Strings
    """Its other columns, as a JSON object."""
    day_first: bool | None = None
    """How to read 3/4/2025 in a column that does not show."""

    @property
    def size(self) -> int:
        return self.ids.size

    @cached_property
    def column_names(self) -> list[str]:
        return list(dict.fromkeys(["id", "text", *keys_of(self.fields)]))

    def read(self, documents: Int64s, columns: list[str] | None) -> list[dict[str, Any]]:
        """The documents with the named columns that they have, or with all."""
        ids, fields = self.ids.words.pick(documents), self.fields.pick(documents)
        texts = self.passages.pick(2 * documents + 1) if columns is None or "text" in columns else ids
        rows = [
            {"id": name, "text": text, **orjson.loads(rest)}
            for name, text, rest in zip(ids, texts, fields, strict=True)
        ]
        return rows if columns is None else [{name: row[name] for name in columns if name in row} for row in rows]

    def captions(self, documents: Int64s) -> list[str]:
        """The start of each title, or of the text where there is none."""
        data, offsets = self.passages
        passages = 2 * documents + (offsets[2 * documents] == offsets[2 * documents + 1])
        spans = zip(offsets[passages], offsets[passages + 1], strict=True)
        return [data[start:end][:_CAPTION_BYTES].tobytes().decode(errors="ignore") for start, end in spans]

    def bytes_of(self, documents: Int64s, *, with_text: bool) -> int:
        passages, fields = self.passages.offsets, self.fields.offsets
        text = (passages[2 * documents + 2] - passages[2 * documents + 1]).sum() if with_text else 0
        return int(text + (fields[documents + 1] - fields[documents]).sum())

    def column(self, name: str) -> Column:
        """A column, named in any letter case. It is read when a filter or facet first needs it."""
        if name not in self.column_names:
            alike = [known for known in self.column_names if known.casefold() == name.casefold()]
            if not alike:
                raise InputError(f"There is no column {name!r}. The columns are: {', '.join(self.column_names[:50])}.")
            name = alike[0]
        if name not in self._columns:
            self._columns[name] = self._read_column(name)
        return self._columns[name]

    def check(self) -> None:
        require(self.passages.size == 2 * self.size and self.fields.size == self.size, "the documents' lengths")
        require(all(type(orjson.loads(row)) is dict for row in self.fields.to_list()), "a document's columns")

    @cached_property
    def _columns(self) -> dict[str, Column]:
        return {}

    def _read_column(self, name: str) -> Column:
        if name not in ("id", "text"):
            return column_from(name, encoded_values(self.fields, name), self.day_first)
        cells = self.ids.words.to_list() if name == "id" else self.passages.pick(np.arange(1, 2 * self.size, 2))
        return Column(name, cells, np.arange(self.size, dtype=np.int32), self.day_first)


def documents_of(corpus: Corpus, day_first: bool | None = None) -> Documents:
    fields = corpus.encoded_fields()
    titles, texts = text_values(fields, "title"), corpus.table["text"]
    joined = pc.binary_join_element_wise(titles.to_arrow(), texts, pa.scalar("", pa.large_string()))
    lengths = np.column_stack((np.diff(titles.offsets), pc.binary_length(texts).to_numpy()))
    passages = Strings(strings_from_arrow(joined).data, offsets_of(lengths.ravel()))
    return Documents(vocabulary_of(corpus.ids()), passages, fields, day_first)
