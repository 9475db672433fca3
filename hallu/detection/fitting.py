"""Fit the combined detector: test it on held-out responses, and keep a fit on all that train."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from hallu import progress
from hallu.arrays import Floats, Ints
from hallu.detection.combined import Combined
from hallu.detection.dataset import Dataset
from hallu.detection.folds import affordable
from hallu.detection.intervals import Bootstrap, has_both_classes
from hallu.detection.novelty import TrainingRange
from hallu.detection.protocol import MIN_PER_CLASS, Scorer, evidence_of, fitted, signals_of
from hallu.detection.quality import Quality
from hallu.detection.stack import Stack
from hallu.detection.toolkit import Toolkit

MIN_TEST_PER_CLASS = 10
TEST_BUDGET_SHARE = 0.3


@dataclass(frozen=True)
class Fit:
    """A fitted `Combined`, and what a verdict says about it.

    Attributes:
        identity: The labels only named the model that wrote each response.
        usual_samples: How many samples a training response had.
        training_range: Worked out when it is first called, since it needs a model.
    """

    combined: Combined
    qualities: list[Quality]
    identity: bool
    usual_samples: int
    training_range: Callable[[], TrainingRange]


def fit(data: Dataset, scorers: Sequence[Scorer], tools: Toolkit, *, identity: bool) -> Fit:
    """It trains on `training_ids(data)`."""
    final_ids = training_ids(data)
    training, seed = data.labelled(final_ids), tools.settings.seed
    progress.report("Fitting the detector")
    final = fitted(Combined(scorers), training, tools)

    test_ids, train_ids = _trial_split(data)
    tested = []
    enough = has_both_classes(data.labelled(test_ids).labels, MIN_TEST_PER_CLASS)
    if enough and has_both_classes(data.labelled(train_ids).labels, MIN_PER_CLASS):
        progress.report("Testing the detector")
        same = len(train_ids) == len(final_ids)
        trial = final if same else fitted(Combined(scorers), data.labelled(train_ids), tools)
        tested = _tested(trial, data, test_ids, train_ids, tools)
    qualities = [
        next((quality for quality in tested if quality.evidence == stack.evidence), None)
        or _cross_validated(stack, data, final_ids[rows], seed)
        for stack, rows in zip(final.stacks, final.stack_rows, strict=True)
    ]
    sizes = [len(case.samples) for case in training.cases if case.samples]
    usual_samples = int(np.median(sizes)) if sizes else 0
    training_range = cache(partial(TrainingRange.of, training, tools.afresh()))
    return Fit(final, qualities, identity, usual_samples, training_range)


def training_ids(data: Dataset) -> Ints:
    ids = data.labelled_ids
    return ids[~data.reserved(ids)]


def _trial_split(data: Dataset) -> tuple[Ints, Ints]:
    """The ids to test on, and those to train on for that test."""
    ids = data.labelled_ids
    drawn, split = (data.rows[name].iloc[ids] for name in ("label_drawn", "split"))
    # In the review queue it is the draw, not the split, that makes a label fit for testing. But a
    # test that took most of the labels would say little about the detector fitted on them all.
    random = (drawn == "random").to_numpy(bool)
    tests = np.where(drawn.isna(), split == "test", random & (2 * random.sum() <= len(ids)))
    tests |= data.reserved(ids)
    return ids[tests & data.representative(ids)], ids[~tests]


def _tested(
    trial: Combined, data: Dataset, test_ids: Ints, train_ids: Ints, tools: Toolkit
) -> list[Quality]:
    """Each stack on the test rows that have its evidence."""
    seed = tools.settings.seed
    test = data.labelled(test_ids[affordable(data.labelled(test_ids), seed, TEST_BUDGET_SHARE)])
    signals = [signals_of(each.readings if each else {}) for each in trial.read(test.cases, tools)]
    present = [set(evidence_of(each)) for each in signals]
    seen = np.isin(test.groups, data.groups[train_ids])
    found = []
    for stack in trial.stacks:
        # A stack without labelled responses is for new questions, and is tested on those.
        fair = np.array([set(stack.evidence) <= has for has in present])
        rows = np.flatnonzero(fair & (~seen | ("labelled" in stack.evidence)))
        if has_both_classes(test.labels[rows], MIN_TEST_PER_CLASS):
            scores = np.array([stack.log_odds(signals[row]) for row in rows])
            found.append(
                _quality(stack, "test", test.labels[rows], test.groups[rows], scores, seed)
            )
    return found


def _cross_validated(stack: Stack, data: Dataset, ids: Ints, seed: int) -> Quality:
    fair = data.representative(ids)
    labels, scores = np.array(stack.labels)[fair], np.array(stack.held_out)[fair]
    return _quality(stack, "cross-validation", labels, data.groups[ids][fair], scores, seed)


def _quality(
    stack: Stack, measured_by: str, labels: Ints, groups: Ints, scores: Floats, seed: int
) -> Quality:
    quality = Quality(list(stack.evidence), measured_by, len(labels))
    if not has_both_classes(labels, 2):
        return quality
    found = Bootstrap.over_questions(labels, groups, seed).summary(scores)
    return replace(
        quality,
        auroc=found["auroc"],
        auroc_low=found["auroc_low"],
        auroc_high=found["auroc_high"],
        balanced_accuracy=found["balanced_accuracy"],
    )
