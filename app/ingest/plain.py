"""Plain text: a document per line, per paragraph or per file."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from wordprior.app.ingest.documents import Document
from wordprior.app.ingest.source import SAMPLE_BYTES, Source
from wordprior.core.corpus import DOCUMENTS

NOTE_ENDINGS = (".md", ".markdown", ".mdx", ".rst", ".org", ".adoc")
_UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"  # Chinese and Japanese, wrapped anywhere and with no space
_SENTENCE_END = "[.!?:…。！？।؟։።][\"'”’»)\\]_*」』]*$"
_HEADING = re.compile(r"\A\s*(?:---\n(?:.*\n){0,30}?title: *(.+)|#+ +(.+)|(.+)\n[=*#-]{3,}\n)")


class Wrapping(NamedTuple):
    """How prose was wrapped. With no blank lines between paragraphs, a short line that ends a sentence ends one."""

    width: int
    blank_lines: bool


def read_plain(source: Source) -> Iterator[pa.RecordBatch | Document]:
    fields = {"file": source.name} if source.archived else {}
    if source.archived and source.hints.label_field == "folder":
        fields["label"] = PurePosixPath(source.name).parent.name
    whole = source.hints.whole_files
    if whole or (whole is None and source.archived and source.name.lower().endswith(NOTE_ENDINGS)):
        yield from _whole_file(source, fields)
        return

    wrapping = None if source.hints.unwrap is False else wrapping_of(source.head())
    if source.hints.unwrap and (not wrapping or wrapping.blank_lines):
        wrapping = Wrapping(0, blank_lines=True)
    source.detected["unwrapped"] = wrapping is not None
    encoded, started = orjson.dumps(fields), False
    step = max(1, 2**23 // len(encoded))  # a file's name can be far longer than its lines
    for block in _paragraphs(source, wrapping) if wrapping else _filled_lines(source):
        for start in range(0, len(block), step):
            count = len(texts := block[start : start + step])
            continues = np.ones(count, bool)
            continues[0], started = started, True
            offsets = pa.py_buffer(np.arange(count + 1) * len(encoded))
            repeated = pa.LargeStringArray.from_buffers(count, offsets, pa.py_buffer(encoded * count))
            yield pa.record_batch([pa.nulls(count, pa.large_string()), texts, repeated, continues], schema=DOCUMENTS)


def wrapping_of(head: bytes) -> Wrapping | None:
    """Prose is hard-wrapped if its lines break where the next word would not fit, and its paragraphs end sentences."""
    lines = [line.rstrip() for line in head[: SAMPLE_BYTES // 2].decode(errors="ignore").rstrip().split("\n")]
    if len(head) > SAMPLE_BYTES // 2:
        lines.pop()
    lengths = sorted(len(line) for line in lines if line)
    if len(lengths) < 3:
        return None
    width = lengths[len(lengths) * 9 // 10]
    unspaced = len(re.findall(f"[{_UNSPACED}]", "".join(lines[:50]))) * 2 > sum(map(len, lines[:50]))
    if not (18 if unspaced else 36) <= width <= 135:
        return None

    blank_lines = lines.count("") * 100 > len(lines)
    broken, ragged, closing = [], 0, []
    for line, following in pairwise([*lines, ""]):
        word = 1 if unspaced else len(following.lstrip().partition(" ")[0])
        if line and following and 0.9 * width <= len(line) + 1 + word and len(line) <= 1.15 * width:
            broken.append(line)
        elif line:
            ragged += bool(following)
            if not (following and blank_lines):
                closing.append(line)

    def share_ending_sentences(lines: list[str]) -> float:
        return sum(bool(re.search(_SENTENCE_END, line[-6:])) for line in lines) / len(lines)

    wrapped = (
        len(broken) >= max(2, 1.5 * ragged)
        and share_ending_sentences(broken) <= 0.35
        and share_ending_sentences(closing) >= (0.4 if blank_lines else 0.7)
    )
    return Wrapping(width, blank_lines) if wrapped else None


def _split_lines(data: bytes) -> pa.Array:
    """Each line keeps its line feed, so that nothing is copied."""
    offsets = np.concatenate([[0], np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1])
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data))


def _filled_lines(source: Source) -> Iterator[pa.Array]:
    for block in source.lines():
        lines = pc.ascii_rtrim_whitespace(_split_lines(block.data))
        filled = pc.binary_length(lines).to_numpy() > 0
        yield lines if filled.all() else lines.filter(filled)


def _paragraphs(source: Source, wrapping: Wrapping) -> Iterator[pa.Array]:
    unfinished = b""
    for data, line in source.lines():
        paragraphs, unfinished = _joined(unfinished + data, wrapping)
        source.limits.check_document(len(unfinished), f"Line {line}")
        yield paragraphs
    yield _joined(unfinished + b"\n", wrapping)[0]


def _joined(data: bytes, wrapping: Wrapping) -> tuple[pa.Array, bytes]:
    """The paragraphs that end within these lines, and the start of the next as one line."""
    lines = pc.utf8_trim_whitespace(_split_lines(data))
    lengths = pc.utf8_length(lines).to_numpy()
    filled = lengths > 0
    closes = ~filled
    if wrapping.width:
        # A long run of lines that mostly miss the margin is a list, or other text joined to the prose.
        run = np.cumsum(closes)
        sizes, fitting = np.bincount(run), np.bincount(run, abs(lengths / wrapping.width - 0.95) < 0.25)
        closes |= ((sizes > 12) & (2 * fitting < sizes))[run]
    if not wrapping.blank_lines:
        short = lengths < 0.8 * wrapping.width
        closes |= short & pc.match_substring_regex(lines, _SENTENCE_END).to_numpy(zero_copy_only=False)
    counts = np.cumsum(filled)
    offsets = np.unique(np.concatenate([[0], counts[closes], counts[-1:]]))
    groups = pa.LargeListArray.from_arrays(offsets, lines.filter(filled))
    if any(lead in data for lead in (b"\xe3", b"\xe4", b"\xe5")):
        paragraphs = pc.binary_join(groups, pa.scalar("\n", pa.large_string()))
        paragraphs = pc.replace_substring_regex(paragraphs, f"([{_UNSPACED}])\n([{_UNSPACED}“”])", r"\1\2")
        paragraphs = pc.replace_substring(paragraphs, "\n", " ")
    else:
        paragraphs = pc.binary_join(groups, pa.scalar(" ", pa.large_string()))
    return (paragraphs, b"") if closes[-1] else (paragraphs[:-1], paragraphs[-1].as_py().encode() + b"\n")


def _whole_file(source: Source, fields: dict[str, str]) -> Iterator[Document]:
    """A note's id is its path, so that uploading its folder again replaces it."""
    content = bytearray()
    for chunk in source.chunks:
        content += chunk
        source.limits.check_document(len(content), "The file")
    if not (text := content.decode().strip()):
        return
    heading = _HEADING.match(text[:2000] + "\n")
    title = heading[heading.lastindex or 0].strip(" \"'#") if heading else PurePosixPath(source.name).stem
    name = source.name if source.archived and source.hints.id_field != "" else None
    source.detected["whole_files"] = True
    yield Document(name, text, orjson.dumps({"title": title, **fields}))
