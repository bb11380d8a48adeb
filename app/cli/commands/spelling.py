"""Correcting a file or a pipe."""

from typing import Annotated

import typer

from wordprior.app.cli.client import Client, Json
from wordprior.app.cli.command import InputArgument, ModelArgument, command
from wordprior.app.cli.lines import answer_lines, texts_of
from wordprior.app.cli.output import write, write_json_lines


@command("Tagging and spelling")
def correct(
    client: Client,
    model: ModelArgument,
    file: InputArgument = "-",  # type: ignore[assignment]
    protect: Annotated[list[str] | None, typer.Option(help="A word never to change. Repeat it for more.")] = None,
    confidence: Annotated[float | None, typer.Option(help="How sure to be that a word is wrong, 0 to 1.")] = None,
    alternatives: Annotated[int | None, typer.Option(help="With --json, the most for each correction.")] = None,
) -> None:
    """Correct the spelling of each line. With --json, list the corrections too."""
    options = {"protect": protect, "confidence": confidence, "alternatives": alternatives if client.as_json else 0}

    for lines, _, results in answer_lines(file, lambda texts: client.call(model, "correct", texts=texts, **options)):
        if client.as_json:
            write_json_lines(results)
        else:
            write(b"".join(map(_rewritten, lines, results)))


def _rewritten(line: bytes, result: Json) -> bytes:
    """The line keeps its own end, and a byte-order mark."""
    if not result["corrections"]:
        return line
    return line.replace(texts_of([line])[0].encode(), result["text"].encode(), 1)
