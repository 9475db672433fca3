"""Test AUROC after 25 to 200 labels, in the review queue's order and at random.

    python -m benchmarks.labelling [--from DIR] [--cache FILE] [samples] [source]

The training part starts unlabelled, its labels answer the queue, and the detector is refitted at
each size. Until it can be fitted, the ready-made detector scores.
"""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from benchmarks import tasks
from benchmarks.detection import arguments, markdown, ready_made, training_rows
from hallu.arrays import Floats, Ints
from hallu.audit.queue import Order, next_draw
from hallu.detection.cases import cases_of
from hallu.detection.combined import Combined
from hallu.detection.intervals import has_both_classes
from hallu.detection.protocol import MIN_PER_CLASS, Case, Labelled, fitted, scores
from hallu.detection.toolkit import Toolkit
from hallu.paper.metrics import auroc

SIZES = (25, 50, 100, 200)
SEEDS = range(3)


def label_free(tools: Toolkit, cases: Sequence[Case]) -> Floats:
    return scores(Combined().read(cases, tools))


def afternoon(
    tools: Toolkit, pool: Labelled, test: list[Case], answers: Ints, order: Order, seed: int
) -> list[float | None]:
    risks, tested = label_free(tools, pool.cases), label_free(tools, test)
    available = np.ones(len(pool), bool)
    reached = []
    for done in range(max(SIZES)):
        draw = next_draw(risks, available, done, order, seed)
        assert draw is not None
        available[draw.response_id] = False
        if done + 1 in SIZES:
            labelled = pool.take(np.flatnonzero(~available))
            if has_both_classes(labelled.labels, MIN_PER_CLASS):
                detector = fitted(Combined(), labelled, tools)
                tested = scores(detector.read(test, tools))
                if order != "random":
                    risks[available] = scores(
                        detector.read(pool.take(np.flatnonzero(available)).cases, tools)
                    )
            reached.append(auroc(answers, np.nan_to_num(tested)))
    return reached


def main() -> None:
    chosen = arguments(__doc__, ("samples", "source")).parse_args()
    columns = {}
    for name in chosen.tasks:
        task = tasks.load(name, chosen.folder)
        tools = ready_made(chosen.cache)._tools()
        pool, answers = training_rows(task), task.test["label"].to_numpy(np.int64)
        test = cases_of(task.test)
        start = auroc(answers, np.nan_to_num(label_free(tools, test)))
        for order in get_args(Order):
            runs = np.array([afternoon(tools, pool, test, answers, order, s) for s in SEEDS], float)
            columns[f"{name}, {order}"] = {"0": f"{start:.3f}"} | {
                str(size): f"{mean:.3f} ± {spread:.3f}"
                for size, mean, spread in zip(SIZES, runs.mean(0), runs.std(0, ddof=1), strict=True)
            }
    print(markdown(columns))


if __name__ == "__main__":
    main()
