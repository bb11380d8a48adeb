"""Commands for an index."""

import re
import sys
from typing import Annotated, Any

import typer

from wordprior.app.cli import output
from wordprior.app.cli.client import Client, Json
from wordprior.app.cli.command import ModelArgument, command
from wordprior.app.cli.lines import answer_lines
from wordprior.app.cli.output import CommandError

_CONDITION = re.compile(r"(.+?)(>=|<=|=|>|<)(.*)", re.DOTALL)
_BOUNDS = {">": "gt", ">=": "gte", "<": "lt", "<=": "lte"}
_HITS_AT_ONCE = 10_000

TopK = Annotated[int, typer.Option("--top-k", "-k", help="The most to list.")]
Where = Annotated[
    list[str] | None,
    typer.Option("--where", "-w", help="A filter, such as status=open or 'price>=10'. Repeat = for one of several."),
]


def _filter(conditions: list[str] | None) -> Json | None:
    wanted: dict[str, Any] = {}
    for condition in conditions or []:
        parts = _CONDITION.fullmatch(condition)
        if not parts:
            raise CommandError(f"--where {condition!r} needs a column, then =, <, <=, > or >=, then a value.")
        column, comparison, value = map(str.strip, parts.groups())
        so_far = wanted.setdefault(column, [] if comparison == "=" else {})
        if isinstance(so_far, list) != (comparison == "="):
            raise CommandError(f"--where gives {column!r} both values and bounds. Give one or the other.")
        wanted[column] = [*so_far, value] if comparison == "=" else {**so_far, _BOUNDS[comparison]: value}
    return wanted or None


def _rows(hits: list[Json]) -> list[Json]:
    return [{**hit.get("document", {}), **hit, "text": hit.get("snippet", {}).get("text")} for hit in hits]


@command("Search")
def search(
    client: Client,
    model: ModelArgument,
    query: Annotated[str, typer.Argument(help="What to look for; - reads a query from each line of standard input.")],
    top_k: TopK = 10,
    offset: Annotated[int, typer.Option(help="Hits to skip.")] = 0,
    ranking: Annotated[str | None, typer.Option(help="hybrid (the default), bm25, tfidf or lsa.")] = None,
    where: Where = None,
    prefix: Annotated[bool, typer.Option("--prefix", help="Take the last word as unfinished.")] = False,
) -> None:
    """Search an index."""
    options = {"top_k": top_k, "offset": offset, "ranking": ranking, "filter": _filter(where), "prefix": prefix}
    if query == "-":
        _search_lines(client, model, options, max(1, _HITS_AT_ONCE // max(1, top_k + offset)))
        return
    reply = client.call(model, "search", query=query, highlight=True, **options)
    for correction in [] if client.as_json else reply.get("corrections", []):
        output.note("Searching for {replacement} in place of {original}.".format(**correction))
    client.show(reply, _rows(reply["hits"]), ["id", "score", "title", "text"])


def _search_lines(client: Client, model: str, options: Json, at_once: int) -> None:
    """Prints a line for each hit, or with --json for each query."""

    def ask(queries: list[str]) -> Json:
        return client.call(model, "search-batch", queries=queries, fields=[], **options)

    for _, queries, found in answer_lines(sys.stdin.buffer, ask, most=at_once):
        results = [{"query": query, **result} for query, result in zip(queries, found, strict=True)]
        if client.as_json:
            output.write_json_lines(results)
        else:
            rows = ({"query": result["query"], **hit} for result in results for hit in result["hits"])
            output.write_table(rows, ["query", "id", "score"])


@command("Search")
def similar(
    client: Client,
    model: ModelArgument,
    document: Annotated[str, typer.Argument(metavar="ID", help="A document's id.")],
    top_k: TopK = 10,
    where: Where = None,
) -> None:
    """List the documents most like one in an index."""
    reply = client.call(model, "similar", id=document, top_k=top_k, filter=_filter(where))
    client.show(reply, _rows(reply["hits"]), ["id", "score", "title"])
