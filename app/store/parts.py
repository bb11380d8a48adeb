"""A corpus's documents on disk: a list of immutable Parquet parts, each small enough to rewrite."""

import secrets
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from typing_extensions import TypedDict

from wordprior.app.store.files import Draft
from wordprior.core.corpus import DOCUMENTS
from wordprior.core.errors import InputError
from wordprior.core.parallel import THREADS
from wordprior.core.pipeline import pipelined

FORMAT = b"1"
PART_BYTES = 16 * 2**20
ROW_GROUP_BYTES = 2**20
WRITERS = min(THREADS, 4)
SMALL_BYTES = 2**17
IDS_AT_ONCE = 1_000_000

Locate = Callable[[str], Path]


class Part(TypedDict):
    file: str
    documents: int
    bytes: int
    first_id: int
    """A row with no id has this plus its position. So a large upload is numbered without being rewritten."""


def numbered(table: pa.Table, first_id: int) -> pa.Table:
    if not table["id"].null_count:
        return table
    assigned = pa.array(np.arange(first_id, first_id + len(table))).cast(pa.large_string())
    return table.set_column(0, "id", pc.coalesce(table["id"], assigned))


def write_part(draft: Draft, table: pa.Table) -> Part:
    path = draft.scratch / f"{secrets.token_hex(8)}.parquet"
    pq.write_table(
        table.replace_schema_metadata({b"wordprior": FORMAT}),
        path,
        row_group_size=max(1, len(table) * ROW_GROUP_BYTES // table.nbytes),
        compression="zstd",
        use_dictionary=False,
        write_statistics=False,
        write_page_checksum=True,
    )
    return Part(file=draft.keep(path), documents=len(table), bytes=table.nbytes, first_id=0)


def _open(locate: Locate, part: Part) -> pq.ParquetFile:
    return pq.ParquetFile(locate(part["file"]), page_checksum_verification=True)


def read_part(locate: Locate, part: Part, columns: list[str] | None = None) -> pa.Table:
    with _open(locate, part) as file:
        return numbered(file.read(columns).replace_schema_metadata(), part["first_id"])


def read_parts(locate: Locate, parts: list[Part]) -> pa.Table:
    return pa.concat_tables([DOCUMENTS.empty_table(), *(read_part(locate, part) for part in parts)])


def read_rows(locate: Locate, parts: list[Part], offset: int, limit: int) -> Iterator[pa.Table]:
    """Documents `offset` up to `offset + limit`, reading only the row groups that hold them."""
    for part in parts:
        if offset + limit > 0 and offset < part["documents"]:
            with _open(locate, part) as file:
                start = 0
                for group in range(file.num_row_groups):
                    end = start + file.metadata.row_group(group).num_rows
                    if start < offset + limit and offset < end:
                        rows = numbered(file.read_row_group(group), part["first_id"] + start)
                        yield rows[max(0, offset - start) : offset + limit - start]
                    start = end
        offset -= part["documents"]


def position_of(locate: Locate, parts: list[Part], document: str) -> int | None:
    offset = 0
    for part in parts:
        if (row := pc.index(read_part(locate, part, ["id"])["id"], document).as_py()) >= 0:
            return int(offset + row)
        offset += part["documents"]
    return None


def without(draft: Draft, parts: list[Part], ids: pa.ChunkedArray) -> tuple[list[Part], list[pa.ChunkedArray]]:
    """The parts less the documents with these ids, and the ids that were found."""
    kept, found = [], []
    for part in parts:
        present = read_part(draft.files.path, part, ["id"])["id"]
        matches = pc.is_in(present, ids)
        if not pc.any(matches).as_py():
            kept.append(part)
            continue
        found.append(present.filter(matches))
        if len(rest := read_part(draft.files.path, part).filter(pc.invert(matches))):
            kept.append(write_part(draft, rest))
    return kept, found


def _highest_number(ids: pa.Array | pa.ChunkedArray) -> int:
    if ids.null_count == len(ids):
        return 0
    numbers = ids.filter(pc.and_(pc.ascii_is_decimal(ids), pc.less(pc.binary_length(ids), pa.scalar(19, pa.int64()))))
    return pc.max(numbers.cast(pa.int64())).as_py() or 0


class Addition:
    """Uploaded documents, written to parts as they come. A small upload stays in memory until it has a place."""

    def __init__(self, draft: Draft, batches: Iterable[pa.RecordBatch | pa.Table]) -> None:
        self._draft = draft
        self.highest_number = 0
        self._tail = DOCUMENTS.empty_table()
        self._parts: list[Part] = []
        self._named: list[Part] = []
        for part, is_named in pipelined(self._write, self._tables(batches), WRITERS):
            self._parts.append(part)
            self._named += [part] * is_named
        self.documents = sum(part["documents"] for part in self._parts) + len(self._tail)
        self._refuse_repeated_ids()

    def given_ids(self) -> Iterator[pa.ChunkedArray]:
        """The ids that the upload itself gave, in groups that bound the memory."""
        group = self._tail["id"].drop_null()
        for part in self._named:
            if len(group) >= IDS_AT_ONCE:
                yield group
                group = group[:0]
            ids = pq.read_table(self._draft.files.path(part["file"]), columns=["id"])["id"].drop_null()
            group = pa.chunked_array([*group.chunks, *ids.chunks], group.type)
        if len(group):
            yield group

    def after(self, existing: list[Part], first_id: int) -> list[Part]:
        """All the corpus's parts, with these documents last and numbered from `first_id`."""
        parts = list(existing)
        for part in self._parts:
            parts.append(part | {"first_id": first_id})
            first_id += part["documents"]
        if not len(tail := numbered(self._tail, first_id)):
            return parts
        # Merging with parts of like size keeps many small writes to a few files, each rewritten O(log n) times.
        while parts and parts[-1]["bytes"] <= min(max(SMALL_BYTES, 2 * tail.nbytes), PART_BYTES - tail.nbytes):
            tail = pa.concat_tables([read_part(self._draft.files.path, parts.pop()), tail])
        return [*parts, write_part(self._draft, tail)]

    def _write(self, table: pa.Table) -> tuple[Part, bool]:
        """The table's part, and whether it has ids of its own."""
        return write_part(self._draft, table), table["id"].null_count < len(table)

    def _tables(self, batches: Iterable[pa.RecordBatch | pa.Table]) -> Iterator[pa.Table]:
        """The first parts are small, so that writing starts early, and they grow with the upload."""
        pending, size, total = [], 0, 0
        for batch in batches:
            pending.append(pa.table(batch))
            self.highest_number = max(self.highest_number, _highest_number(batch["id"]))
            if (size := size + batch.nbytes) >= min(PART_BYTES // 2, max(PART_BYTES // 10, total // 8)):
                yield pa.concat_tables(pending)
                pending, size, total = [], 0, total + size
        if pending and total:
            yield pa.concat_tables(pending)
        elif pending:
            self._tail = pa.concat_tables(pending)

    def _refuse_repeated_ids(self) -> None:
        for number, group in enumerate(self.given_ids()):
            counts = group.value_counts()
            repeated = counts.field("values").filter(pc.greater(counts.field("counts"), 1))
            for _, earlier in zip(range(number), self.given_ids(), strict=False):
                repeated = repeated or group.filter(pc.is_in(group, earlier))
            if repeated:
                raise InputError(
                    f"The id {repeated[0].as_py()!r} occurs more than once in the upload, so a document would be lost. "
                    "Make the ids distinct, name another column with ?id_field=, or leave that empty to assign ids."
                )
