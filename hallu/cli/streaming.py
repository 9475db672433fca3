"""`hallu check --file`: results as they come, on standard output or in a file that resumes."""

import hashlib
import io
import json
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from hallu import progress
from hallu.cli.options import Format
from hallu.cli.output import MOST_ROWS_DRAWN, print_frame, say, write_frame
from hallu.corpus.checking import open_for_checking
from hallu.corpus.layout import Layout
from hallu.errors import HalluError
from hallu.phrases import counted
from hallu.store import results as stored
from hallu.streaming import cluster, resuming
from hallu.streaming.batches import BATCH_SIZE, CheckBatches, checked_batches
from hallu.studies.checker import Checker
from hallu.studies.fitting.check import Choices, detector_for
from hallu.studies.intake.listing import id_column
from hallu.studies.status import status
from hallu.studies.study import Study

MAIN_COLUMNS = ["verdict", "score", "probability", "response", "spans", "reason", "keywords"]
_FORMATS: dict[str, Format] = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl"}


def check_file(
    checker: Checker,
    choices: dict[str, Any],
    path: Path,
    layout: Layout,
    *,
    samples: bool,
    output: Path | None,
    output_format: Format,
    ray: str | None,
) -> None:
    """`choices` are those of `Checker.check_cases`."""
    chosen = Choices(**choices)
    if ray and (chosen.detector == "paper" or chosen.has_cell):
        raise HalluError("The paper's method needs the workspace, so it cannot run on Ray.")
    if ray and chosen.judge:
        raise HalluError("A judge is asked from this machine only. Leave out --ray or --judge.")
    if output:
        resuming.require_usable(output, path)
        output_format = _format_of(output) if output_format == "table" else output_format
    file = open_for_checking(path, layout)
    saved = _saved(checker) if output or ray else b""
    with ExitStack() as stack:
        check: CheckBatches = partial(map, partial(checker.check_cases, **choices))
        if ray:
            check = stack.enter_context(cluster.connected(ray, saved, choices))
            if isinstance(checker, Study) and chosen.paper:
                progress.warn("On Ray, the paper's verdict is left out: it needs the workspace.")
        if output is None:
            _print(checked_batches(file, check, samples=samples), output_format)
            return
        options = [choices, asdict(layout), samples, output_format, _analysed_at(checker)]
        run = _run_name(path, saved, options)
        results = stack.enter_context(resuming.resumable(output, run))
        for frame in checked_batches(file, check, samples=samples, start=results.rows):
            write_frame(frame, output_format, text := io.StringIO(), header=not results.rows)
            results.append(text.getvalue().encode(errors="backslashreplace"), len(frame))
    say(f"Wrote {counted(results.rows, 'row')} to {output}.")


def _print(frames: Iterator[pd.DataFrame], output_format: Format) -> None:
    if output_format == "table":
        # Columns are fitted to their contents, so a long table comes in pages.
        while page := list(islice(frames, MOST_ROWS_DRAWN // BATCH_SIZE)):
            rows = pd.concat(page)
            rows["spans"] = [[f"“{span['text']}”" for span in spans] for spans in rows["spans"]]
            print_frame(rows[[*filter(None, [id_column(rows.columns)]), *MAIN_COLUMNS]], "table")
    else:
        for number, frame in enumerate(frames):
            write_frame(frame, output_format, sys.stdout, header=not number)
            sys.stdout.flush()


def _format_of(output: Path) -> Format:
    if output.suffix.lower() not in _FORMATS:
        raise HalluError(f"End {output.name} in .csv or .jsonl, or give one of them as --format.")
    return _FORMATS[output.suffix.lower()]


def _saved(checker: Checker) -> bytes:
    """What checks. For a study with no fit, that is the ready-made detector."""
    state = status(checker._record) if isinstance(checker, Study) else None
    with tempfile.TemporaryDirectory() as folder:
        detector = detector_for(state) if state else checker.detector()
        detector.save(path := Path(folder, "detector"))
        return path.read_bytes()


def _analysed_at(checker: Checker) -> object:
    if not isinstance(checker, Study):
        return None
    with checker._record.db.read() as tx:
        return stored.computed_at(tx, checker._record.id, "grid")


def _run_name(path: Path, detector: bytes, options: list[object]) -> str:
    """A digest of all that the results depend on."""
    if not path.is_file():
        # A pipe has been read already, and nothing says that it will hold the same again.
        return uuid.uuid4().hex
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(
        detector + json.dumps([version("hallu-dashboard"), *options], default=repr).encode()
    )
    return digest.hexdigest()
