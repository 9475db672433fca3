"""Out-of-fold scores for every detector and control, on known and on unseen questions."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from hallu import progress
from hallu.arrays import Floats, Ints
from hallu.detection.combined import Combined
from hallu.detection.folds import FOLDS, known_folds, splits, unseen_folds
from hallu.detection.intervals import has_both_classes
from hallu.detection.protocol import MIN_PER_CLASS, Case, Labelled, Learner, fitted, read, scores
from hallu.detection.toolkit import Toolkit
from hallu.errors import HalluError

MIN_SHARED_QUESTIONS = 0.5

Folding = Callable[[Labelled, int], Ints]
FOLDINGS: dict[str, Folding] = {
    "known": lambda rows, seed: known_folds(rows.labels, rows.groups, seed),
    "unseen": lambda rows, seed: unseen_folds(rows.groups, seed),
}


def applicable_protocols(rows: Labelled, seed: int) -> list[str]:
    """Known questions need most held-out rows' questions in training; unseen need one a fold."""
    folds = splits(FOLDINGS["known"](rows, seed))
    known = sum(int(np.isin(rows.groups[held], rows.groups[kept]).sum()) for kept, held in folds)
    unseen = len(np.unique(rows.groups)) >= FOLDS and can_refit(rows, "unseen", seed)
    # With no other protocol, rows are held out as they come.
    wanted = known >= MIN_SHARED_QUESTIONS * len(rows) or not unseen
    return [*["known"] * (wanted and can_refit(rows, "known", seed)), *["unseen"] * unseen]


def can_refit(rows: Labelled, protocol: str, seed: int) -> bool:
    folds = splits(FOLDINGS[protocol](rows, seed))
    return all(has_both_classes(rows.labels[kept], MIN_PER_CLASS) for kept, _ in folds)


def shuffled(rows: Labelled, seed: int) -> Labelled:
    return replace(rows, labels=np.random.default_rng(seed).permutation(rows.labels))


def held_out_scores(
    combined: Combined, others: Sequence[Learner], rows: Labelled, protocol: str, tools: Toolkit
) -> dict[str, Floats]:
    """The combined detector, its scorers and `others`, refitted in each fold. NaN is no score."""
    found: dict[str, Floats] = {}
    folds = list(splits(FOLDINGS[protocol](rows, tools.settings.seed)))
    for [(kept, held)] in progress.in_batches(f"Refitting for {protocol} questions", folds, 1):
        training, cases = rows.take(kept), rows.take(held).cases
        estimates = fitted(combined, training, tools).read(cases, tools)
        columns = {
            scorer.name: scores([each and each.readings.get(scorer.name) for each in estimates])
            for scorer in combined.scorers
        }
        columns = {"combined": scores(estimates), **columns}
        for name, column in (columns | scores_of(others, training, cases, tools)).items():
            found.setdefault(name, np.full(len(rows), np.nan))[held] = column
    return found


def scores_of(
    learners: Sequence[Learner], training: Labelled, cases: Sequence[Case], tools: Toolkit
) -> dict[str, Floats]:
    found = {}
    for learner in learners:
        try:
            found[learner.name] = scores(read(fitted(learner, training, tools), cases, tools))
        except HalluError as error:
            progress.warn(
                f"The {learner.name} detector is left out where it cannot be fitted. {error}"
            )
    return found
