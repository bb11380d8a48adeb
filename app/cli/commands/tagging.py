"""`wordprior tag`."""

from typing import Annotated

import typer

from wordprior.app.cli import output
from wordprior.app.cli.client import Client, Json
from wordprior.app.cli.command import InputArgument, ModelArgument, command
from wordprior.app.cli.lines import answer_lines

_BATCH_BYTES = 2**17


def _inline(result: Json) -> str:
    return " ".join(map("/".join, zip(result["tokens"], result["tags"], strict=True))) + "\n"


def _columns(result: Json) -> str:
    shares = [(f"{share:.4f}" for share in result["confidences"])] if "confidences" in result else []
    return "".join("\t".join(row) + "\n" for row in zip(result["tokens"], result["tags"], *shares, strict=True)) + "\n"


@command("Tagging and spelling")
def tag(
    client: Client,
    model: ModelArgument,
    file: InputArgument = "-",  # type: ignore[assignment]
    tokenized: Annotated[bool, typer.Option("--tokenized", help="Each line is tokens parted by spaces.")] = False,
    columns: Annotated[bool, typer.Option("--columns", help="Print a token to a line, as CoNLL does.")] = False,
    confidence: Annotated[bool, typer.Option("--confidence", help="Add each tag's probability, in columns.")] = False,
    top_k: Annotated[int | None, typer.Option(help="List the likeliest taggings, as JSON.")] = None,
) -> None:
    """Tag each line of a file, and print it as word/TAG."""

    def ask(texts: list[str]) -> Json:
        batch = {"sentences": [text.split() for text in texts]} if tokenized else {"texts": texts}
        return client.call(model, "tag", **batch, confidence=confidence, top_k=top_k)

    for _, _, results in answer_lines(file, ask, _BATCH_BYTES):
        if client.as_json or top_k:
            output.write_json_lines(results)
        else:
            output.write("".join(map(_columns if columns or confidence else _inline, results)).encode())
