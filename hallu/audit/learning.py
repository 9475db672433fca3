"""Would more labels help? The detector refitted on fewer and fewer, scored on new questions."""

from typing import Any

import numpy as np
import pandas as pd

from hallu import progress
from hallu.detection.combined import Combined
from hallu.detection.folds import affordable, splits, unseen_folds
from hallu.detection.intervals import Bootstrap, has_both_classes
from hallu.detection.protocol import MIN_PER_CLASS, Labelled, fitted, scores
from hallu.detection.toolkit import Toolkit

SHARES = (0.125, 0.25, 0.5, 1.0)


def learning_curve(
    combined: Combined, rows: Labelled, fair: np.ndarray, tools: Toolkit
) -> list[dict[str, Any]]:
    """`labels` and AUROC with its interval on the `fair` rows, for each size that can be fitted."""
    seed = tools.settings.seed
    sample = affordable(rows, seed)
    rows, fair = rows.take(sample), np.flatnonzero(fair[sample])
    folds = list(splits(unseen_folds(rows.groups, seed)))
    if not folds or not has_both_classes(rows.labels[fair], 2):
        return []
    bootstrap = Bootstrap.over_questions(rows.labels[fair], rows.groups[fair], seed)
    # Ranked within each class, so that a share of the labels has that share of the rarer class.
    draws = pd.Series(np.random.default_rng(seed).random(len(rows)))
    lots = draws.groupby(rows.labels).rank(pct=True).to_numpy()
    curve = []
    for [share] in progress.in_batches("Drawing the learning curve", SHARES, 1):
        parts = [(kept[lots[kept] <= share], held) for kept, held in folds]
        if all(has_both_classes(rows.labels[kept], MIN_PER_CLASS) for kept, _ in parts):
            found = np.empty(len(rows))
            for kept, held in parts:
                detector = fitted(combined.without("fisher"), rows.take(kept), tools)
                found[held] = scores(detector.read(rows.take(held).cases, tools))
            summary = bootstrap.summary(found[fair])
            size = round(float(np.mean([len(kept) for kept, _ in parts])))
            curve.append({"labels": size} | {k: v for k, v in summary.items() if "auroc" in k})
    return curve
