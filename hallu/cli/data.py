"""Commands that move data in and out."""

from pathlib import Path
from typing import Any

import typer

from hallu.cli.options import StudyName, settings_from, with_settings
from hallu.workspace import Workspace

commands = typer.Typer()


@commands.command("import")
@with_settings
def import_(name: StudyName, file: Path, changes: dict[str, Any]) -> None:
    """Add a table of responses, or an exported study."""
    Workspace().import_table(name, file, settings=settings_from(changes))
