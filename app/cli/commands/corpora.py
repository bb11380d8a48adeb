"""Uploading files, and listing corpora."""

import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated

import typer

from wordprior.app.cli.client import Client, Json, path_of
from wordprior.app.cli.command import command
from wordprior.app.cli.output import CommandError, note

Source = Annotated[
    Path, typer.Argument(exists=True, allow_dash=True, help="A file, a folder, or - for standard input.")
]
ReadOptions = Annotated[
    list[str] | None,
    typer.Option("--read", metavar="KEY=VALUE", help="How to read the file, such as text_field=Body or format=csv."),
]


def pairs(entries: list[str] | None) -> dict[str, str]:
    if wrong := [entry for entry in entries or [] if "=" not in entry]:
        raise CommandError(f"{wrong[0]!r} is not of the form KEY=VALUE.")
    return dict(entry.split("=", 1) for entry in entries or [])


@contextmanager
def _opened(source: Path) -> Iterator[tuple[IO[bytes], str | None, int | None]]:
    """The file, its name and its size. A folder is sent as a tar."""
    if str(source) == "-":
        yield sys.stdin.buffer, None, None
    elif source.is_dir():
        with tempfile.TemporaryFile() as file:
            with tarfile.open(fileobj=file, mode="w", dereference=True) as archive:
                for entry in sorted(source.iterdir()):
                    archive.add(entry, entry.name, filter=lambda item: None if "/." in f"/{item.name}" else item)
            size = file.tell()
            file.seek(0)
            yield file, "folder.tar", size
    else:
        with source.open("rb") as file:
            yield file, source.name, source.stat().st_size


def send(client: Client, method: str, path: str, source: Path, **query: object) -> Json:
    with _opened(source) as (file, filename, size):
        named = {"filename": filename} if path.startswith("/v1/corpora") else {}
        return client.upload(method, path, file, size, **named | query)


def send_documents(client: Client, method: str, corpus: str, source: Path, read: list[str] | None) -> Json:
    """A terminal is told how the file was read, since a column that was not recognized is otherwise easy to miss."""
    reply = send(client, method, path_of("corpora", corpus), source, **pairs(read))
    if sys.stderr.isatty():
        detected = reply["detected"]
        roles = "".join(f"; {role} from {column!r}" for role, column in detected.get("roles", {}).items())
        note(f"Read {reply['added'] + reply['replaced']:,} documents as {detected.get('format')}{roles}.")
    return reply


@command("Corpora and models")
def upload(
    client: Client,
    corpus: Annotated[str, typer.Argument(help="The corpus's name.")],
    source: Source,
    append: Annotated[bool, typer.Option("--append", help="Add to the corpus instead of replacing it.")] = False,
    read: ReadOptions = None,
) -> None:
    """Make a corpus from a file or a folder, or add to one."""
    reply = send_documents(client, "POST" if append else "PUT", corpus, source, read)
    client.show(reply, [reply], ["name", "documents", "added", "replaced"])


@command("Corpora and models")
def corpora(client: Client) -> None:
    """List the corpora."""
    reply = client.request("GET", "/v1/corpora")
    client.show(reply, reply["corpora"], ["name", "documents", "size_bytes"])
