"""Comparing two classes' distances. Every function takes them in ascending order."""

import math
from typing import NamedTuple

import numpy as np

from hallu.arrays import Floats, Singles
from hallu.paper.compiling import compiled

KL_BINS = 100
KL_PSEUDOCOUNT = 0.5
WHISKER_IQRS = 1.5


class Box(NamedTuple):
    """A boxplot. The whiskers end at the last values within 1.5 IQR of the box."""

    whisker_low: float
    q1: float
    median: float
    q3: float
    whisker_high: float


def box(ascending: Singles) -> Box:
    q1, median, q3 = (_quantile(ascending, share) for share in (0.25, 0.5, 0.75))
    reach = WHISKER_IQRS * (q3 - q1)
    # A float64 bound would make NumPy convert the whole array.
    low = ascending[np.searchsorted(ascending, np.float32(q1 - reach), side="left")]
    high = ascending[np.searchsorted(ascending, np.float32(q3 + reach), side="right") - 1]
    return Box(min(float(low), q1), q1, median, q3, max(float(high), q3))


def kl_divergence(first: Singles, second: Singles) -> float | None:
    """KL(first ‖ second) in nats, between histograms. None if every distance is the same."""
    low, high = float(min(first[0], second[0])), float(max(first[-1], second[-1]))
    if low == high:
        return None
    inner_edges = np.linspace(low, high, KL_BINS + 1)[1:-1].astype(np.float32)

    def shares(ascending: Singles) -> Floats:
        ends = np.searchsorted(ascending, inner_edges)
        counts: Floats = np.diff(ends, prepend=0, append=len(ascending)) + KL_PSEUDOCOUNT
        return counts / float(counts.sum())

    p, q = shares(first), shares(second)
    return float(np.sum(p * np.log(p / q)))


def rank_sum_p(first: Singles, second: Singles) -> float | None:
    """Wilcoxon's rank-sum test: two-sided, corrected for ties and continuity. None if all tie."""
    if min(first[0], second[0]) == max(first[-1], second[-1]):
        return None
    wins, ties = _wins_and_ties(first, second)
    product, total = len(first) * len(second), len(first) + len(second)
    variance = product / 12 * (total + 1 - ties / (total * (total - 1)))
    return min(1.0, math.erfc((abs(wins - product / 2) - 0.5) / math.sqrt(2 * variance)))


def _quantile(ascending: Singles, share: float) -> float:
    place = share * (len(ascending) - 1)
    below, above = float(ascending[math.floor(place)]), float(ascending[math.ceil(place)])
    return below + (above - below) * (place % 1)


@compiled()
def _wins_and_ties(first: Singles, second: Singles) -> tuple[float, float]:
    """Mann and Whitney's U, and the sum of t³ − t over runs of t equal values, by one merge."""
    wins = ties = 0.0
    i = j = np.uint64(0)
    # Of the run of equal values so far: its length, and how many of them are `first`'s.
    previous, run, own = np.float32(-1), 0, 0
    # One value a step, by arithmetic: which side it comes from is too random to branch on.
    for _ in range(len(first) + len(second)):
        ours = first[i] if i < np.uint64(len(first)) else np.float32(np.inf)
        theirs = second[j] if j < np.uint64(len(second)) else np.float32(np.inf)
        from_first = (ours <= theirs) & (i < np.uint64(len(first)))
        value = min(ours, theirs)
        tied = int(value == previous)
        run, own = run * tied + 1, own * tied + int(from_first)
        wins += (2 * np.int64(j) * from_first + own * (1 - from_first)) / 2
        ties += 3 * run * (run - 1)
        i, j = i + np.uint64(from_first), j + np.uint64(not from_first)
        previous = value
    return wins, ties
