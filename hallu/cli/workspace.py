"""Commands about the workspace as a whole."""

import os
import subprocess
import sys
from typing import Annotated

import typer

from hallu import paths
from hallu.cli.options import FormatOption, StudyName, database
from hallu.cli.output import print_frame, print_rows, say
from hallu.settings import Settings
from hallu.studies.workspace import Workspace

commands = typer.Typer()


@commands.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def app(
    context: typer.Context,
    port: Annotated[int | None, typer.Option(help="Default: the first free from 8501.")] = None,
) -> None:
    """Start the dashboard. Further flags go to `streamlit run`."""
    flags = [*(["--server.port", str(port)] if port else []), *context.args]
    script = str(paths.APP_FOLDER / "app.py")
    command = [sys.executable, "-m", "streamlit", "run", script, *flags]
    if sys.platform == "win32":
        # There exec neither quotes its arguments nor keeps the terminal.
        raise typer.Exit(subprocess.call(command))
    os.execv(sys.executable, command)


@commands.command()
def studies(output_format: FormatOption = "table") -> None:
    """List the studies, and where each stands."""
    from hallu.studies.status import all_statuses

    rows = [
        {
            "name": status.study.name,
            "responses": status.counts.responses,
            "questions": status.counts.questions,
            "hallucinated": status.counts.hallucinated,
            "genuine": status.counts.genuine,
            "unlabelled": status.counts.unlabelled,
            "grid": status.state("grid"),
            "detector": status.state("fit"),
            "job": status.job and f"{status.job.command} {status.job.state}",
        }
        for status in all_statuses(database())
    ]
    print_rows(rows, output_format)


@commands.command()
def responses(name: StudyName, output_format: FormatOption = "table") -> None:
    """Print a study's responses, in the order in which they were added."""
    print_frame(Workspace().study(name).responses(), output_format)


@commands.command()
def fetch(
    name: Annotated[str | None, typer.Argument(metavar="[STUDY]")] = None,
    writers: Annotated[bool, typer.Option(help="Also the models that generate its text.")] = False,
    multilingual: Annotated[bool, typer.Option(help="Also those for other languages.")] = False,
) -> None:
    """Download the models that a study needs, or the default ones, for offline use."""
    from hallu.studies.fetch import fetch_models

    study = Workspace().study(name)._record if name else None
    plan = study.plan if study and writers else None
    for model in fetch_models(study.settings if study else Settings(), plan, multilingual):
        say(f"Ready: {model}")
