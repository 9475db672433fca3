"""The grid at the paper's size and at ten times it, on synthetic embeddings.

At the larger size pairs are sampled, so its largest cells are also computed from all pairs.
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.measuring import Row, row, show, time_command
from benchmarks.synthetic import PAPER_QUESTIONS, synthetic_study
from hallu.paper import grid, sampling
from hallu.store.database import Database
from hallu.store.studies import StudyRecord
from hallu.studies.analysis import analysis_inputs
from hallu.studies.analysis.grid import grid as stored_grid

COMPARED_N = 10


def run() -> list[Row]:
    rows, redone = [], []
    for factor, repeats in ((1, 3), (10, 1)):
        with TemporaryDirectory() as folder:
            home, questions = Path(folder), factor * PAPER_QUESTIONS
            study = synthetic_study(Database(home), "made-up", questions=questions)
            size = f"{40 * questions:,} responses, synthetic embeddings"
            seconds, peak = time_command(home, "analyze made-up", 1)
            note = f"one run; peak {peak / 1e9:.1f} GB"
            rows.append(row(f"Grid and choice of a cell, {size}", "hallu analyze", seconds, note))
            seconds, peak = time_command(home, "analyze made-up --redo grid", repeats)
            redone.append(seconds)
            note = (
                f"{'one run; ' * (repeats == 1)}{seconds / redone[0]:.1f}× the paper's size; "
                f"peak {peak / 1e9:.1f} GB; file {study.db.path.stat().st_size / 1e9:.1f} GB"
            )
            rows.append(row(f"Grid, {size}", "hallu analyze --redo grid", seconds, note))
            if factor > 1:
                rows.append(against_exact(study))
    return rows


def against_exact(study: StudyRecord) -> Row:
    """The largest r at one n, from all of its pairs."""
    inputs = analysis_inputs.load(study)
    arguments = inputs.vectors(COMPARED_N), inputs.design, inputs.rs[-1:], inputs.ps
    sampled = stored_grid(study).set_index(["r", "n", "p"]).to_dict("index")
    start = time.perf_counter()
    with patch.object(sampling, "MAX_EXACT_RESPONSES", len(inputs.keywords)):
        exact = grid.cells(*arguments, grid.class_pairs(*arguments, study.settings.seed))
    seconds = time.perf_counter() - start
    pairs = [(sampled[cell.r, COMPARED_N, cell.p], cell.figures) for cell in exact]
    medians = max(
        abs(ours[name] / truth[name] - 1)
        for ours, truth in pairs
        for name in ("median_hallucinated", "median_genuine")
    )
    accuracy = max(abs(ours["accuracy"] - truth["accuracy"]) for ours, truth in pairs)
    note = f"sampled medians within {medians:.3%}, accuracy within {100 * accuracy:.2f} points"
    work = f"{len(exact)} cells of the largest r, {len(inputs.keywords):,} responses"
    return row(work, "hallu, all pairs", seconds, f"one run; {note}")


if __name__ == "__main__":
    show(run())
