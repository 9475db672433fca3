"""The few labels on which a label-free method makes its choices."""

import numpy as np
from scipy.stats import rankdata
from sklearn.model_selection import train_test_split

from hallu.arrays import Floats, Ints

VALIDATION_LABELS = 100


def set_aside(labels: Ints, seed: int) -> tuple[Ints, Ints]:
    """The rows whose labels stay hidden, and the validation rows, which are at most half."""
    size = min(VALIDATION_LABELS, len(labels) // 2)
    hidden, validation = train_test_split(
        np.arange(len(labels)), test_size=size, stratify=labels, random_state=seed
    )
    return hidden, validation


def lean(scores: Floats, labels: Ints) -> Floats:
    """The AUROC less a half, of each column of scores. 0 if a class is missing."""
    ranks = rankdata(scores, axis=0) - (len(labels) + 1) / 2
    return np.asarray(labels @ ranks / max(1, labels.sum() * (1 - labels).sum()))
