"""An upload, read as batches of documents."""

import re
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from wordprior.app.ingest import formats
from wordprior.app.ingest.binary import read_parquet
from wordprior.app.ingest.delimited import read_delimited
from wordprior.app.ingest.documents import Document, Records, from_documents, from_records, from_table
from wordprior.app.ingest.hints import Format, Hints, Limits
from wordprior.app.ingest.json_files import LOOKS_LIKE_JSON, read_json
from wordprior.app.ingest.plain import NOTE_ENDINGS, read_plain
from wordprior.app.ingest.roles import Roles
from wordprior.app.ingest.source import Source
from wordprior.app.ingest.tagged import read_conll, read_word_tags, tagged_format
from wordprior.app.ingest.unpacking import CHUNK_BYTES, Member, Unpacker, inside
from wordprior.app.ingest.workbooks import read_workbook
from wordprior.core.errors import InputError

__all__ = ["Hints", "Limits", "Reading"]

LISTED_FILES = 100
Piece: TypeAlias = "pa.RecordBatch | Document"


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
        self._unpacker = Unpacker(limits, path.parent, limits.budget(path.stat().st_size))

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        for group in _groups(self._pieces()):
            batches: list[pa.RecordBatch] = []
            for are_single, run in groupby(group, lambda piece: isinstance(piece, Document)):
                pieces = list(run)
                batches += [from_documents(pieces)] if are_single else pieces
            yield pa.concat_batches(batches) if len(batches) > 1 else batches[0]

    def _pieces(self) -> Iterator[Piece]:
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

    def _file(self, member: Member) -> Iterator[Piece]:
        source = Source(member.name, member.chunks, self.hints, self.limits, member.archived)
        if member.archived and not member.workbook and formats.is_attachment(member.name, source.head()):
            self._list("skipped_file", member.name)
            return
        roles = Roles(self.hints, self.limits, self.remembered)
        count = 0
        for piece in self._read(source, member, roles):
            if isinstance(piece, Document):
                count += 1
                yield piece
            elif len(piece):
                self._check_sizes(piece, count)
                count += len(piece)
                yield piece
        if roles.columns:
            roles.finish()
            source.detected |= {"columns": list(roles.columns), "roles": {k: v for k, v in roles.chosen.items() if v}}
            self.mapping |= roles.worth_remembering()
        self.detected = source.detected | self.detected
        if member.archived:
            self._list("file", {"name": member.name, "format": source.detected["format"], "documents": count})

    def _read(self, source: Source, member: Member, roles: Roles) -> Iterator[Piece]:
        kind = source.detected["format"] = self._format(source, member)
        if kind in ("xlsx", "parquet"):
            with self._unpacker.on_disk(member._replace(chunks=source.chunks)) as path:
                if kind == "xlsx":
                    yield from self._mapped(read_workbook(source, path, self._unpacker, self.remembered), roles)
                else:
                    yield from self._mapped(read_parquet(source, path, self._unpacker), roles)
        elif kind in ("csv", "tsv"):
            yield from self._mapped(read_delimited(source, "," if kind == "csv" else "\t", self.remembered), roles)
        elif kind in ("json", "jsonl"):
            yield from self._mapped(read_json(source), roles, trim_ids=False)
        elif kind in ("conll", "conllu"):
            yield from read_conll(source)
        else:
            yield from read_word_tags(source) if kind == "tagged" else read_plain(source)

    def _mapped(
        self, batches: Iterator[pa.RecordBatch | Records], roles: Roles, trim_ids: bool = True
    ) -> Iterator[pa.RecordBatch]:
        for rows in batches:
            if isinstance(rows, Records):
                if rows.rows:
                    yield from_records(rows, roles)
                continue
            # Every document repeats the names of the columns, which can outweigh its cells many times.
            step = max(1, 4 * CHUNK_BYTES // max(1, sum(map(len, rows.schema.names))))
            for start in range(0, len(rows), step):
                yield from_table(rows[start : start + step], roles, trim_ids)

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
        charset = content_type and re.search(r'charset="?([\w-]+)', content_type, re.IGNORECASE)
        if charset and not self.hints.encoding and charset[1].lower() not in ("utf-8", "us-ascii"):
            source.hints = self.hints.model_copy(update={"encoding": charset[1]})
        source.decode()
        if kind is None and LOOKS_LIKE_JSON.match(source.head()[:65536]):
            return "json"
        if self.hints.format is None and kind in (None, "text") and not source.name.lower().endswith(NOTE_ENDINGS):
            return tagged_format(source.head()) or ("conll" if self.hints.tag_field else "text")
        return kind or "text"

    def _list(self, what: str, entry: object) -> None:
        count = self.detected[f"{what}_count"] = self.detected.get(f"{what}_count", 0) + 1
        if count <= LISTED_FILES:
            self.detected.setdefault(f"{what}s", []).append(entry)

    def _check_sizes(self, batch: pa.RecordBatch, before: int) -> None:
        self._unpacker.spend(max(0, batch["fields"].nbytes - CHUNK_BYTES))  # what repeated names add
        if batch.get_total_buffer_size() > self.limits.document_bytes:
            sizes = pc.binary_length(batch["text"]).to_numpy() + pc.binary_length(batch["fields"]).to_numpy()
            self.limits.check_document(int(sizes.max()) - len("{}"), f"Document {before + sizes.argmax() + 1}")


def _groups(pieces: Iterator[Piece]) -> Iterator[list[Piece]]:
    """Gathers the pieces of small files into a megabyte or so."""
    group, size = [], 0
    for piece in pieces:
        group.append(piece)
        size += 500 + (len(piece.text) if isinstance(piece, Document) else piece.get_total_buffer_size())
        if size >= CHUNK_BYTES // 2:
            yield group
            group, size = [], 0
    if group:
        yield group
