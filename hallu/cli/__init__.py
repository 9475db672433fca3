"""The `hallu` command. Results go to standard output; progress and warnings to standard error."""

import os
import sys

import typer

from hallu.cli import data, detection, generation, paper, triage, workspace
from hallu.cli.output import say, showing_progress
from hallu.errors import CancelledError, HalluError

app = typer.Typer(
    help="Find hallucinated LLM responses, and learn how far to trust the finding.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for group in (workspace, data, generation, paper, detection, triage):
    app.add_typer(group.commands)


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
