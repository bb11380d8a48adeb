"""How a function of a client becomes a command.

    @command("Language models")
    def predict(client: Client, model: ModelArgument, context: str = "", top_k: int = 10) -> None:
        '''The help line.'''
        reply = client.call(model, "predict", context=context, top_k=top_k)
        client.show(reply, rows=reply["predictions"], columns=["word", "probability"])

Every such command also takes --url, --data-dir and --json. Commands import nothing heavy, so they start quickly.
"""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from wordprior.app.cli.client import Client

cli = typer.Typer(
    help="Language models, search and taggers from your own text.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

ModelArgument = Annotated[str, typer.Argument(metavar="MODEL", help="The model's name.")]
InputArgument = Annotated[
    typer.FileBinaryRead, typer.Argument(metavar="[FILE]", help="UTF-8 lines; - is standard input.")
]
DataDir = Annotated[Path | None, typer.Option(envvar="WORDPRIOR_DATA_DIR", help="The data folder.")]


def _shared_options(
    *,
    url: Annotated[str | None, typer.Option(envvar="WORDPRIOR_URL", help="A running service.")] = None,
    data_dir: DataDir = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None: ...


def command(panel: str, name: str | None = None, *, trains: bool = False) -> Callable[[Callable[..., None]], Any]:
    """With no server running, a command starts a private one, which runs jobs only if the command `trains`."""

    def register(function: Callable[..., None]) -> Callable[..., None]:
        @wraps(function)
        def run(url: str | None, data_dir: Path | None, as_json: bool, **arguments: object) -> None:
            with Client.connect(url, data_dir, as_json=as_json, trains=trains) as client:
                function(client, **arguments)

        _, *own = inspect.signature(function).parameters.values()
        parameters = [*own, *inspect.signature(_shared_options).parameters.values()]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        cli.command(name, rich_help_panel=panel)(run)
        return function

    return register
