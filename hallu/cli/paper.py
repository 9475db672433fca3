"""Commands that run the paper's method."""

from typing import Annotated, Literal

import typer
from typer import Option

from hallu.cli.options import FormatOption, StudyName
from hallu.cli.output import print_frame, say
from hallu.studies.workspace import Workspace

commands = typer.Typer()

MAIN_COLUMNS = [
    *("r", "t", "n", "p", "median_hallucinated", "median_genuine", "median_difference"),
    *("kl", "wilcoxon_p", "accuracy", "f1", "auroc"),
]


@commands.command()
def analyze(
    name: StudyName,
    redo: Annotated[
        Literal["features", "grid"] | None, Option(help="Recompute this and all that follows.")
    ] = None,
    add_r: Annotated[list[int] | None, Option(help="Add an r to the grid.")] = None,
    add_p: Annotated[list[float] | None, Option(help="Add a p > 0 to the grid.")] = None,
) -> None:
    """Compute whatever is missing of keywords, embeddings, distances and the grid."""
    Workspace().study(name).analyze(redo=redo, add_r=add_r or (), add_p=add_p or ())
    say(f"The study {name!r} is analysed. See its cells with `hallu grid`.")


@commands.command()
def grid(name: StudyName, output_format: FormatOption = "table") -> None:
    """Print one row per cell (r, n, p). CSV and JSON Lines add quartiles and confusion counts."""
    cells = Workspace().study(name).grid()
    print_frame(cells[MAIN_COLUMNS] if output_format == "table" else cells, output_format)
