"""The `hallu` command. Results go to standard output; progress and warnings to standard error."""

import os
import sys
from importlib import metadata
from typing import Annotated

import typer

from hallu.cli import data, detection, generation, paper, rates, rivals, serve, triage, workspace
from hallu.cli.output import say, showing_progress
from hallu.errors import CancelledError, HalluError

app = typer.Typer(
    help="Find hallucinated LLM responses, and learn how far to trust the finding.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for group in (workspace, data, generation, paper, detection, rivals, triage, rates, serve):
    app.add_typer(group.commands)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"hallu {metadata.version('hallu-dashboard')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    pass


def main() -> None:
    try:
        with showing_progress():
            app(prog_name="hallu")
    except HalluError as error:
        say(f"Error: {error}")
        sys.exit(2)
    except CancelledError as cancelled:
        say(str(cancelled))
        sys.exit(1)
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough; keep the final flush from failing too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
