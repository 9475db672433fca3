"""What the detector saves on the `reference` task, when a random tenth of it is labelled.

    python -m benchmarks.rate_width [--from DIR] [--cache FILE] [--fits N]

The ready-made detector's probabilities serve for every draw of the labels. With --fits, that many
draws also go the whole way: imported, fitted, scored and rated, as by `hallu rate`.
"""

import argparse
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks import tasks
from benchmarks.detection import ready_made
from benchmarks.rates import RUNS
from hallu import Detector, Workspace
from hallu.detection.cases import cases_of, groups_of
from hallu.rates.estimate import estimate
from hallu.rates.gate import Answers
from hallu.rates.sample import Mask, Sample
from hallu.studies.fitting.scoring import bring_up_to_date
from hallu.studies.rates import StudyRates


def tenths(count: int, draws: int) -> Iterator[Mask]:
    rng = np.random.default_rng(0)
    return (rng.permutation(count) < count // 10 for _ in range(draws))


def unfitted(detector: Detector, rows: pd.DataFrame) -> Iterator[Sample]:
    cases = cases_of(rows, samples=False)
    checks = detector.check_cases(cases, keywords=False)
    names = [f"row {row}" for row in range(len(rows))]
    unlabelled = Answers("the task", names, cases, checks).sample(groups_of(cases))
    for random in tenths(len(rows), RUNS):
        yield replace(unlabelled, labels=np.where(random, rows["label"], np.nan), random=random)


def fitted(rows: pd.DataFrame, draws: int) -> Iterator[Sample]:
    with TemporaryDirectory() as folder:
        space = Workspace(folder)
        for draw, random in enumerate(tenths(len(rows), draws)):
            table = rows.assign(label=rows["label"].where(random))
            study = space.import_table(f"tenth {draw}", table)._record
            bring_up_to_date(study)
            yield StudyRates.load(study).with_random_labels().sample


def show(name: str, samples: Iterable[Sample], truth: float) -> None:
    pairs = [(estimate(sample), estimate(sample.take(sample.random))) for sample in samples]
    ratios = [(both.high - both.low) / (alone.high - alone.low) for both, alone in pairs]
    held = sum(both.low <= truth <= both.high for both, _ in pairs)
    print(
        f"{name} | {np.mean(ratios):.2f} times as wide as the labels' own, from {min(ratios):.2f} "
        f"to {max(ratios):.2f} | holds the true {truth:.1%} in {held:,} of {len(pairs):,}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--from", dest="folder", type=Path)
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--fits", type=int, default=0)
    arguments = parser.parse_args()
    task = tasks.load("reference", arguments.folder)
    rows = pd.concat([task.train, task.test], ignore_index=True).astype({"label": float})
    show("Ready-made", unfitted(ready_made(arguments.cache), rows), rows["label"].mean())
    if arguments.fits:
        show("Fitted on the tenth", fitted(rows, arguments.fits), rows["label"].mean())


if __name__ == "__main__":
    main()
