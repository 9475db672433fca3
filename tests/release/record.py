"""Record a release: its surface, a workspace and an export, in the folder that is given.

Run it with that release's code first on the import path. See docs/contributing.md.
"""

import json
import lzma
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import surface

import hallu


def main(target: Path, scratch: Path) -> None:
    os.environ["HALLU_HOME"] = str(scratch / "home")
    workspace = hallu.Workspace()
    for bundled in workspace.studies():
        bundled.delete()
    study = workspace.import_table("capitals", surface.capitals())
    for label in (1, 0):
        study.label(0, label)
    study.analyze()
    study.fit(score=True)
    study.audit()
    study.export(target / "capitals.hallu", vectors=True)
    surface.run("compact")
    database = (workspace.home / "hallu.duckdb").read_bytes()
    (target / "workspace.xz").write_bytes(lzma.compress(database))
    recorded = {
        "signatures": surface.signatures(),
        "commands": surface.commands(),
        "keys": surface.output_keys(scratch),
    }
    for part, entries in recorded.items():
        lines = [f"  {json.dumps(name)}: {json.dumps(entries[name])}" for name in sorted(entries)]
        (target / f"{part}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
