"""Test AUROC after 25 to 200 labels, in the review queue's order and at random.

    python -m benchmarks.labelling [--from DIR] [samples] [source]

The training part starts unlabelled, its labels answer the queue, and the detector is refitted at
each size. Until it can be fitted, the ready-made detector scores. With HALLU_BENCHMARK_HOME, the
models' outputs of `benchmarks.detection` are used again, and no model runs twice.
"""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from benchmarks import tasks
from benchmarks.detection import arguments, markdown, workspace
from hallu.arrays import Floats, Ints
from hallu.audit.queue import Order, next_draw
from hallu.detection.cases import cases_of
from hallu.detection.combined import Combined
from hallu.detection.intervals import has_both_classes
from hallu.detection.protocol import MIN_PER_CLASS, Case, Labelled, fitted, scores
from hallu.detection.toolkit import Toolkit
from hallu.paper.metrics import auroc
from hallu.studies.fitting.cases import StudyCases
from hallu.studies.fitting.fit import study_tools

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
    chosen = arguments(__doc__, ("samples", "source"))
    columns = {}
    for name in chosen.tasks:
        task = tasks.load(name, chosen.folder)
        with workspace() as space:
            study = space.import_table(name, task.train.assign(split="train"))._record
            data, tools = StudyCases.load(study), study_tools(study)
            pool, answers = data.labelled(data.labelled_ids), task.test["label"].to_numpy(np.int64)
            test = cases_of(task.test)
            start = auroc(answers, np.nan_to_num(label_free(tools, test)))
            for order in get_args(Order):
                runs = np.array(
                    [afternoon(tools, pool, test, answers, order, s) for s in SEEDS], float
                )
                columns[f"{name}, {order}"] = {"0": f"{start:.3f}"} | {
                    str(size): f"{mean:.3f} ± {spread:.3f}"
                    for size, mean, spread in zip(
                        SIZES, runs.mean(0), runs.std(0, ddof=1), strict=True
                    )
                }
    print(markdown(columns))


if __name__ == "__main__":
    main()
