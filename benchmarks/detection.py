"""The five detection tasks through `Detector.fit` and `check_table`, in the default configuration.

python -m benchmarks.detection [--from DIR] [--cache FILE] [--no-paper] [TASK ...]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import tasks
from hallu import Detector
from hallu.audit import protocols
from hallu.audit.controls import controls
from hallu.detection.cases import cases_of
from hallu.detection.combined import Combined
from hallu.detection.intervals import Bootstrap, calibration_summary, has_both_classes
from hallu.detection.protocol import Labelled, Learner
from hallu.detection.scorers.paper import Paper
from hallu.detection.tables import read_labelled
from training.store import FileCache


def ready_made(cache: Path | None) -> Detector:
    """With a file, the models' outputs are kept there for later runs."""
    detector = Detector()
    if cache:
        detector._cache = FileCache(cache)
    return detector


def training_rows(task: tasks.Task) -> Labelled:
    data = read_labelled(task.train.assign(split="train"), None, None, 0)
    return data.labelled(data.labelled_ids)


def measure(task: tasks.Task, start: Detector, *, paper: bool) -> dict[str, str]:
    detector = start.fit(task.train.assign(split="train"))
    test = task.test.drop(columns="label")
    checked = detector.check_table(test, samples=task.samples, keywords=False)

    labels = task.test["label"].to_numpy(np.int64)
    # An unscorable response counts, as undecided.
    combined = checked["score"].to_numpy(float, na_value=0.0)
    parts = pd.DataFrame(checked["scores"].tolist())
    found = {"combined": combined} | {str(part): parts[part].to_numpy() for part in parts}
    training, tools = training_rows(task), start._tools()
    cases = cases_of(task.test, samples=task.samples)
    others: list[Learner] = [*[Paper()] * paper, *controls()]
    found |= protocols.scores_of(others, training, cases, tools)

    bootstrap = Bootstrap.over_questions(labels, pd.factorize(task.test["question"])[0], 0)
    column = {}
    for name in ("combined", *(each.name for each in (*Combined().scorers, *others))):
        own = found.get(name, np.full(len(labels), np.nan))
        scored = ~np.isnan(own)
        if scored.mean() > 0.5 and has_both_classes(labels[scored]):
            figures = bootstrap.summary(own)
            column[name] = "{auroc:.3f} ({auroc_low:.3f}–{auroc_high:.3f})".format_map(figures)
        else:
            column[name] = "–"
    calibration = calibration_summary(labels, combined, 0)
    decided = checked["verdict"].isin(["hallucinated", "genuine"]).to_numpy()
    wrong = ((checked["verdict"] == "hallucinated") != labels)[decided].mean()
    return column | {
        "calibration error (if perfect)": "{ece:.3f} ({ece_if_perfect:.3f})".format_map(
            calibration
        ),
        "verdicts given; wrong": f"{decided.mean():.0%}; {wrong:.1%}",
    }


def markdown(columns: dict[str, dict[str, str]]) -> str:
    table = pd.DataFrame(columns)
    lines = [["", *table], ["---"] * (len(columns) + 1), *table.itertuples()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def arguments(description: str | None, names: tuple[str, ...]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--from", dest="folder", type=Path, help="Read the data sets here.")
    parser.add_argument("--cache", type=Path, help="Keep the models' outputs in this file.")
    parser.add_argument("tasks", nargs="*", default=names, help=", ".join(names))
    return parser


def main() -> None:
    parser = arguments(__doc__, tasks.NAMES)
    parser.add_argument("--paper", action=argparse.BooleanOptionalAction, default=True)
    chosen = parser.parse_args()
    columns = {
        name: measure(tasks.load(name, chosen.folder), ready_made(chosen.cache), paper=chosen.paper)
        for name in chosen.tasks
    }
    print(markdown(columns))


if __name__ == "__main__":
    main()
