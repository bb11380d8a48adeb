"""The entry point."""

import sys

from wordprior.app.cli.command import cli
from wordprior.app.cli.output import CommandError, printable
from wordprior.app.discovery import modules_in
from wordprior.app.errors import ServiceError
from wordprior.app.memory import collect_rarely
from wordprior.core.errors import InputError

_EXTRAS = {"psycopg": "postgres", "obstore": "s3", "distributed": "dask"}
_FIRST_PANELS = ("Corpora and models", "Service", "Language models")


def main() -> None:
    collect_rarely()
    modules_in("wordprior.app.cli.commands")
    cli.registered_commands.sort(key=lambda command: command.rich_help_panel not in _FIRST_PANELS)
    try:
        cli(prog_name="wordprior")
    except ModuleNotFoundError as error:
        if error.name not in _EXTRAS:
            raise
        sys.exit(f"wordprior: These settings need an extra. In a clone: pip install '.[{_EXTRAS[error.name]}]'")
    except (CommandError, InputError, OSError, ServiceError) as error:
        sys.exit(f"wordprior: {printable(str(error))}")


if __name__ == "__main__":
    main()
