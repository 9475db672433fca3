"""The command that runs the paper's rivals."""

from typing import Annotated

import typer
from typer import Option

from hallu.cli.options import FormatOption, StudyName, record
from hallu.cli.output import print_frame, say
from hallu.studies.workspace import Workspace

commands = typer.Typer()

MAIN_COLUMNS = [
    *("method", "auroc", "auroc_low", "auroc_high", "accuracy", "seconds", "published", "needs")
]


@commands.command()
def rivals(
    name: StudyName,
    reader: Annotated[
        str | None,
        Option(
            metavar="MODEL",
            help="The language model that reads the responses, or none. By default the study's "
            "writer if that is local, else a small stand-in.",
        ),
    ] = None,
    responses: Annotated[
        int | None,
        Option(min=1, help="Compare up to this many. By default, what a CPU can read in minutes."),
    ] = None,
    redo: Annotated[bool, Option("--redo", help="Even if the stored result is current.")] = False,
    output_format: FormatOption = "table",
) -> None:
    """Run the paper's method, its ten rivals and the combined detector on the same responses."""
    from hallu.studies.rivals.results import stored_comparison

    table = Workspace().study(name).rivals(reader=reader, responses=responses, redo=redo)
    print_frame(table[MAIN_COLUMNS] if output_format == "table" else table, output_format)
    if found := stored_comparison(record(name)):
        lacking = table.dropna(subset="missing").groupby("missing", sort=False)["method"]
        missing = [f"{', '.join(methods)}: {why}" for why, methods in lacking]
        say("\n".join(["", *found.findings, *missing, *found.notes]))
