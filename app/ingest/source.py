"""One file's bytes as UTF-8 text, a block at a time."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from wordprior.app.ingest.hints import Hints, Limits
from wordprior.core.errors import InputError

SAMPLE_BYTES = 2**17
_NOT_ASCII = re.compile(rb"[\x00\x80-\xff]")


class Block(NamedTuple):
    """Whole lines of UTF-8, each ending in a line feed."""

    data: bytes
    first_line: int


@dataclass
class Source:
    """A file that is being read. Its reader notes what it finds out in `detected`."""

    name: str
    chunks: Iterator[bytes]
    hints: Hints
    limits: Limits
    archived: bool = False
    detected: dict[str, Any] = field(default_factory=dict)

    def head(self) -> bytes:
        """The first chunk, which stays to be read."""
        first = next(self.chunks, b"")
        self.chunks = chain([first], self.chunks)
        return first

    def decode(self) -> None:
        """From here on `chunks` are UTF-8, with a line feed alone between lines. One may end inside a character."""
        self.chunks = self._decoded(self.chunks)

    def lines(self) -> Iterator[Block]:
        pending: list[bytes] = []
        line = 1
        for chunk, following in pairwise(chain(self.chunks, [b""])):
            if not following and not chunk.endswith(b"\n"):
                chunk += b"\n"
            end = chunk.rfind(b"\n") + 1
            self.limits.check_document(sum(map(len, pending)) + (chunk.find(b"\n") if end else 0), f"Line {line}")
            if end:
                yield Block(b"".join([*pending, memoryview(chunk)[:end]]), line)
                line += count_lines(chunk)
                pending = []
            pending.append(chunk[end:])

    def paragraphs(self) -> Iterator[Block]:
        """Blocks that end where a blank line does."""
        pending: list[bytes] = []
        first_line = 1
        for data, line in self.lines():
            end = _last_blank_line(data)
            if end:
                yield Block(b"".join([*pending, data[:end]]), first_line)
                pending, first_line = [], line + data.count(b"\n", 0, end)
            pending.append(data[end:])
            self.limits.check_document(sum(map(len, pending)), f"Line {first_line}")
        if any(pending):
            yield Block(b"".join(pending), first_line)

    def _decoded(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        encoding = self.hints.encoding
        decoder = _decoder(encoding) if encoding else None
        self.detected["encoding"] = encoding or "utf-8"
        line, after_return = 1, False
        for number, chunk in enumerate(chain(filter(None, chunks), [b""])):
            # ASCII reads the same in every encoding, so the choice waits for the first chunk that holds more.
            if decoder is None and (not chunk.isascii() or b"\0" in chunk):
                encoding = self.detected["encoding"] = _encoding_of(chunk)
                decoder = _decoder(encoding)
            if decoder is not None:
                try:
                    text = decoder.decode(chunk, final=not chunk)
                    chunk = chunk if encoding == "utf-8" else text.encode()
                    chunk = chunk if number else chunk.removeprefix(codecs.BOM_UTF8)
                except UnicodeError as error:
                    line += chunk[: getattr(error, "start", 0)].count(b"\n")
                    raise InputError(
                        f"Line {line}: the text is not valid {encoding}. "
                        "Save the file as UTF-8, or name its encoding with `encoding`."
                    ) from error
            if after_return:
                chunk = chunk.removeprefix(b"\n")
            after_return = chunk.endswith(b"\r")
            if b"\r" in chunk:
                chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            line += count_lines(chunk)
            if chunk:
                yield chunk


def count_lines(data: bytes) -> int:
    if len(data) < 2**13:
        return data.count(b"\n")
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


def _last_blank_line(data: bytes) -> int:
    """Where the last blank line ends, or 0."""
    found = re.search(rb"\n[ \t]*(\n|\Z)", data[::-1])
    return len(data) - found.start() if found else 0


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)  # refuses the codecs that are not for text, such as zlib
    except (LookupError, ValueError) as error:
        raise InputError(f"There is no encoding named {encoding!r}. Try utf-8, utf-16 or cp1252.") from error
    return codecs.getincrementaldecoder(encoding)()


def _encoding_of(chunk: bytes) -> str:
    first = _NOT_ASCII.search(chunk)
    start = max(first.start() - 1024, 0) // 4 * 4 if first else 0
    sample = chunk[start : start + SAMPLE_BYTES]
    # Mostly UTF-8 is UTF-8: a stray byte is then refused with its line, where another encoding would garble the rest.
    text = codecs.getincrementaldecoder("utf-8")("ignore").decode(sample)
    readable = len(text.encode()) - len(text.encode("ascii", "ignore"))
    stray = len(sample) - len(text.encode())
    if readable >= 2 * stray and sample.count(0) * 100 <= len(sample):
        return "utf-8"

    import chardet

    guess = chardet.detect(sample, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)["encoding"]
    if guess is None:
        raise InputError("The file is not text. Upload plain text, JSON Lines, JSON, CSV, TSV, Parquet, xlsx or CoNLL.")
    return codecs.lookup(guess).name
