"""Where log-odds become a verdict: the band of doubt that keeps wrong verdicts to a given rate."""

from typing import NamedTuple

import numpy as np

from hallu.arrays import Floats, Ints
from hallu.detection.result import Verdict

PRESUMED_ROWS = 10


class Band(NamedTuple):
    """Log-odds up to `genuine` mean that, from `hallucinated` that, and between them unsure."""

    genuine: float
    hallucinated: float

    def verdict(self, log_odds: float) -> Verdict:
        if log_odds >= self.hallucinated:
            return "hallucinated"
        return "genuine" if log_odds <= self.genuine else "unsure"


def measured_band(
    held_out: Floats, labels: Ints, error_rate: float, presumed: Band | None = None
) -> Band:
    """Each side is as wide as it can be while at most `error_rate` of its verdicts are wrong.

    One error is added, so that a few lucky rows do not make a side. A `presumed` band, which was
    measured elsewhere, counts as `PRESUMED_ROWS` right verdicts on each side.
    """
    genuine, hallucinated = presumed or (-np.inf, np.inf)
    return Band(
        -_edge(-held_out, labels == 1, error_rate, -genuine),
        _edge(held_out, labels == 0, error_rate, hallucinated),
    )


def calibrated_band(error_rate: float) -> Band:
    """With nothing to measure on: each verdict's own chance of being wrong is within the rate."""
    edge = max(float(np.log((1 - error_rate) / error_rate)), 1e-9)
    return Band(-edge, edge)


def _edge(scores: Floats, wrong: Ints, error_rate: float, presumed: float) -> float:
    order = np.argsort(-scores, kind="stable")
    ranked = scores[order]
    errors, given = np.cumsum(wrong[order]), np.arange(len(order)) + 1
    within = (errors + 1) / (given + 1) <= error_rate
    # A presumed edge that the labels refute retreats only as far as they call for.
    within |= (ranked >= presumed) & (errors <= error_rate * (given + PRESUMED_ROWS))
    following = np.append(ranked[1:], -np.inf)
    # A verdict must also be clearly the likelier one, however many sure ones could carry it.
    least = calibrated_band(min(0.5, 3 * error_rate)).hallucinated
    allowed = within & (following < ranked) & (ranked >= least)
    # Halfway to the next row, or classes that lie far apart would leave all between them unsure.
    edges = np.maximum((ranked + following) / 2, least)[allowed]
    beyond = wrong[scores >= presumed]
    stands = beyond.sum() <= error_rate * (len(beyond) + PRESUMED_ROWS)
    return float(edges.min(initial=presumed if stands else np.inf))
