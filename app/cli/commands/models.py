"""Training, listing, exporting, importing and deleting."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import orjson
import typer

from wordprior.app.cli.client import Client, Json, given, path_of
from wordprior.app.cli.command import ModelArgument, command
from wordprior.app.cli.commands.corpora import ReadOptions, Source, pairs, send, send_documents
from wordprior.app.cli.output import CommandError, note, write, write_json_lines

PANEL = "Corpora and models"


class Format(StrEnum):
    FILE = "file"
    ARPA = "arpa"
    WORD2VEC = "word2vec"


class Noun(StrEnum):
    MODEL = "model"
    CORPUS = "corpus"
    JOB = "job"


FormatOption = Annotated[Format | None, typer.Option("--format", help="By default .arpa and .vec say; else file.")]
VersionOption = Annotated[int | None, typer.Option(help="A version other than the one being served.")]


def _format_of(path: Path) -> Format:
    suffixes = [suffix.lower() for suffix in path.suffixes]
    return Format.ARPA if ".arpa" in suffixes else Format.WORD2VEC if ".vec" in suffixes else Format.FILE


def _value(text: str) -> object:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return text


def _show_model(client: Client, model: Json) -> None:
    facts = {key: model[key] for key in ("name", "kind", "version", "size_bytes", "training_seconds", "verbs")}
    facts["verbs"] = ", ".join(facts["verbs"])
    scalars = {key: value for key, value in model["metrics"].items() if not isinstance(value, dict | list)}
    rows = [{"field": key, "value": value} for key, value in (facts | scalars).items()]
    client.show(model, rows, ["field", "value"])


def _refuse_other_kind(client: Client, model: str) -> None:
    """Forgetting --kind must not turn a working index or tagger into a language model."""
    for known in client.request("GET", "/v1/models")["models"]:
        if known["name"] == model and known["kind"] != "ngram":
            raise CommandError(f"{model!r} is of kind {known['kind']}. Say with --kind which kind to train.")


def _finish(client: Client, job: Json) -> None:
    job = client.finish(job)
    _show_model(client, client.request("GET", path_of("models", job["model"]), version=job["version"]))


@command(PANEL, trains=True)
def train(
    client: Client,
    model: ModelArgument,
    source: Annotated[
        Path | None, typer.Argument(exists=True, allow_dash=True, help="A file or folder, uploaded as the corpus.")
    ] = None,
    kind: Annotated[str | None, typer.Option(help="See `wordprior kinds`; ngram by default.")] = None,
    corpus: Annotated[str | None, typer.Option(help="The corpus's name; for a file, the model's by default.")] = None,
    order: Annotated[int | None, typer.Option(help="The longest n-gram.")] = None,
    tokenizer: Annotated[str | None, typer.Option(help="words, whitespace or characters.")] = None,
    lowercase: Annotated[bool, typer.Option("--lowercase", help="Read all text in lower case.")] = False,
    option: Annotated[
        list[str] | None, typer.Option("--option", "-o", metavar="KEY=VALUE", help="Any other option of the kind.")
    ] = None,
    read: ReadOptions = None,
) -> None:
    """Train a model from a file, or from a corpus that is already there."""
    if read and not source:
        raise CommandError("--read says how to read a file, and none was given. A kind's own options take -o.")
    corpus = corpus or (model if source else None)
    options = given(
        {
            "kind": kind or "ngram",
            "corpus": corpus,
            "order": order,
            "tokenizer": tokenizer,
            "lowercase": lowercase or None,
        }
    )
    options |= {key: _value(value) for key, value in pairs(option).items()}
    if kind is None and options["kind"] == "ngram":
        _refuse_other_kind(client, model)
    if source and corpus:
        send_documents(client, "PUT", corpus, source, read)
    _finish(client, client.request("PUT", path_of("models", model), options))


@command(PANEL, "import", trains=True)
def import_model(
    client: Client,
    model: ModelArgument,
    source: Source,
    file_format: FormatOption = None,
    tokenizer: Annotated[str | None, typer.Option(help="For ARPA; whitespace by default.")] = None,
) -> None:
    """Make a model from an exported file or an ARPA file."""
    path = path_of("models", model, file_format or _format_of(source))
    _finish(client, send(client, "PUT", path, source, tokenizer=tokenizer))


@command(PANEL)
def export(
    client: Client,
    model: ModelArgument,
    target: Annotated[Path, typer.Argument(allow_dash=True, dir_okay=False, help="A file, or - for standard output.")],
    file_format: FormatOption = None,
    version: VersionOption = None,
) -> None:
    """Write a model as one file that imports elsewhere, as ARPA, or as word2vec text."""
    with client.stream("GET", path_of("models", model, file_format or _format_of(target)), version=version) as response:
        if str(target) == "-":
            for chunk in response.iter_bytes():
                write(chunk)
            return
        partial = target.with_name(f"{target.name}.partial")
        try:
            with partial.open("wb") as file:
                file.writelines(response.iter_bytes())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


@command(PANEL)
def models(client: Client, model: Annotated[str | None, typer.Argument(help="One model to describe.")] = None) -> None:
    """List the models, or describe one."""
    if model:
        _show_model(client, client.request("GET", path_of("models", model)))
        return
    reply = client.request("GET", "/v1/models")
    client.show(reply, reply["models"], ["name", "kind", "version", "corpus", "size_bytes"])


@command(PANEL)
def kinds(client: Client) -> None:
    """List the kinds of model, with their options."""
    reply = client.request("GET", "/v1/kinds")
    rows = [kind | {"options": ", ".join(kind["options"]["properties"])} for kind in reply["kinds"]]
    client.show(reply, rows, ["name", "summary", "options"])


@command(PANEL)
def versions(client: Client, model: ModelArgument) -> None:
    """List a model's versions."""
    reply = client.request("GET", path_of("models", model, "versions"))
    rows = [row | {"serving": "yes" if row["version"] == reply["serving"] else ""} for row in reply["versions"]]
    client.show(reply, rows, ["version", "kind", "created_at", "size_bytes", "serving"])


@command(PANEL)
def rollback(client: Client, model: ModelArgument, version: VersionOption = None) -> None:
    """Serve an earlier version of a model."""
    _show_model(client, client.request("POST", path_of("models", model, "rollback"), given({"version": version})))


@command(PANEL)
def jobs(client: Client) -> None:
    """List recent jobs."""
    reply = client.request("GET", "/v1/jobs")
    client.show(reply, reply["jobs"], ["id", "model", "status", "progress", "stage", "error"])


@command(PANEL)
def delete(client: Client, noun: Noun, name: Annotated[str, typer.Argument(help="Its name or id.")]) -> None:
    """Delete a model or a corpus, or cancel a job."""
    reply = client.request("DELETE", path_of("corpora" if noun == Noun.CORPUS else f"{noun}s", name))
    if client.as_json:
        write_json_lines([reply])
    elif along := reply.get("deleted_models"):
        note(f"Also deleted the models that held its documents: {', '.join(along)}.")
