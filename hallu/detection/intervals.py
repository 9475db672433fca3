"""Metrics with intervals from a bootstrap over questions, whose responses are not independent."""

from dataclasses import dataclass

import numpy as np

from hallu.arrays import Floats, Ints

RESAMPLES = 1000
Z_95 = 1.96
METRICS = ("auroc", "average_precision", "balanced_accuracy", "f1")
CALIBRATION_BINS = 10
CURVE_POINTS = 60
_SHARES = np.linspace(0, 1, 20_001)


@dataclass(frozen=True)
class Bootstrap:
    """How often each row is drawn, shape (1 + resamples, rows). The first draw is the data."""

    labels: Ints
    weights: np.ndarray
    groups: Ints

    @classmethod
    def over_questions(cls, labels: Ints, groups: Ints, seed: int) -> "Bootstrap":
        questions, index = np.unique(groups, return_inverse=True)
        if len(questions) < 5:
            questions = index = np.arange(len(groups))
        even = np.full(len(questions), 1 / len(questions))
        drawn = np.random.default_rng(seed).multinomial(len(questions), even, RESAMPLES)
        weights = np.vstack([np.ones(len(labels)), drawn[:, index]]).astype(np.float32)
        return cls(labels, weights, index)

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
        sizes = [self._questions((self.labels == label) & ~np.isnan(scores)) for label in (0, 1)]
        found: dict[str, float] = {}
        for name, draws in self.metrics(scores).items():
            value = float(draws[0])
            at_least = _newcombe(value, *sizes) if name == "auroc" else _wilson(value, min(sizes))
            _, low, high = _widened(interval(draws), at_least)
            found |= {name: value, f"{name}_low": low, f"{name}_high": high}
        return found

    def shares(self, hits: np.ndarray, among: np.ndarray) -> Floats:
        """In each draw, the share of the rows `among` that are `hits`."""
        with np.errstate(invalid="ignore"):
            return np.asarray(self.weights @ (hits & among) / (self.weights @ among), np.float64)

    def share(self, hits: np.ndarray) -> tuple[float, float, float]:
        """The share of all rows that are `hits`, and the ends of its 95% interval."""
        among = np.ones(len(hits), bool)
        draws = self.shares(hits, among)
        return _widened(interval(draws), _wilson(draws[0], self._questions(among)))

    def _questions(self, rows: np.ndarray) -> int:
        return max(1, len(np.unique(self.groups[rows])))


def interval(draws: Floats) -> tuple[float, float, float]:
    low, high = np.nanquantile(draws, [0.025, 0.975])
    return float(draws[0]), float(min(low, draws[0])), float(max(high, draws[0]))


def _widened(
    resampled: tuple[float, float, float], by_formula: tuple[float, float]
) -> tuple[float, float, float]:
    """No resample holds an error that the data lack, so at 0 and 1 a bootstrap is too sure."""
    value, low, high = resampled
    if 0 < low < high < 1:
        return resampled
    return value, min(low, by_formula[0]), max(high, by_formula[1])


def _wilson(share: float, count: int) -> tuple[float, float]:
    return _score_interval(share, _SHARES * (1 - _SHARES) / count)


def _newcombe(auroc: float, first: int, second: int) -> tuple[float, float]:
    """From the sizes of the classes, with Newcombe's form of Hanley and McNeil's variance."""
    shape = (1 - _SHARES) / (2 - _SHARES) + _SHARES / (1 + _SHARES)
    pairs = (1 + ((first + second) / 2 - 1) * shape) / (first * second)
    return _score_interval(auroc, _SHARES * (1 - _SHARES) * pairs)


def _score_interval(value: float, variances: Floats) -> tuple[float, float]:
    """The ends of the true shares from which `value` is not significantly far."""
    near = _SHARES[np.abs(_SHARES - value) <= Z_95 * np.sqrt(variances)]
    return float(near.min(initial=value)), float(near.max(initial=value))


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
    probabilities = (1 + np.tanh(log_odds / 2)) / 2
    simulated = np.random.default_rng(seed).random((200, len(labels))) < probabilities
    perfect = np.mean(
        [calibration_error(draw.astype(np.int64), probabilities) for draw in simulated]
    )
    return {"ece": calibration_error(labels, probabilities), "ece_if_perfect": float(perfect)}
