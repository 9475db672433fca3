"""Commands that rank a study's responses and report on it."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from hallu.cli.options import FormatOption, RandomLabels, StudyName
from hallu.cli.output import print_frame, say
from hallu.studies.checker import names_a_file
from hallu.studies.workspace import Workspace

commands = typer.Typer()

MAIN_COLUMNS = ["verdict", "score", "probability", "question", "response"]


@commands.command()
def score(
    name: StudyName,
    using: Annotated[
        str | None,
        Option(metavar="STUDY|FILE", help="Use another study's detector, or a saved one."),
    ] = None,
    output_format: FormatOption = "table",
) -> None:
    """Score a study's responses, and print them riskiest first with your own columns."""
    workspace = Workspace()
    lender = using if not using or names_a_file(using) else workspace.study(using)
    rows = workspace.study(name).score(using=lender)
    if output_format == "table":
        from hallu.studies.intake.listing import id_column

        own_id = id_column(list(rows.columns.drop("response_id")))
        rows = rows[["rank", "response_id", *filter(None, [own_id]), *MAIN_COLUMNS]]
    print_frame(rows, output_format)


@commands.command()
def report(
    name: StudyName,
    file: Annotated[Path, Argument(metavar="FILE.html")],
    as_is: Annotated[bool, Option("--as-is", help="Do not fit, score or audit first.")] = False,
    random_labels: RandomLabels = False,
) -> None:
    """Write a report that opens offline: findings, audit, riskiest responses and settings."""
    Workspace().study(name).report(file, as_is=as_is, random_labels=random_labels)
    say(f"Wrote {file}.")
