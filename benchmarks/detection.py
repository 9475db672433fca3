"""The five detection tasks through hallu's import, fit and check, in one default configuration.

    python -m benchmarks.detection [--from DIR] [TASK ...]

Each task starts from an empty workspace, unless HALLU_BENCHMARK_HOME names one to keep the models'
outputs in. Then the times say nothing.
"""

import argparse
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks import tasks
from hallu import Workspace
from hallu.audit import protocols
from hallu.audit.controls import controls
from hallu.detection.cases import cases_of
from hallu.detection.combined import Combined
from hallu.detection.intervals import Bootstrap, calibration_summary, has_both_classes
from hallu.detection.protocol import Learner, fitted, scores
from hallu.detection.scorers import CONTROLS
from hallu.detection.scorers.paper import Paper
from hallu.studies.analysis.features import keywords_of
from hallu.studies.fitting.cases import StudyCases
from hallu.studies.fitting.fit import study_tools


@contextmanager
def workspace() -> Iterator[Workspace]:
    with TemporaryDirectory() as folder:
        yield Workspace(os.environ.get("HALLU_BENCHMARK_HOME", folder))


def measure(name: str, task: tasks.Task, space: Workspace) -> dict[str, str]:
    start = time.perf_counter()
    study = space.import_table(name, task.train.assign(split="train"))
    study.fit()
    checked = study.check_table(task.test.drop(columns="label"), samples=task.samples)
    minutes = (time.perf_counter() - start) / 60

    labels = task.test["label"].to_numpy(np.int64)
    combined = checked["score"].to_numpy(float, na_value=np.nan)
    parts = pd.DataFrame(checked["scores"].tolist())
    found = {"combined": combined} | {str(part): parts[part].to_numpy() for part in parts}
    data, tools = StudyCases.load(study._record), study_tools(study._record)
    training = data.labelled(data.labelled_ids)
    cases = cases_of(task.test, samples=task.samples)
    others: list[Learner] = [Paper(keywords_of=partial(keywords_of, study._record)), *controls()]
    found |= protocols.scores_of(others, training, cases, tools)
    scrambled = fitted(Combined().without("fisher"), protocols.shuffled(training, 0), tools)
    found["shuffled_labels"] = scores(scrambled.read(cases, tools))

    bootstrap = Bootstrap.over_questions(labels, pd.factorize(task.test["question"])[0], 0)
    column = {}
    for detector in (
        "combined",
        "paper",
        *(each.name for each in scrambled.scorers),
        "fisher",
        *CONTROLS,
    ):
        own = found.get(detector, np.full(len(labels), np.nan))
        scored = ~np.isnan(own)
        if scored.mean() > 0.5 and has_both_classes(labels[scored]):
            figures = bootstrap.summary(own)
            column[detector] = "{auroc:.3f} ({auroc_low:.3f}–{auroc_high:.3f})".format_map(figures)
        else:
            column[detector] = "–"
    scored = ~np.isnan(combined)
    calibration = calibration_summary(labels[scored], combined[scored], 0)
    decided = checked["verdict"].isin(["hallucinated", "genuine"]).to_numpy()
    wrong = ((checked["verdict"] == "hallucinated") != labels)[decided].mean()
    return column | {
        "calibration error (if perfect)": "{ece:.3f} ({ece_if_perfect:.3f})".format_map(
            calibration
        ),
        "verdicts given; wrong": f"{decided.mean():.0%}; {wrong:.1%}",
        "minutes": f"{minutes:.1f}",
    }


def markdown(columns: dict[str, dict[str, str]]) -> str:
    table = pd.DataFrame(columns)
    lines = [["", *table], ["---"] * (len(columns) + 1), *table.itertuples()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def arguments(description: str | None, names: tuple[str, ...]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--from", dest="folder", type=Path, help="Read the data sets here.")
    parser.add_argument("tasks", nargs="*", default=names, help=", ".join(names))
    return parser.parse_args()


def main() -> None:
    chosen = arguments(__doc__, tasks.NAMES)
    columns = {}
    for name in chosen.tasks:
        with workspace() as space:
            columns[name] = measure(name, tasks.load(name, chosen.folder), space)
    print(markdown(columns))


if __name__ == "__main__":
    main()
