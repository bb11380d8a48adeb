"""An upload, read as batches of documents."""

import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wordprior.app.ingest import formats
from wordprior.app.ingest.binary import read_parquet, read_workbook
from wordprior.app.ingest.delimited import read_delimited
from wordprior.app.ingest.documents import Records, from_records, from_table
from wordprior.app.ingest.hints import Format, Hints, Limits
from wordprior.app.ingest.json_files import LOOKS_LIKE_JSON, read_json
from wordprior.app.ingest.plain import read_plain
from wordprior.app.ingest.roles import Roles
from wordprior.app.ingest.source import Source
from wordprior.app.ingest.tagged import read_conll, read_word_tags, tagged_format
from wordprior.app.ingest.unpacking import CHUNK_BYTES, Member, Unpacker, inside
from wordprior.core.arrays import Int64s
from wordprior.core.errors import InputError

__all__ = ["Hints", "Limits", "Reading"]

LISTED_FILES = 100


class Reading:
    """Iterate over it once, for batches in the `DOCUMENTS` schema. A fault can come to light after any of them.

    Afterwards `detected` says how the file was read, and `mapping` holds the choices of columns, which a later
    upload takes as `remembered`.
    """

    def __init__(
        self,
        path: Path,
        hints: Hints,
        limits: Limits,
        content_type: str | None = None,
        remembered: dict[str, str] | None = None,
    ) -> None:
        self.path, self.hints, self.limits, self.content_type = path, hints, limits, content_type
        self.remembered = remembered or {}
        self.detected: dict[str, Any] = {}
        self.mapping = dict(self.remembered)
        self._unpacker = Unpacker(limits, path.parent)
        self._id_hashes: list[Int64s] = []

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        held: list[pa.RecordBatch] = []
        size = 0
        for batch in self._batches():
            held.append(batch)
            size += batch.get_total_buffer_size()
            if size >= CHUNK_BYTES // 2 or len(held) == 1000:
                yield pa.concat_batches(held) if len(held) > 1 else batch
                held, size = [], 0
        if held:
            yield pa.concat_batches(held)

    def _batches(self) -> Iterator[pa.RecordBatch]:
        with closing(self._unpacker.members(self.path, self.hints.filename or "")) as members:
            for member in members:
                try:
                    yield from self._file(member)
                except InputError as error:
                    raise (inside(member.name, error) if member.archived else error) from error.__cause__
        if self.detected.get("skipped_file_count") and not self.detected.get("file_count"):
            skipped = ", ".join(self.detected["skipped_files"][:5])
            raise InputError(f"The archive holds no file that can be read, only such as {skipped}. Save them as text.")
        self.detected["compression"] = "+".join(self._unpacker.layers) or None
        self._check_ids()

    def _file(self, member: Member) -> Iterator[pa.RecordBatch]:
        source = Source(member.name, member.chunks, self.hints, self.limits, member.archived)
        if member.archived and not member.workbook and formats.is_attachment(member.name, source.head()):
            self._list("skipped_file", member.name)
            return
        roles = Roles(self.hints, self.remembered)
        count = 0
        for rows in self._rows(source, member):
            if not len(rows.rows if isinstance(rows, Records) else rows):
                continue
            if isinstance(rows, Records):
                rows = from_records(rows, roles)
            elif source.detected["format"] in ("csv", "tsv", "xlsx", "parquet"):
                rows = from_table(rows, roles)
            self.limits.check_columns(len(roles.columns))
            self._check_sizes(rows, count)
            if self.hints.id_field is None and (roles.guessed_id or member.archived):
                self._id_hashes.append(np.fromiter(map(hash, rows["id"].drop_null().to_pylist()), np.int64))
            count += len(rows)
            yield rows
        roles.finish()
        if roles.columns:
            source.detected |= {"columns": list(roles.columns), "roles": {k: v for k, v in roles.chosen.items() if v}}
            self.mapping |= roles.worth_remembering()
        self.detected = source.detected | self.detected
        if member.archived:
            self._list("file", {"name": member.name, "format": source.detected["format"], "documents": count})

    def _rows(self, source: Source, member: Member) -> Iterator[pa.RecordBatch | Records]:
        kind = source.detected["format"] = self._format(source, member)
        if kind in ("xlsx", "parquet"):
            with self._unpacker.on_disk(member._replace(chunks=source.chunks)) as path:
                if kind == "xlsx":
                    yield from read_workbook(source, path, self._unpacker, self.remembered)
                else:
                    yield from read_parquet(source, path, self._unpacker)
        elif kind in ("csv", "tsv"):
            yield from read_delimited(source, "," if kind == "csv" else "\t", self.remembered)
        elif kind in ("json", "jsonl"):
            yield from read_json(source)
        elif kind in ("conll", "conllu"):
            yield from read_conll(source)
        else:
            yield from read_word_tags(source) if kind == "tagged" else read_plain(source)

    def _format(self, source: Source, member: Member) -> Format:
        """Also starts decoding the source, if it is text."""
        if binary := "xlsx" if member.workbook else formats.binary_format(source.head(), source.name):
            return binary
        if formats.is_unreadable(source.head()):
            raise InputError("The file is a PDF, a word processor's document or the like. Save it as plain text.")
        content_type = None if member.archived else self.content_type
        kind = self.hints.format or formats.named_format(source.name, content_type)
        if kind in ("xlsx", "parquet"):
            return kind
        charset = re.search(r'charset="?([\w-]+)', content_type or "", re.IGNORECASE)
        if charset and not self.hints.encoding and charset[1].lower() not in ("utf-8", "us-ascii"):
            source.hints = self.hints.model_copy(update={"encoding": charset[1]})
        source.decode()
        if kind is None and LOOKS_LIKE_JSON.match(source.head()[:65536]):
            return "json"
        if self.hints.format is None and kind in (None, "text"):
            return tagged_format(source.head()) or ("conll" if self.hints.tag_field else "text")
        return kind or "text"

    def _list(self, what: str, entry: object) -> None:
        count = self.detected[f"{what}_count"] = self.detected.get(f"{what}_count", 0) + 1
        if count <= LISTED_FILES:
            self.detected.setdefault(f"{what}s", []).append(entry)

    def _check_sizes(self, batch: pa.RecordBatch, before: int) -> None:
        if batch.get_total_buffer_size() > self.limits.document_bytes:
            sizes = pc.binary_length(batch["text"]).to_numpy() + pc.binary_length(batch["fields"]).to_numpy()
            self.limits.check_document(int(sizes.max()) - len("{}"), f"Document {before + sizes.argmax() + 1}")

    def _check_ids(self) -> None:
        """A repeated id replaces a document, which must not happen by a guess, or because two files count from 1."""
        hashes = np.sort(np.concatenate(self._id_hashes)) if self._id_hashes else np.zeros(0)
        if repeats := np.count_nonzero(hashes[1:] == hashes[:-1]):
            column = self.detected.get("roles", {}).get("id", "id")
            raise InputError(
                f"{repeats:,} documents repeat an earlier one's {column!r}. Give an empty `id_field` to keep them all, "
                f"or `id_field={column}` to keep the last of each."
            )
