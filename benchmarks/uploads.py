"""Every upload format: over HTTP until it is durable, beside a library that reads it and writes Parquet."""

import bz2
import gzip
import io
import lzma
import os
import tarfile
import textwrap
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import httpx
import openpyxl
import orjson
import psutil
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet
from python_calamine import CalamineWorkbook

from benchmarks.harness import Bench, Text
from benchmarks.harness.measures import peak_memory
from wordprior.app.ingest.unpacking import zstd


class Case(NamedTuple):
    filename: str
    content: bytes
    peer: str
    read: Callable[[bytes], pa.Table]


def run(bench: Bench) -> None:
    _measure_memory(bench)  # first, while the server holds nothing of other uploads
    for case in _cases(bench):
        bench.compare(
            f"{case.filename}, {len(case.content) / 1e6:.2g} MB",
            partial(_upload, bench, case),
            f"{case.peer}, then Parquet",
            partial(_convert, case, bench.folder / "peer.parquet"),
        )

    line = b"one short line\n"
    append = partial(bench.service.upload, "log", line, method="POST")
    bench.service.upload("log", line)
    peer = partial(_convert, Case("", line, "", _lines), bench.folder / "peer.parquet")
    bench.compare("append one line", append, "pyarrow.csv, then Parquet", peer, repeats=20)


def _upload(bench: Bench, case: Case) -> httpx.Response:
    query = {"filename": case.filename}
    return bench.service.http.put("/v1/corpora/upload", content=case.content, params=query).raise_for_status()


def _measure_memory(bench: Bench) -> None:
    plain, server = bench.text(2_000_000).plain(), psutil.Process(bench.service.process.pid)
    peaks = []
    for copies in (4, 40):
        with peak_memory(lambda: [server]) as peak:
            bench.service.upload("large", iter([plain] * copies))
        peaks.append(peak.bytes / 1e6)
    what = f"server's memory for {40 * len(plain) / 1e6:.0f} MB of text"
    bench.record(what, peaks[1], "a tenth of the text", peaks[0], "MB", floor=0.7)


def _cases(bench: Bench) -> Iterator[Case]:
    text, small = bench.text(4_000_000), bench.text(500_000)
    table = pa.Table.from_pylist(text.rows())
    yield Case("lines.txt", text.plain(), "pyarrow.csv", _lines)
    russian = bench.text(2_000_000, "cyrillic").plain()
    yield Case("cyrillic.txt", russian, "pyarrow.csv", _lines)
    yield Case("utf-16.txt", russian.decode().encode("utf-16"), "pyarrow.csv", partial(_lines, encoding="utf-16"))
    wrapped = "\n\n".join(map(textwrap.fill, small.documents)).encode()
    yield Case("wrapped.txt", wrapped * 8, "str.split", _paragraphs)
    yield Case("rows.jsonl", text.jsonl(), "pyarrow.json", lambda data: pyarrow.json.read_json(pa.BufferReader(data)))
    yield Case("array.json", orjson.dumps(text.rows()), "orjson", lambda data: pa.Table.from_pylist(orjson.loads(data)))
    for filename, delimiter in (("table.csv", ","), ("table.tsv", "\t")):
        content = _saved(pyarrow.csv.write_csv, table, write_options=pyarrow.csv.WriteOptions(delimiter=delimiter))
        yield Case(filename, content, "pyarrow.csv", partial(_delimited, delimiter=delimiter))
    parquet = _saved(pyarrow.parquet.write_table, table)
    yield Case("table.parquet", parquet, "pyarrow", lambda data: pyarrow.parquet.read_table(pa.BufferReader(data)))
    yield Case("table.xlsx", _workbook(bench.text(2_000_000)), "calamine", _sheet)
    yield from _packed(text.plain(), small)
    yield from _tagged(bench)


def _packed(plain: bytes, small: Text) -> Iterator[Case]:
    for ending, module, packed in (
        ("gz", gzip, gzip.compress(plain, 1)),
        ("zst", zstd, zstd.compress(plain)),
        ("xz", lzma, lzma.compress(small.plain(), preset=1) * 4),
        ("bz2", bz2, bz2.compress(small.plain()) * 2),
    ):
        yield Case(f"lines.txt.{ending}", packed, "pyarrow.csv", lambda data, m=module: _lines(m.decompress(data)))

    zipped, tarred = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED) as notes, tarfile.open(fileobj=tarred, mode="w") as parts:
        for number, document in enumerate(small.documents):
            notes.writestr(f"notes/{number}.md", document)
        for number in range(8):
            entry = tarfile.TarInfo(f"part-{number}.txt")
            entry.size = len(small.plain())
            parts.addfile(entry, io.BytesIO(small.plain()))
    yield Case("notes.zip", zipped.getvalue(), "zipfile", _unzipped)
    yield Case("parts.tar", tarred.getvalue(), "tarfile", _untarred)


def _tagged(bench: Bench) -> Iterator[Case]:
    sentences = [list(zip(tokens, tags, strict=True)) for tokens, tags in bench.tagged(500_000)]
    for filename, line, columns in (
        ("sentences.conllu", "{0}\t{1}\t_\t{2}" + "\t_" * 6 + "\n", (1, 3)),
        ("sentences.conll", "{1}\t{2}\n", (0, 1)),
    ):
        blocks = ("".join(line.format(number, *pair) for number, pair in enumerate(pairs, 1)) for pairs in sentences)
        read = partial(_sentences, marks=("\n\n", "\n", "\t"), columns=columns)
        yield Case(filename, "\n".join(blocks).encode(), "str.split", read)
    content = "\n".join(" ".join(map("/".join, pairs)) for pairs in sentences).encode()
    yield Case("sentences.tagged", content, "str.split", partial(_sentences, marks="\n /", columns=(0, 1)))


def _convert(case: Case, path: Path) -> None:
    """As durable as an upload. But the bytes are in memory, and nothing is checked or entered in a catalogue."""
    with path.open("wb") as file:
        pyarrow.parquet.write_table(case.read(case.content), file)
        file.flush()
        os.fsync(file.fileno())
    os.fsync(folder := os.open(path.parent, os.O_RDONLY))
    os.close(folder)


def _saved(write: Callable[..., None], table: pa.Table, **options: object) -> bytes:
    write(table, output := io.BytesIO(), **options)
    return output.getvalue()


def _workbook(text: Text) -> bytes:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append(["id", "text", "label"])
    for row in text.rows():
        sheet.append([openpyxl.cell.cell.ILLEGAL_CHARACTERS_RE.sub("", cell) for cell in row.values()])
    book.save(output := io.BytesIO())
    return output.getvalue()


def _lines(data: bytes, encoding: str = "utf8") -> pa.Table:
    reading = pyarrow.csv.ReadOptions(column_names=["text"], encoding=encoding)
    parsing = pyarrow.csv.ParseOptions(delimiter="\x1f", quote_char=False)
    return pyarrow.csv.read_csv(pa.BufferReader(data), reading, parsing)


def _delimited(data: bytes, delimiter: str) -> pa.Table:
    parsing = pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True)
    return pyarrow.csv.read_csv(pa.BufferReader(data), parse_options=parsing)


def _paragraphs(data: bytes) -> pa.Table:
    return pa.table({"text": [paragraph.replace("\n", " ") for paragraph in data.decode().split("\n\n")]})


def _sheet(data: bytes) -> pa.Table:
    header, *rows = CalamineWorkbook.from_filelike(io.BytesIO(data)).get_sheet_by_index(0).to_python()
    return pa.table(list(map(list, zip(*rows, strict=True))), header)


def _unzipped(data: bytes) -> pa.Table:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return pa.table({"text": [archive.read(name).decode() for name in archive.namelist()]})


def _untarred(data: bytes) -> pa.Table:
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        return pa.concat_tables(_lines(archive.extractfile(entry).read()) for entry in archive)


def _sentences(data: bytes, marks: Any, columns: tuple[int, int]) -> pa.Table:
    """`marks` part sentences, words and cells."""
    rows = []
    for sentence in data.decode().strip().split(marks[0]):
        words = [word.split(marks[2]) for word in sentence.split(marks[1])]
        rows.append({"tokens": [word[columns[0]] for word in words], "tags": [word[columns[1]] for word in words]})
    return pa.Table.from_pylist(rows)
