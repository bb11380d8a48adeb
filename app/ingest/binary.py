"""The process that decodes workbooks and Parquet files, and the rows of the latter."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import IO

import orjson
import pyarrow as pa

from wordprior.app.errors import TooLargeError
from wordprior.app.ingest import decoder
from wordprior.app.ingest.delimited import distinct_names
from wordprior.app.ingest.documents import Records
from wordprior.app.ingest.source import Source
from wordprior.app.ingest.unpacking import Unpacker
from wordprior.core.errors import InputError


def read_parquet(source: Source, path: Path, unpacker: Unpacker) -> Iterator[pa.RecordBatch | Records]:
    with decoding("parquet", source, path) as output:
        first = 1
        for batch in pa.ipc.open_stream(output):
            unpacker.spend(batch.nbytes + len(batch) * batch.num_columns)
            source.limits.check_document(batch.nbytes // max(len(batch), 1), f"Row {first}")
            source.limits.check_columns(batch.num_columns)
            batch = batch.rename_columns(distinct_names(batch.schema.names))
            batch = batch.drop_columns([name for name in batch.schema.names if name.startswith("__index_level_")])
            if all(map(_is_simple, batch.schema.types)):
                yield batch
            else:
                yield _records(batch, first)
            first += len(batch)


def _is_simple(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_integer(kind))


def _records(batch: pa.RecordBatch, first: int) -> Records:
    # Arrow writes times itself: Python's hold no nanoseconds.
    columns = [column.cast(pa.string()) if pa.types.is_timestamp(column.type) else column for column in batch.columns]
    try:
        rows = pa.record_batch(columns, batch.schema.names).to_pylist()
    except (ValueError, OverflowError) as error:
        raise InputError(f"A value at or after row {first} cannot be read ({error}). Save it as text.") from error
    return Records(rows, lambda index: f"Row {first + index}")


@contextmanager
def decoding(kind: str, source: Source, path: Path) -> Iterator[IO[bytes]]:
    """The decoder's output. If the decoder fails, that is the cause of whatever its reader then runs into."""
    memory = source.limits.decoder_bytes
    command = [sys.executable, "-P", decoder.__file__, kind, str(path), str(memory)]
    command.append(orjson.dumps(source.hints.sheet or "").decode())
    environment = os.environ | {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1"}
    with (
        tempfile.TemporaryFile() as complaints,
        Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=complaints, env=environment, pipesize=2**20) as process,
    ):
        assert process.stdout
        try:
            yield process.stdout
            process.stdout.read()
            process.wait()
        except (InputError, pa.ArrowException, OSError):
            if process.stdout.read(1) or process.wait() == 0:
                raise
        finally:
            process.kill()
        if process.returncode == decoder.REFUSED:
            complaints.seek(0)
            cause = complaints.read(1000).decode(errors="replace").strip()
            raise InputError(f"The file cannot be read as {kind}: {cause.rstrip('.')}. Check it, or save it as CSV.")
        if process.returncode:
            raise TooLargeError(f"Reading this {kind} file takes over {memory:,} bytes of memory. Save it as CSV.")
