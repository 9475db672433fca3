"""Commands that rank a study's responses and report on it."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from hallu.cli.options import FormatOption, StudyName
from hallu.cli.output import print_frame, say
from hallu.studies.workspace import Workspace

commands = typer.Typer()

MAIN_COLUMNS = ["rank", "response_id", "verdict", "score", "probability", "question", "response"]


@commands.command()
def score(
    name: StudyName,
    using: Annotated[
        str | None, Option(metavar="STUDY", help="Use another study's detector.")
    ] = None,
    output_format: FormatOption = "table",
) -> None:
    """Score and map all of a study's responses, and print them riskiest first."""
    workspace = Workspace()
    rows = workspace.study(name).score(using=workspace.study(using) if using else None)
    print_frame(rows[MAIN_COLUMNS] if output_format == "table" else rows, output_format)


@commands.command()
def report(
    name: StudyName,
    file: Annotated[Path, Argument(metavar="FILE.html")],
    as_is: Annotated[bool, Option("--as-is", help="Do not fit, score or audit first.")] = False,
) -> None:
    """Write a report that opens offline: findings, audit, riskiest responses and settings."""
    Workspace().study(name).report(file, as_is=as_is)
    say(f"Wrote {file}.")
