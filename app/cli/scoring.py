"""Scoring a file of any size, a batch of lines at a time, and choosing among the lines."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, compress
from typing import IO, NamedTuple

import orjson

from wordprior.app.cli.client import Client, Json, line_batches, path_of, pipelined, texts_of
from wordprior.app.cli.output import CommandError

JUNK_BITS_PER_BYTE = 6.0
"""Prose costs a model of its language 2 to 5 bits a byte; keyboard mash and encoded data cost 7 and more."""

_BATCH_BYTES = 1 << 19
_MARK = b"\xef\xbb\xbf"
_DIGIT_BITS = 16


class ScoredLines(NamedTuple):
    lines: list[bytes]
    """As they were read."""
    texts: list[str]
    reply: Json


def score_lines(
    client: Client, model: str, file: IO[bytes], field: str | None, details: bool = False
) -> Iterator[ScoredLines]:
    """Each line is a text, or if the file is JSON Lines a record that holds one. One version scores them all."""
    path = path_of("models", model, "score")
    version = client.request("POST", path, {"texts": []})["version"]
    batches = line_batches(file, _BATCH_BYTES)
    first = next(batches, [])
    opening = next((line for line in first if line.strip()), b"")
    texts_of([opening])  # refuses a compressed or UTF-16 file, all of whose lines would pass for junk
    if field is None and (_is_record(opening) or str(file.name).endswith((".jsonl", ".ndjson"))):
        field = "text"

    def numbered() -> Iterator[tuple[int, list[bytes]]]:
        number = 1
        for lines in chain([first] if first else [], batches):
            yield number, lines
            number += len(lines)

    def score(batch: tuple[int, list[bytes]]) -> ScoredLines:
        number, lines = batch
        texts = (
            _plain_texts(lines) if field is None else [_text_of(*entry, field) for entry in enumerate(lines, number)]
        )
        return ScoredLines(
            lines, texts, client.request("POST", path, {"texts": texts, "details": details}, version=version)
        )

    return pipelined(score, numbered(), ahead=0 if file.isatty() else 2)


def _is_record(line: bytes) -> bool:
    with suppress(orjson.JSONDecodeError):
        return isinstance(orjson.loads(line.removeprefix(_MARK)), dict)
    return False


def _plain_texts(lines: list[bytes]) -> list[str]:
    """Bytes that are not UTF-8 only make their own line score badly: finding such lines is what scoring is for."""
    return b"".join(lines).decode("utf-8-sig", "replace").replace("\r\n", "\n").removesuffix("\n").split("\n")


def _text_of(number: int, line: bytes, field: str) -> str:
    try:
        text = "" if line.isspace() else orjson.loads(line.removeprefix(_MARK))[field]
    except orjson.JSONDecodeError as error:
        raise CommandError(f"Line {number} is not JSON: {error.msg}.") from error
    except (KeyError, TypeError) as error:
        raise CommandError(f"Line {number} has no field {field!r}. Name the text's field with --field.") from error
    if not isinstance(text, str | None):
        raise CommandError(f"The field {field!r} of line {number} is not text. Name the text's field with --field.")
    return text or ""


def is_junk(result: Json) -> bool:
    """Perplexity counts any unknown word as one token, however long or wild, so it cannot tell."""
    unknown = result["unknown"]
    return bool(unknown and (2 * unknown >= result["tokens"] or result["bits_per_byte"] > JUNK_BITS_PER_BYTE))


def best_share(batches: Iterable[ScoredLines], share: float, passes: Callable[[Json], bool]) -> Iterator[bytes]:
    """Of the lines that pass, the share with the lowest perplexity, in their order. Junk ranks last.

    Lines and ranks wait in temporary files, so memory stays constant and the input may be a pipe.
    """
    import numpy as np

    with tempfile.TemporaryFile() as waiting, tempfile.TemporaryFile() as ranks:
        count = 0
        for lines, _, reply in batches:
            passing = [passes(result) for result in reply["results"]]
            waiting.writelines(compress(lines, passing))
            results = compress(reply["results"], passing)
            keys = [1e300 * result["bits_per_byte"] if is_junk(result) else result["perplexity"] for result in results]
            ranks.write(np.array(keys, np.float64).tobytes())
            count += len(keys)
        bound, ties = _smallest(ranks, round(share * count))
        waiting.seek(0)
        ranks.seek(0)
        for lines in line_batches(waiting):
            bits = np.frombuffer(ranks.read(8 * len(lines)), np.uint64)
            kept = bits < bound
            tied = np.flatnonzero(bits == bound)[:ties]
            kept[tied], ties = True, ties - len(tied)
            yield b"".join(compress(lines, kept.tolist()))


def _smallest(file: IO[bytes], count: int) -> tuple[int, int]:
    """The bits of the `count`th smallest float in a file, and how many equal to it are among the smallest `count`.

    Positive floats sort as their bits do, so a pass for each 16 bits narrows it down, with only a histogram in memory.
    """
    import numpy as np

    bound = 0
    for shift in range(64 - _DIGIT_BITS, -1, -_DIGIT_BITS):
        histogram = np.zeros(1 << _DIGIT_BITS, np.int64)
        file.seek(0)
        while chunk := file.read(1 << 22):
            heads = np.frombuffer(chunk, np.uint64) >> shift
            digits = heads[heads >> _DIGIT_BITS == bound] - (bound << _DIGIT_BITS)
            histogram += np.bincount(digits.astype(np.int64), minlength=len(histogram))
        digit = int(np.searchsorted(np.cumsum(histogram), count))
        bound, count = (bound << _DIGIT_BITS) + digit, count - int(histogram[:digit].sum())
    return bound, count
