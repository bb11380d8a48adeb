"""Predicting, scoring, filtering, completing and generating."""

import math
import sys
from collections.abc import Iterable
from itertools import compress
from typing import Annotated

import orjson
import typer

from wordprior.app.cli.client import Client, Json, given, path_of
from wordprior.app.cli.command import InputArgument, ModelArgument, command
from wordprior.app.cli.output import printable, write, write_json_lines, write_table
from wordprior.app.cli.scoring import JUNK_BITS_PER_BYTE, ScoredLines, best_share, is_junk, score_lines

PANEL = "Language models"

ContextArgument = Annotated[str, typer.Argument(help="The text so far.")]
TopOption = Annotated[int | None, typer.Option("--top-k", "-k", help="How many to show.")]
PunctuationOption = Annotated[bool, typer.Option(help="Whether to offer punctuation marks.")]
FieldOption = Annotated[
    str | None, typer.Option(help="For JSON Lines, the field that holds the text; `text` by default.")
]

_SCORE_COLUMNS = ["logprob", "tokens", "unknown", "perplexity", "bits_per_byte"]


@command(PANEL)
def predict(
    client: Client,
    model: ModelArgument,
    context: ContextArgument = "",
    prefix: Annotated[str, typer.Option(help="Only words that start with this.")] = "",
    top_k: TopOption = None,
    special: Annotated[bool, typer.Option("--special", help="Also offer </s> and <unk>.")] = False,
    punctuation: PunctuationOption = True,
) -> None:
    """Show the likeliest next words."""
    reply = client.call(
        model, "predict", context=context, prefix=prefix, top_k=top_k, special=special, punctuation=punctuation
    )
    client.show(reply, reply["predictions"], ["word", "probability", "logprob"])


@command(PANEL)
def complete(
    client: Client,
    model: ModelArgument,
    context: Annotated[str, typer.Argument(help="The text so far, which may stop within a word.")] = "",
    top_k: TopOption = None,
    max_words: Annotated[int | None, typer.Option(help="How many words to go on for.")] = None,
    punctuation: PunctuationOption = True,
) -> None:
    """Show the likeliest ways to go on for a few words."""
    reply = client.call(model, "complete", context=context, top_k=top_k, max_words=max_words, punctuation=punctuation)
    typed = context.removesuffix(reply["prefix"])
    rows = [completion | {"text": typed + completion["text"]} for completion in reply["completions"]]
    client.show(reply, rows, ["text", "probability"])


@command(PANEL)
def generate(
    client: Client,
    model: ModelArgument,
    context: ContextArgument = "",
    max_tokens: Annotated[int | None, typer.Option(help="Stop after this many tokens.")] = None,
    max_sentences: Annotated[int | None, typer.Option(help="Stop after this many sentences.")] = None,
    temperature: Annotated[float | None, typer.Option(help="0 takes the likeliest token; 1 is the default.")] = None,
    top_k: Annotated[int | None, typer.Option(help="Sample among this many tokens.")] = None,
    top_p: Annotated[float | None, typer.Option(help="Sample within this share of the probability.")] = None,
    stop: Annotated[list[str] | None, typer.Option(help="Stop before this string. May be repeated.")] = None,
    seed: Annotated[int | None, typer.Option(help="Makes the text repeatable.")] = None,
) -> None:
    """Write a text that goes on from the context."""
    limits = {"max_tokens": max_tokens, "max_sentences": max_sentences, "stop": stop}
    body = given(
        {"context": context, "temperature": temperature, "top_k": top_k, "top_p": top_p, "seed": seed} | limits
    )
    if client.as_json:
        write_json_lines([client.call(model, "generate", **body)])
        return
    with client.stream("POST", path_of("models", model, "generate"), body | {"stream": True}) as response:
        _write_text(context)
        # Not `iter_lines`, which would also split on the Unicode line breaks that JSON leaves as they are.
        pending = b""
        for chunk in response.iter_bytes():
            *events, pending = (pending + chunk).split(b"\n\n")
            payloads = [event.removeprefix(b"data: ") for event in events]
            _write_text("".join(orjson.loads(payload)["text"] for payload in payloads if payload != b"[DONE]"))
    write(b"\n")


def _write_text(text: str) -> None:
    write("\n".join(map(printable, text.split("\n"))).encode())


@command(PANEL)
def score(
    client: Client,
    model: ModelArgument,
    source: InputArgument = "-",  # type: ignore[assignment]
    field: FieldOption = None,
    total: Annotated[bool, typer.Option("--total", help="Print only the figures for all the lines together.")] = False,
    details: Annotated[bool, typer.Option("--details", help="Score each token too.")] = False,
) -> None:
    """Score each line of a file: its logprob, tokens, unknown words, perplexity and bits per byte."""
    batches = score_lines(client, model, source, field, details and not total)
    if total:
        figures = _total(batches)
        client.show(figures, [figures], _SCORE_COLUMNS)
        return
    for _, texts, reply in batches:
        results = reply["results"]
        if client.as_json:
            write_json_lines(results)
        elif details:
            tokens = (token for result in results for token in result["details"])
            write_table(tokens, ["word", "logprob", "surprisal", "unknown", "context_length"])
        elif sys.stdout.isatty():
            write_table(
                (row | {"text": text} for row, text in zip(results, texts, strict=True)), [*_SCORE_COLUMNS, "text"]
            )
        else:
            write(b"".join(_row(result) for result in results))


def _row(result: Json) -> bytes:
    """The columns, parted by tabs. Encoding them as JSON is several times quicker than formatting each number."""
    return orjson.dumps([*map(result.get, _SCORE_COLUMNS)])[1:-1].replace(b",", b"\t").replace(b"null", b"") + b"\n"


def _total(batches: Iterable[ScoredLines]) -> Json:
    logprob, tokens, unknown, bits, size = 0.0, 0, 0, 0.0, 0
    for _, texts, reply in batches:
        logprob += sum(-math.inf if result["logprob"] is None else result["logprob"] for result in reply["results"])
        tokens += sum(result["tokens"] for result in reply["results"])
        unknown += sum(result["unknown"] for result in reply["results"])
        batch_size = len("".join(texts).encode())
        bits, size = bits + (reply["bits_per_byte"] or 0.0) * batch_size, size + batch_size
    is_finite = tokens > 0 and -logprob / tokens < math.log(sys.float_info.max)
    ratios = (math.exp(-logprob / tokens), bits / size) if is_finite else (None, None)
    return dict(zip(_SCORE_COLUMNS, (logprob, tokens, unknown, *ratios), strict=True))


@command(PANEL, "filter")
def filter_lines(
    client: Client,
    model: ModelArgument,
    source: InputArgument = "-",  # type: ignore[assignment]
    max_perplexity: Annotated[float | None, typer.Option(min=0, help="Keep lines up to this perplexity.")] = None,
    max_bits_per_byte: Annotated[
        float | None,
        typer.Option(min=0, help=f"Keep lines up to this cost; {JUNK_BITS_PER_BYTE:g} if nothing else is asked."),
    ] = None,
    best: Annotated[float | None, typer.Option(min=0, max=1, help="Keep this share, by lowest perplexity.")] = None,
    field: FieldOption = None,
) -> None:
    """Print the lines or JSON Lines records that the model finds likely, unchanged and in order."""
    drops_junk = max_bits_per_byte is None and best is None
    usual_bits = JUNK_BITS_PER_BYTE if drops_junk and max_perplexity is None else math.inf
    most_bits = usual_bits if max_bits_per_byte is None else max_bits_per_byte
    most_perplexity = math.inf if max_perplexity is None else max_perplexity

    def passes(text: str, result: Json) -> bool:
        if result["perplexity"] is None or (drops_junk and is_junk(text, result)):
            return False
        return bool(result["perplexity"] <= most_perplexity and result["bits_per_byte"] <= most_bits)

    batches = score_lines(client, model, source, field)
    kept = (b"".join(compress(lines, map(passes, texts, reply["results"]))) for lines, texts, reply in batches)
    for chunk in kept if best is None else best_share(batches, best, passes):
        write(chunk)
