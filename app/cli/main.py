"""The entry point."""

import sys

from wordprior.app.cli.command import cli
from wordprior.app.cli.output import CommandError, printable
from wordprior.app.discovery import modules_in
from wordprior.app.memory import collect_rarely
from wordprior.core.errors import InputError


def main() -> None:
    collect_rarely()
    modules_in("wordprior.app.cli.commands")
    try:
        cli(prog_name="wordprior")
    except (CommandError, InputError, OSError) as error:
        sys.exit(f"wordprior: {printable(str(error))}")


if __name__ == "__main__":
    main()
