"""Choosing (r, n, p) without the test data, and what choosing on the test data gives by luck."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from hallu.arrays import Singles
from hallu.paper import grid
from hallu.paper.design import PAPER_R, Design

FOLDS = 3
MAX_HELD_OUT_PER_FOLD = 512
LUCK_PERMUTATIONS = 999


class Tally(NamedTuple):
    correct: int
    scored: int


class Luck(NamedTuple):
    """The best accuracy in the grid, when test labels are shuffled against the same predictions.

    Attributes:
        mean: What to expect by luck.
        high: What luck exceeds one time in twenty.
        p_value: How often luck reaches the best accuracy that was observed.
    """

    mean: float
    high: float
    p_value: float


def tests_unseen_questions(design: Design) -> bool:
    known = np.isin(design.test.questions, design.train.questions)
    return bool(2 * known.sum() < len(known))


def folds(design: Design, seed: int) -> list[Design]:
    """Splits of the training data alone, which hold out what the real test does.

    That is whole questions, or some samples of each. Every r is scored on the same responses.
    """
    rng = np.random.default_rng(seed)
    train = design.train
    # Only what every grid has is drawn on, so that adding an r leaves other cells' tallies valid.
    in_every_grid = train.samples < max(PAPER_R)
    distinct, questions = np.unique(train.questions, return_inverse=True)
    fold_of = rng.permutation(len(distinct))[questions]
    if not tests_unseen_questions(design):
        fold_of += train.samples
    found = []
    for fold in range(FOLDS):
        inside = fold_of % FOLDS == fold
        drawn = rng.permutation(np.flatnonzero(inside & in_every_grid))[:MAX_HELD_OUT_PER_FOLD]
        held_out = train.where(np.isin(np.arange(len(train)), drawn))
        found.append(Design(train.where(~inside), replace(held_out, samples=0 * held_out.samples)))
    return found


def cross_validate(
    vectors: Singles, splits: Sequence[Design], rs: Sequence[int], ps: Sequence[float], seed: int
) -> dict[tuple[int, float], Tally]:
    """Each (r, p) at one n. A fold in which a cell cannot be trained adds nothing to its tally."""
    tallies = {(r, p): Tally(0, 0) for r in rs for p in ps}
    for split in splits:
        trainable = [r for r in rs if split.useful([r])]
        if not trainable or not len(split.test):
            continue
        pairs = grid.class_pairs(vectors, split, trainable, ps, seed)
        for cell in grid.cells(vectors, split, trainable, ps, pairs, compare=False):
            correct = int(np.sum((cell.margins > 0) == cell.tested.labels))
            before = tallies[cell.r, cell.p]
            tallies[cell.r, cell.p] = Tally(
                before.correct + correct, before.scored + len(cell.tested)
            )
    return tallies


def best_by_luck(predictions: pd.DataFrame, seed: int) -> Luck:
    """From the rows of the `predictions` table."""
    cell = predictions.groupby(["r", "n", "p"]).ngroup().to_numpy()
    response = np.unique(predictions["response_id"], return_inverse=True)[1]
    # With signs for verdicts and labels, their product counts agreements less disagreements.
    verdicts = np.zeros((cell.max() + 1, response.max() + 1), np.float32)
    verdicts[cell, response] = np.where(predictions["margin"] > 0, 1, -1)
    labels = np.empty(verdicts.shape[1], np.float32)
    labels[response] = np.where(predictions["label"] == 1, 1, -1)
    labellings = np.tile(labels, (LUCK_PERMUTATIONS + 1, 1))
    np.random.default_rng(seed).permuted(labellings[1:], axis=1, out=labellings[1:])
    best = (0.5 + labellings @ verdicts.T / (2 * np.bincount(cell))).max(axis=1)
    return Luck(
        float(best[1:].mean()), float(np.quantile(best[1:], 0.95)), float(np.mean(best >= best[0]))
    )
