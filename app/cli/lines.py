"""Sending a file of any size to a model, a batch of lines at a time."""

from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

from wordprior.app.cli.client import Json
from wordprior.app.cli.output import CommandError
from wordprior.core.pipeline import pipelined

IN_FLIGHT = 3
"""Batches at once, to keep both ends busy."""


class Answered(NamedTuple):
    lines: list[bytes]
    """As they were read."""
    texts: list[str]
    results: list[Json]


def line_batches(file: IO[bytes], size: int = 2**20, most: int = 100_000) -> Iterator[list[bytes]]:
    """A file's lines, with their ends, about `size` bytes and `most` lines at a time. A terminal's come as typed."""
    while lines := file.readlines(1 if file.isatty() else size):
        yield from (lines[first : first + most] for first in range(0, len(lines), most))


def texts_of(lines: list[bytes], errors: str = "strict") -> list[str]:
    """The lines as text, without their ends or a byte-order mark."""
    try:
        text = b"".join(lines).decode("utf-8-sig", errors)
    except UnicodeDecodeError as error:
        remedy = "Pipe it through zcat if it is compressed, or convert it with iconv."
        raise CommandError(f"The input is not UTF-8 ({error.reason}). {remedy}") from error
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n")


def ahead_for(file: IO[bytes]) -> int:
    """None are read ahead while someone is typing them."""
    return 0 if file.isatty() else IN_FLIGHT


def answer_lines(
    file: IO[bytes], ask: Callable[[list[str]], Json], size: int = 2**20, most: int = 5000
) -> Iterator[Answered]:
    """`ask` takes some texts to a verb, and returns its reply."""

    def answer(lines: list[bytes]) -> Answered:
        texts = texts_of(lines)
        return Answered(lines, texts, ask(texts)["results"])

    return pipelined(answer, line_batches(file, size, most), ahead_for(file))
