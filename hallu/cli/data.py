"""Commands that move data in and out, and that look after studies."""

import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from hallu.cli.options import (
    FormatOption,
    StudyName,
    database,
    record,
    settings_from,
    with_layout,
    with_settings,
)
from hallu.cli.output import print_rows, say
from hallu.corpus.layout import Layout
from hallu.errors import HalluError

commands = typer.Typer()

NewName = Annotated[str, typer.Argument(metavar="NEW_NAME")]


@commands.command("import")
@with_settings
@with_layout(labels=True)
def import_(
    name: StudyName,
    file: Annotated[Path, typer.Argument(help="CSV, TSV, JSON, JSON Lines, Parquet or xlsx.")],
    changes: dict[str, Any],
    layout: Layout,
    new_samples: Annotated[
        bool,
        typer.Option("--new-samples", help="Also add rows that read the same as stored ones."),
    ] = False,
    output_format: FormatOption = "table",
) -> None:
    """Add a table of responses, a log or an exported study: all of it or nothing.

    Logs of OpenAI, Langfuse, OpenInference, Phoenix, DeepEval, promptfoo and Ragas need no flags.
    A table's columns are found by their headers. A flag corrects one, and "" leaves it out.
    """
    from hallu.studies.intake.ingest import import_file

    summary = import_file(
        database(), name, file, layout, settings=settings_from(changes), new_samples=new_samples
    )
    if output_format == "table":
        print(summary)
    else:
        print_rows([asdict(summary)], output_format)


@commands.command()
@with_settings
def dataset(
    name: StudyName,
    which: Annotated[
        str,
        typer.Argument(metavar="NAME", help="ragtruth, summedits, begin, truthfulqa or evouna-nq."),
    ],
    changes: dict[str, Any],
    folder: Annotated[
        Path | None,
        typer.Option("--from", metavar="DIR", help="Read its files here instead of downloading."),
    ] = None,
    output_format: FormatOption = "table",
) -> None:
    """Add a public data set that people have labelled."""
    from hallu.corpus.datasets import describe
    from hallu.studies.intake.ingest import add_dataset

    summary = add_dataset(database(), name, which, folder=folder, settings=settings_from(changes))
    credit = describe(which).credit
    if output_format == "table":
        print(summary, credit, sep="\n")
    else:
        print_rows([asdict(summary) | {"credit": credit}], output_format)


@commands.command()
def export(
    name: StudyName,
    file: Annotated[Path, typer.Argument(help="The file to write, such as study.hallu.")],
    vectors: Annotated[
        bool, typer.Option("--vectors", help="Include embeddings and distances, which are large.")
    ] = False,
) -> None:
    """Write a study to one file, which `hallu import` reads."""
    from hallu.studies.intake import transfer

    transfer.export(record(name), file, vectors=vectors)
    say(f"Wrote {file} ({file.stat().st_size / 1e6:,.2f} MB).")


@commands.command()
def rename(name: StudyName, new_name: NewName) -> None:
    """Give a study another name."""
    from hallu.studies import upkeep

    upkeep.rename(record(name), new_name)
    say(f"Renamed {name!r} to {new_name!r}.")


@commands.command()
@with_settings
def clone(name: StudyName, new_name: NewName, changes: dict[str, Any]) -> None:
    """Copy a study's responses and labels, to analyse them with other settings.

    Settings that are left out stay as the study has them.
    """
    from hallu.studies import upkeep

    study = record(name)
    upkeep.clone(study, new_name, replace(study.settings, **changes))
    say(f"Copied {name!r} to {new_name!r}. Run `hallu analyze` on it next.")


@commands.command()
def delete(
    name: StudyName,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Remove a study with its responses, labels and results. This cannot be undone."""
    from hallu.studies import upkeep

    study = record(name)
    if not yes:
        if not sys.stdin.isatty():
            raise HalluError(f"Deleting {name!r} cannot be undone. Add --yes to go ahead.")
        typer.confirm(f"Delete {name!r} and its labels for good?", abort=True, err=True)
    upkeep.delete(study)
    say(f"Deleted {name!r}. `hallu compact` gives its space back.")


@commands.command()
def compact() -> None:
    """Shrink the workspace's file, after studies were deleted."""
    from hallu.studies import upkeep

    say(f"Reclaimed {upkeep.compact(database()) / 1e6:,.1f} MB.")


@commands.command()
def restore(
    name: StudyName,
    new_name: Annotated[
        str | None, typer.Option("--as", metavar="NAME", help="Another name for the copy.")
    ] = None,
) -> None:
    """Put back a bundled study as it came."""
    from hallu.studies.intake import transfer

    say(f"Restored {transfer.restore_bundled(database(), name, new_name).name!r}.")
