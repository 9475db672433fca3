"""A calibrated logistic model over the scorers' signals for one set of evidence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import Self

import numpy as np

from hallu.arrays import Floats, Ints
from hallu.detection.folds import splits, unseen_folds
from hallu.detection.logistic import fit_logistic
from hallu.detection.protocol import Evidence, Reading, Readings, signals_of
from hallu.detection.thresholds import Band, measured_band

# Tried from the strongest down, on standardised signals.
PENALTIES = (100.0, 30.0, 10.0, 3.0)
# A detector's own score, and the text models' opinions, are trusted sooner than any single signal.
TRUSTED = (".score", ".words", ".states")
TRUSTED_PENALTY = 2.0
MIN_SLOPE = 0.02


@dataclass(frozen=True, kw_only=True)
class Estimate(Reading):
    """The scorers' readings of a response, put together. Its score is log-odds of hallucination.

    Attributes:
        evidence: The kinds that counted.
        pushes: How far each scorer that counted moved the log-odds.
        band: The verdict thresholds for an error rate. None if the score is not calibrated.
        stack: None if the ready-made detector made the estimate.
    """

    readings: Readings = field(repr=False)
    evidence: list[Evidence]
    pushes: dict[str, float]
    band: Callable[[float], Band] | None = None
    stack: "Stack | None" = None


@dataclass(frozen=True)
class Stack:
    """Log-odds of hallucination are `intercept` plus the weighted signals.

    Attributes:
        held_out: The log-odds of its training rows, each from the other folds.
        means: Of the training rows' signals. They stand in for any that a response lacks.
        scorers: The names of those whose signals it weighs.
    """

    evidence: list[Evidence]
    weights: dict[str, float]
    intercept: float
    held_out: list[float]
    labels: list[int]
    means: dict[str, float] = field(default_factory=dict)
    scorers: list[str] = field(default_factory=list)

    @classmethod
    def fit(
        cls,
        evidence: list[Evidence],
        readings: Sequence[Readings],
        labels: Ints,
        groups: Ints,
        seed: int,
    ) -> Self:
        owners = {
            name: scorer
            for row in readings
            for scorer, reading in row.items()
            for name in reading.signals
            if name.partition(".")[0] in ("response", *evidence)
        }
        names = list(owners)
        x = np.array([[row.get(n, np.nan) for n in names] for row in map(signals_of, readings)])
        x = np.where(np.isnan(x), np.nanmean(x, 0), x)
        centre, spread = x.mean(0), np.maximum(x.std(0), 0.05)
        z = (x - centre) / spread
        is_score = np.array([name.endswith(".score") for name in names])
        prior = is_score * spread / max(is_score.sum(), 1)
        trusted = np.array([name.endswith(TRUSTED) for name in names])
        folds = unseen_folds(groups, seed)

        def held_out(penalty: float) -> Floats:
            found = np.zeros(len(labels))
            for kept, held in splits(folds):
                penalties = np.where(trusted, TRUSTED_PENALTY, penalty)
                weights, intercept = fit_logistic(z[kept], labels[kept], prior, penalties)
                found[held] = z[held] @ weights + intercept
            return found

        tried = {penalty: held_out(penalty) for penalty in PENALTIES}
        best = min(tried, key=lambda p: (np.logaddexp(0, tried[p]) - labels * tried[p]).sum())
        weights, intercept = fit_logistic(
            z, labels, prior, np.where(trusted, TRUSTED_PENALTY, best)
        )
        slope, shift = _calibration(tried[best], labels)
        weights = weights / spread
        return cls(
            evidence,
            dict(zip(names, (slope * weights).tolist(), strict=True)),
            float(slope * (intercept - weights @ centre) + shift),
            np.round(slope * tried[best] + shift, 4).tolist(),
            labels.tolist(),
            dict(zip(names, centre.tolist(), strict=True)),
            list(dict.fromkeys(owners.values())),
        )

    def log_odds(self, signals: dict[str, float]) -> float:
        known = self.means | signals
        return self.intercept + sum(weight * known[name] for name, weight in self.weights.items())

    def estimate(self, readings: Readings) -> Estimate:
        pushes = {
            scorer: sum(self.weights[n] * (reading.signals[n] - self.means.get(n, 0)) for n in own)
            for scorer, reading in readings.items()
            if (own := [name for name in reading.signals if name in self.weights])
        }
        return Estimate(
            self.log_odds(signals_of(readings)),
            readings=readings,
            evidence=self.evidence,
            pushes=pushes,
            band=self.band,
            stack=self,
        )

    @cached_property
    def band(self) -> Callable[[float], Band]:
        """The verdict thresholds for an error rate, as measured on the held-out rows."""
        return cache(partial(measured_band, np.array(self.held_out), np.array(self.labels)))


def _calibration(scores: Floats, labels: Ints) -> tuple[float, float]:
    """Platt's slope and shift. A slope below zero would only learn the folds' own noise."""
    centred = scores - scores.mean()
    [slope], shift = fit_logistic(centred[:, None], labels, np.ones(1), np.ones(1))
    if slope < MIN_SLOPE:
        slope, shift = MIN_SLOPE, float(np.log(labels.mean() / (1 - labels.mean())))
    return float(slope), float(shift - slope * scores.mean())
