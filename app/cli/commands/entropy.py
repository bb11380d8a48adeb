"""Measuring a corpus's entropy."""

import secrets
from typing import Annotated

import typer

from wordprior.app.cli.client import Client, given, path_of
from wordprior.app.cli.command import command


@command("Language models", trains=True)
def entropy(
    client: Client,
    corpus: Annotated[str, typer.Argument(help="The corpus's name.")],
    tokenizer: Annotated[str | None, typer.Option(help="words or whitespace.")] = None,
    lowercase: Annotated[bool, typer.Option("--lowercase", help="Read all text in lower case.")] = False,
) -> None:
    """Measure bits per word and per character as context grows. To keep the figures, train an `entropy` model."""
    options = {"kind": "entropy", "corpus": corpus, "tokenizer": tokenizer, "lowercase": lowercase}
    path = path_of("models", f"entropy-{secrets.token_hex(6)}")
    client.finish(client.request("PUT", path, given(options | {"auto_retrain": False})))
    try:
        figures = client.request("GET", path)["metrics"]
    finally:
        client.request("DELETE", path)
    rows = [{"per": unit, **point} for unit in ("word", "character") for point in figures[f"{unit}s"]["points"]]
    rows.append({"per": "corpus", "bits": round(figures["information_bits"])})
    client.show(figures, rows, ["per", "context", "bits"])
