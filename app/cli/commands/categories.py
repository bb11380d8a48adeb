"""Commands for classifiers, clusters and word vectors."""

from collections.abc import Callable, Iterator
from enum import StrEnum
from typing import IO, Annotated

import typer

from wordprior.app.cli import output
from wordprior.app.cli.client import Client, Json, line_batches, path_of, pipelined, texts_of
from wordprior.app.cli.command import InputArgument, ModelArgument, command
from wordprior.app.cli.output import CommandError

_PANEL = "Classifiers, clusters and vectors"
_LINES_AT_ONCE = 5000


class Download(StrEnum):
    CSV = "csv"
    JSONL = "jsonl"


def _answer_lines(
    client: Client, file: IO[bytes], answer: Callable[[list[str]], Json], cells: Callable[[Json], list[object]]
) -> None:
    """Prints a line for each line read: the result as JSON, or its cells and then the line, with tabs between."""

    def batches() -> Iterator[list[str]]:
        for lines in map(texts_of, line_batches(file)):
            yield from (lines[start : start + _LINES_AT_ONCE] for start in range(0, len(lines), _LINES_AT_ONCE))

    for texts, reply in pipelined(lambda texts: (texts, answer(texts)), batches(), ahead=0 if file.isatty() else 2):
        if client.as_json:
            output.write_json_lines(reply["results"])
            continue
        rows = ([*cells(result), text] for result, text in zip(reply["results"], texts, strict=True))
        output.write("".join("\t".join(map(output.printable, row)) + "\n" for row in rows).encode())


@command(_PANEL)
def classify(
    client: Client,
    model: ModelArgument,
    file: InputArgument = "-",  # type: ignore[assignment]
    explain: Annotated[bool, typer.Option("--explain", help="Also show the words that decided.")] = False,
) -> None:
    """Label each line, with the label's probability."""

    def cells(result: Json) -> list[object]:
        words = [" ".join(f"{word['word']}({word['weight']:+.2f})" for word in result["words"][:5])] if explain else []
        return [result["label"], result["probabilities"][result["label"]], *words]

    top_k = None if client.as_json else 1
    _answer_lines(
        client, file, lambda texts: client.call(model, "classify", texts=texts, top_k=top_k, explain=explain), cells
    )


def _point(line: str) -> list[float]:
    try:
        return [float(number) for number in line.replace(",", " ").split()]
    except ValueError:
        raise CommandError(f"{line[:80]!r} is not a point. Part its numbers with commas or spaces.") from None


@command(_PANEL)
def assign(
    client: Client,
    model: ModelArgument,
    file: InputArgument = "-",  # type: ignore[assignment]
    points: Annotated[bool, typer.Option("--points", help="Each line is numbers, parted by commas or spaces.")] = False,
) -> None:
    """Give each line its cluster, that cluster's probability, and that of a new cluster."""

    def answer(lines: list[str]) -> Json:
        return client.call(model, "assign", **{"points": list(map(_point, lines))} if points else {"texts": lines})

    _answer_lines(
        client, file, answer, lambda result: [result["cluster"], result["probability"], result["new_cluster"]]
    )


@command(_PANEL)
def clusters(
    client: Client,
    model: ModelArgument,
    cluster: Annotated[int | None, typer.Argument(help="List this cluster's most typical members.")] = None,
    limit: Annotated[int, typer.Option(help="The most members to list.")] = 20,
    download: Annotated[Download | None, typer.Option(help="Print every member's cluster, in this format.")] = None,
) -> None:
    """List the clusters with their sizes and telling words, or their members."""
    if download:
        with client.stream("GET", path_of("models", model, "assignments"), format=download.value) as response:
            for chunk in response.iter_bytes():
                output.write(chunk)
    elif cluster is not None:
        reply = client.request("GET", path_of("models", model, "clusters", str(cluster)), limit=limit)
        client.show(reply, reply["members"], ["id", "probability", "text"])
    else:
        reply = client.request("GET", path_of("models", model, "clusters"))
        rows = [{**row, "about": _about(row, reply.get("columns", []))} for row in reply["clusters"]]
        client.show(reply, rows, ["cluster", "size", "about"])


def _about(cluster: Json, columns: list[str]) -> str:
    spreads = zip(columns, cluster.get("mean", []), cluster.get("deviation", []), strict=True)
    return ", ".join(cluster["words"] or (f"{name} {mean:.4g} ± {deviation:.2g}" for name, mean, deviation in spreads))


@command(_PANEL)
def neighbors(
    client: Client,
    model: ModelArgument,
    words: Annotated[list[str], typer.Argument(help="A word, or several to add up.")],
    minus: Annotated[list[str] | None, typer.Option(help="A word to subtract: king woman --minus man.")] = None,
    top_k: Annotated[int, typer.Option("--top-k", "-k", help="The most to list.")] = 10,
) -> None:
    """Find the nearest words, or complete an analogy."""
    reply = client.call(model, "neighbors", positive=words, negative=minus, top_k=top_k)
    client.show(reply, reply["neighbors"], ["word", "similarity"])


@command(_PANEL)
def embed(client: Client, model: ModelArgument, file: InputArgument = "-") -> None:  # type: ignore[assignment]
    """Turn each line into a vector, with word vectors or an index."""
    _answer_lines(
        client, file, lambda texts: client.call(model, "embed", texts=texts), lambda result: [result["vector"]]
    )
