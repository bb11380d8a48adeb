"""Commands for classifiers, clusters and word vectors."""

from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from typing import IO, Annotated

import typer

from wordprior.app.cli import output
from wordprior.app.cli.client import Client, Json, path_of
from wordprior.app.cli.command import InputArgument, ModelArgument, command
from wordprior.app.cli.lines import IN_FLIGHT, answer_lines
from wordprior.app.cli.output import CommandError
from wordprior.core.pipeline import pipelined

_PANEL = "Classifiers, clusters and vectors"
_DOCUMENTS_AT_ONCE = 1000


class Download(StrEnum):
    CSV = "csv"
    JSONL = "jsonl"


def _answer_lines(
    client: Client, file: IO[bytes], answer: Callable[[list[str]], Json], cells: Callable[[Json], list[object]]
) -> None:
    """Prints a line for each line read: the result as JSON, or its cells and then the line, with tabs between."""

    for _, texts, results in answer_lines(file, answer):
        if client.as_json:
            output.write_json_lines(results)
        else:
            _write_rows([*cells(result), text] for result, text in zip(results, texts, strict=True))


def _write_rows(rows: Iterable[list[object]]) -> None:
    output.write("".join("\t".join(map(output.printable, row)) + "\n" for row in rows).encode())


@command(_PANEL)
def classify(
    client: Client,
    model: ModelArgument,
    file: InputArgument = "-",  # type: ignore[assignment]
    explain: Annotated[bool, typer.Option("--explain", help="Also show the words that decided.")] = False,
    corpus: Annotated[str | None, typer.Option(help="Label this corpus's documents instead, by id.")] = None,
) -> None:
    """Label each line, with the label's probability."""

    def cells(result: Json) -> list[object]:
        words = [" ".join(f"{word['word']}({word['weight']:+.2f})" for word in result["words"][:5])] if explain else []
        return [result["label"], result["probabilities"][result["label"]], *words]

    def ask(texts: list[str]) -> Json:
        return client.call(model, "classify", texts=texts, top_k=None if client.as_json else 1, explain=explain)

    def label(documents: list[Json]) -> list[Json]:
        results = ask([document["text"] for document in documents])["results"]
        return [{"id": document["id"], **result} for document, result in zip(documents, results, strict=True)]

    if not corpus:
        _answer_lines(client, file, ask, cells)
        return
    for results in pipelined(label, _pages(client, corpus), IN_FLIGHT):
        if client.as_json:
            output.write_json_lines(results)
        else:
            _write_rows([result["id"], *cells(result)] for result in results)


def _pages(client: Client, corpus: str) -> Iterator[list[Json]]:
    path, offset = path_of("corpora", corpus, "documents"), 0
    while documents := client.request("GET", path, offset=offset, limit=_DOCUMENTS_AT_ONCE)["documents"]:
        yield documents
        offset += len(documents)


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
    ask = client.pinned(model, "assign")

    def answer(lines: list[str]) -> Json:
        return ask(**{"points": list(map(_point, lines))} if points else {"texts": lines})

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
    ask = client.pinned(model, "embed")
    _answer_lines(client, file, lambda texts: ask(texts=texts), lambda result: [result["vector"]])
