"""Fit the combined detector: test it on held-out responses, and keep a fit on all that train."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from hallu import progress
from hallu.arrays import Floats, Ints
from hallu.detection.combined import Combined
from hallu.detection.dataset import Dataset
from hallu.detection.folds import affordable, splits, unseen_folds
from hallu.detection.intervals import Bootstrap, has_both_classes
from hallu.detection.language import unreadable_part
from hallu.detection.novelty import TrainingRange
from hallu.detection.protocol import (
    MIN_PER_CLASS,
    Labelled,
    Scorer,
    evidence_of,
    fitted,
    read_all,
    signals_of,
)
from hallu.detection.quality import Quality
from hallu.detection.result import DEFAULT_ERROR_RATE, Verdict
from hallu.detection.stack import Stack
from hallu.detection.toolkit import Toolkit

MIN_TEST_PER_CLASS = 10
TEST_BUDGET_SHARE = 0.3
LANGUAGE_SAMPLE = 100


@dataclass(frozen=True)
class Fit:
    """A fitted `Combined`, and what a verdict says about it.

    Attributes:
        identity: The labels only named the model that wrote each response.
        other_language: Most training responses were not in English.
        usual_samples: How many samples a training response had.
        training_range: Worked out when it is first called, since it needs a model.
    """

    combined: Combined
    qualities: list[Quality]
    identity: bool
    other_language: bool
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
    some = training.cases[:: 1 + len(training) // LANGUAGE_SAMPLE]
    other_language = 2 * sum(bool(unreadable_part(case)) for case in some) > len(some)
    return Fit(final, qualities, identity, other_language, usual_samples, training_range)


def training_ids(data: Dataset) -> Ints:
    ids = data.labelled_ids
    return np.compress(~data.reserved(ids), ids)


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
    signals = [signals_of(each) for each in read_all(trial.ready, test.cases, tools)]
    present = [set(evidence_of(each)) for each in signals]
    seen = np.isin(test.groups, data.groups[train_ids])
    found = []
    for stack in trial.stacks:
        # A stack without labelled responses is for new questions, and is tested on those.
        fair = np.array([set(stack.evidence) <= has for has in present])
        rows = np.flatnonzero(fair & (~seen | ("labelled" in stack.evidence)))
        if has_both_classes(test.labels[rows], MIN_TEST_PER_CLASS):
            scores = np.array([stack.log_odds(signals[row]) for row in rows])
            verdicts = list(map(stack.band(DEFAULT_ERROR_RATE).verdict, scores))
            found.append(_quality(stack, "test", test.take(rows), scores, verdicts, seed))
    return found


def _cross_validated(stack: Stack, data: Dataset, ids: Ints, seed: int) -> Quality:
    """Each fold's verdicts are at thresholds that were set on the other folds."""
    scores, rows = np.array(stack.held_out), data.labelled(ids)
    verdicts: list[Verdict] = ["unsure"] * len(rows)
    for kept, held in splits(unseen_folds(rows.groups, seed)):
        band = stack.band_from(kept, DEFAULT_ERROR_RATE)
        for row in held:
            verdicts[row] = band.verdict(scores[row])
    fair = np.flatnonzero(data.representative(ids))
    own = [verdicts[row] for row in fair]
    return _quality(stack, "cross-validation", rows.take(fair), scores[fair], own, seed)


def _quality(
    stack: Stack, by: str, rows: Labelled, scores: Floats, verdicts: list[Verdict], seed: int
) -> Quality:
    quality = Quality(list(stack.evidence), by, len(rows))
    if not has_both_classes(rows.labels, 2):
        return quality
    found = Bootstrap.over_questions(rows.labels, rows.groups, seed).summary(scores)
    given = np.array(verdicts) != "unsure"
    wrong = (np.array(verdicts) == "hallucinated") != rows.labels
    return replace(
        quality,
        auroc=found["auroc"],
        auroc_low=found["auroc_low"],
        auroc_high=found["auroc_high"],
        balanced_accuracy=found["balanced_accuracy"],
        verdicts_given=float(given.mean()),
        verdicts_wrong=float(wrong[given].mean()) if given.any() else None,
    )
