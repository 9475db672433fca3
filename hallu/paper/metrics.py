"""How well margins separate the classes. A positive margin is the verdict hallucinated."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Confusion(NamedTuple):
    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int

    @property
    def accuracy(self) -> float | None:
        return (self.true_positives + self.true_negatives) / sum(self) if sum(self) else None

    @property
    def f1(self) -> float | None:
        """Of the hallucinated class. None when it is neither present nor predicted."""
        total = 2 * self.true_positives + self.false_positives + self.false_negatives
        return 2 * self.true_positives / total if total else None


def confusion(labels: NDArray[Any], margins: NDArray[Any]) -> Confusion:
    counts = np.bincount(2 * (margins <= 0) + (labels == 0), minlength=4)
    return Confusion(*map(int, counts))


def auroc(labels: NDArray[Any], margins: NDArray[Any]) -> float | None:
    """None unless both classes are present."""
    positives, negatives = margins[labels == 1], np.sort(margins[labels == 0])
    if not len(positives) or not len(negatives):
        return None
    below = np.searchsorted(negatives, positives, side="left").sum()
    not_above = np.searchsorted(negatives, positives, side="right").sum()
    return float((below + not_above) / (2 * len(positives) * len(negatives)))
