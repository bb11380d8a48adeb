"""`wordprior rescore`."""

from collections.abc import Iterator
from itertools import chain, groupby
from operator import itemgetter
from typing import IO, Annotated

import typer

from wordprior.app.cli.client import Client, Json
from wordprior.app.cli.command import InputArgument, ModelArgument, command
from wordprior.app.cli.lines import IN_FLIGHT, line_batches, texts_of
from wordprior.app.cli.output import CommandError, write_json_lines, write_table
from wordprior.core.pipeline import pipelined

_CHARACTERS_AT_ONCE = 2**18

Lists = list[tuple[str, list[Json]]]


@command("Language models")
def rescore(
    client: Client,
    model: ModelArgument,
    file: InputArgument = "-",  # type: ignore[assignment]
    lm_weight: Annotated[float | None, typer.Option(help="The model's weight beside the score; 1 by default.")] = None,
    length_penalty: Annotated[float | None, typer.Option(help="Taken off for each word; may be negative.")] = None,
    unknown_penalty: Annotated[float | None, typer.Option(help="Taken off for each unknown word.")] = None,
) -> None:
    """Pick the best of each n-best list. A line is an id, a score and a text; neighbours with one id are a list."""
    weights = {"lm_weight": lm_weight, "length_penalty": length_penalty, "unknown_penalty": unknown_penalty}

    def ranked(lists: Lists) -> list[Json]:
        reply = client.call(model, "rescore", lists=[{"hypotheses": guesses} for _, guesses in lists], **weights)
        return [{"id": name, **result} for (name, _), result in zip(lists, reply["results"], strict=True)]

    for results in pipelined(ranked, _batches(file), IN_FLIGHT):
        if client.as_json:
            write_json_lines(results)
        else:
            write_table((result | result["hypotheses"][0] for result in results), ["id", "text"])


def _hypotheses(file: IO[bytes]) -> Iterator[tuple[str, Json]]:
    for number, line in enumerate(chain.from_iterable(map(texts_of, line_batches(file))), 1):
        if not line.strip():
            continue
        try:
            name, score, *text = line.split("\t" if "\t" in line else None, 2)
            yield name, {"score": float(score), "text": "".join(text)}
        except ValueError:
            raise CommandError(f"Line {number} is not an id, a score and a text, parted by tabs or spaces.") from None


def _batches(file: IO[bytes]) -> Iterator[Lists]:
    batch: Lists = []
    size = 0
    for name, group in groupby(_hypotheses(file), key=itemgetter(0)):
        guesses = [guess for _, guess in group]
        batch.append((name, guesses))
        if (size := size + sum(len(guess["text"]) + 8 for guess in guesses)) >= _CHARACTERS_AT_ONCE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
