"""Scoring a file of any size, a batch of lines at a time, and choosing among the lines."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, compress
from typing import IO, NamedTuple

import orjson

from wordprior.app.cli.client import Client, Json
from wordprior.app.cli.lines import ahead_for, line_batches, texts_of
from wordprior.app.cli.output import CommandError, note
from wordprior.core.pipeline import pipelined

JUNK_BITS_PER_BYTE = 6.0
"""Prose costs a model of its language 2 to 5 bits a byte; keyboard mash and encoded data cost 7 and more."""

_BATCH_BYTES = 1 << 19
_MARK = b"\xef\xbb\xbf"
_DIGIT_BITS = 16
_PROBE, _LEAST_REPEATS = 12, 5


class ScoredLines(NamedTuple):
    lines: list[bytes]
    """As they were read."""
    texts: list[str]
    reply: Json


def score_lines(
    client: Client, model: str, file: IO[bytes], field: str | None, details: bool = False
) -> Iterator[ScoredLines]:
    """Each line is a text, or if the file is JSON Lines a record that holds one. One version scores them all."""
    ask = client.pinned(model, "score")
    batches = line_batches(file, _BATCH_BYTES)
    if not (first := next(batches, [])):
        ask(texts=[])  # an empty file must not hide a wrong model
        return
    opening = next((line for line in first if line.strip()), b"")
    is_record = opening.removeprefix(_MARK).lstrip().startswith((b'{"', b'{ "'))
    if not is_record:
        texts_of([opening])  # refuses a compressed or UTF-16 file, all of whose lines would pass for junk
    if field is None and (is_record or str(file.name).endswith((".jsonl", ".ndjson"))):
        field = "text"
    if field is not None and opening and not any(_text_of(line, field) is not None for line in first if line.strip()):
        raise CommandError(f"No record at the start has text in a field {field!r}. Name the text's field with --field.")
    unreadable, earliest = 0, 0

    def read() -> Iterator[tuple[list[bytes], list[str]]]:
        """A bad line only scores badly itself: finding such lines is what scoring is for."""
        nonlocal unreadable, earliest
        number = 1
        for lines in chain([first], batches):
            if field is None:
                yield lines, texts_of(lines, errors="replace")
                continue
            texts = [_text_of(line, field) for line in lines]
            if None in texts:
                unreadable, earliest = unreadable + texts.count(None), earliest or number + texts.index(None)
            number += len(lines)
            yield lines, [text or "" for text in texts]

    def score(batch: tuple[list[bytes], list[str]]) -> ScoredLines:
        return ScoredLines(*batch, ask(texts=batch[1], details=details))

    yield from pipelined(score, read(), ahead_for(file))
    if unreadable:
        note(f"Lines that are not JSON with text in {field!r} counted as empty: {unreadable:,}, from line {earliest}.")


def _text_of(line: bytes, field: str) -> str | None:
    try:
        text = "" if line.isspace() else orjson.loads(line.removeprefix(_MARK))[field]
    except (orjson.JSONDecodeError, KeyError, TypeError):
        return None
    return text if isinstance(text, str) else None


def is_junk(text: str, result: Json) -> bool:
    """What perplexity misses: it counts any unknown word as one token, however wild, and it rewards repetition."""
    unknown = result["unknown"]
    is_wild = unknown and (2 * unknown >= result["tokens"] or result["bits_per_byte"] > JUNK_BITS_PER_BYTE)
    return bool(is_wild) or _is_repetition(text.strip())


def _is_repetition(text: str) -> bool:
    """Whether most of a text is one piece over and over. The piece runs from the middle to where that recurs."""
    middle = len(text) // 2
    again = text.find(text[middle : middle + _PROBE], middle + 1)
    if again < 0:
        return False
    repeats = text.count(text[middle:again])
    return repeats >= _LEAST_REPEATS and 4 * repeats * (again - middle) > 3 * len(text)


def best_share(batches: Iterable[ScoredLines], share: float, passes: Callable[[str, Json], bool]) -> Iterator[bytes]:
    """Of the lines that pass, the share with the lowest perplexity, in their order. Junk ranks last.

    Lines and ranks wait in temporary files, so memory stays constant and the input may be a pipe.
    """
    import numpy as np

    with tempfile.TemporaryFile() as waiting, tempfile.TemporaryFile() as ranks:
        count = 0
        for lines, texts, reply in batches:
            passing = list(map(passes, texts, reply["results"]))
            waiting.writelines(compress(lines, passing))
            keys = [
                1e300 * result["bits_per_byte"] if is_junk(text, result) else result["perplexity"]
                for text, result in compress(zip(texts, reply["results"], strict=True), passing)
            ]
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
