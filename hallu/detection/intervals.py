"""Metrics with intervals from a bootstrap over questions, whose responses are not independent."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from hallu.arrays import Floats, Ints

RESAMPLES = 1000
METRICS = ("auroc", "average_precision", "balanced_accuracy", "f1")
CALIBRATION_BINS = 10
CURVE_POINTS = 60


@dataclass(frozen=True)
class Bootstrap:
    """How often each row is drawn, shape (1 + resamples, rows). The first draw is the data."""

    labels: Ints
    weights: np.ndarray

    @classmethod
    def over_questions(cls, labels: Ints, groups: Ints, seed: int) -> "Bootstrap":
        questions, index = np.unique(groups, return_inverse=True)
        if len(questions) < 5:
            questions = index = np.arange(len(groups))
        even = np.full(len(questions), 1 / len(questions))
        drawn = np.random.default_rng(seed).multinomial(len(questions), even, RESAMPLES)
        return cls(labels, np.vstack([np.ones(len(labels)), drawn[:, index]]).astype(np.float32))

    def metrics(self, scores: Floats) -> dict[str, Floats]:
        """Each metric in each draw. NaN scores are left out; above zero is a verdict of 1."""
        scored = np.flatnonzero(~np.isnan(scores))
        order = scored[np.argsort(-scores[scored], kind="stable")]
        levels, starts = np.unique(-scores[order], return_index=True)
        hits, alarms = (
            np.add.reduceat(
                self.weights[:, order] * (self.labels[order] == label), starts, axis=1
            ).astype(np.float64)
            for label in (1, 0)
        )
        positives, negatives = hits.sum(1), alarms.sum(1)
        found, raised = hits.cumsum(1), alarms.cumsum(1)
        true, false = hits[:, levels < 0].sum(1), alarms[:, levels < 0].sum(1)
        # A draw that misses a class has no figure.
        with np.errstate(invalid="ignore", divide="ignore"):
            precision = found / np.maximum(found + raised, 1)
            return {
                "auroc": (alarms * (found - hits / 2)).sum(1) / (positives * negatives),
                "average_precision": (hits * precision).sum(1) / positives,
                "balanced_accuracy": (true / positives + 1 - false / negatives) / 2,
                "f1": 2 * true / (true + false + positives),
            }

    def summary(self, scores: Floats) -> dict[str, float]:
        """Each metric, with `_low` and `_high` ends of its 95% interval."""
        return {
            name + suffix: value
            for name, draws in self.metrics(scores).items()
            for suffix, value in zip(("", "_low", "_high"), interval(draws), strict=True)
        }


def interval(draws: Floats) -> tuple[float, float, float]:
    low, high = np.nanquantile(draws, [0.025, 0.975])
    return float(draws[0]), float(min(low, draws[0])), float(max(high, draws[0]))


def has_both_classes(labels: Ints, least: int = 1) -> bool:
    return bool(np.bincount(labels, minlength=2).min() >= least)


def roc_points(labels: Ints, scores: Floats) -> list[tuple[float, float]]:
    """(false positive rate, true positive rate) at up to `CURVE_POINTS` thresholds."""
    thresholds = np.unique(np.nanquantile(scores, np.linspace(0, 1, CURVE_POINTS), method="lower"))
    by_class = [scores[(labels == label) & ~np.isnan(scores)] for label in (0, 1)]
    rates = [(own >= thresholds[::-1, None]).mean(1).round(4).tolist() for own in by_class]
    return [(0.0, 0.0), *zip(*rates, strict=True)]


def calibration_bins(labels: Ints, probabilities: Floats) -> list[tuple[float, float, int]]:
    """(mean probability, share hallucinated, rows) in bins of equal count."""
    bins = np.array_split(np.argsort(probabilities, kind="stable"), CALIBRATION_BINS)
    return [
        (float(probabilities[b].mean()), float(labels[b].mean()), len(b)) for b in bins if len(b)
    ]


def calibration_error(labels: Ints, probabilities: Floats) -> float:
    bins = calibration_bins(labels, probabilities)
    return sum(abs(said - seen) * rows for said, seen, rows in bins) / len(labels)


def calibration_summary(labels: Ints, log_odds: Floats, seed: int) -> dict[str, float]:
    """The expected calibration error, and what perfect calibration would give at this size."""
    probabilities = expit(log_odds)
    simulated = np.random.default_rng(seed).random((200, len(labels))) < probabilities
    perfect = np.mean(
        [calibration_error(draw.astype(np.int64), probabilities) for draw in simulated]
    )
    return {"ece": calibration_error(labels, probabilities), "ece_if_perfect": float(perfect)}
