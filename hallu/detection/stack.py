"""A calibrated logistic model over the scorers' signals for one set of evidence.

It starts from the ready-made detector's log-odds, and leaves them as far as its labels justify.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from hallu.arrays import Floats, Ints
from hallu.detection import ready_made
from hallu.detection.calibration import language_of
from hallu.detection.estimate import Estimate
from hallu.detection.folds import unseen_folds
from hallu.detection.logistic import fit_logistic, log_loss
from hallu.detection.protocol import Evidence, Readings, signals_of
from hallu.detection.thresholds import Band, measured_band
from hallu.settings import Settings

# The name of the ready-made detector's log-odds among the signals.
START = "ready-made"
# A scorer's own score, and the text models' opinions, are trusted sooner than any single signal.
TRUSTED = (".score", ".words", ".states")
# For trusted signals and for the rest, once standardised. The first keeps the order of the start.
PENALTIES = ((1e6, 1e6), (10.0, 300.0), (2.0, 100.0), (2.0, 30.0), (2.0, 10.0), (2.0, 3.0))
# The log loss that the others must save on held-out rows to count as much as the first.
# Under `FEW_ROWS` it grows, since so few can favour a worse ranking by luck.
START_ADVANTAGE = 2.0
FEW_ROWS = 100
START_PENALTY = 2.0
INTERCEPT_PENALTY = 0.5
MIN_SLOPE = 0.02


@dataclass(frozen=True)
class Stack:
    """Log-odds of hallucination are `intercept` plus the weighted signals.

    Attributes:
        held_out: The log-odds of its training rows. Each row's label had no part in the weights,
            the penalties or the calibration that gave them.
        means: Of the training rows' signals. They stand in for any that a response lacks.
        scorers: The names of those whose signals it weighs.
        language: Of the ready-made detector that it started from.
    """

    evidence: list[Evidence]
    weights: dict[str, float]
    intercept: float
    held_out: list[float]
    labels: list[int]
    means: dict[str, float]
    scorers: list[str]
    language: str

    @classmethod
    def fit(
        cls,
        evidence: list[Evidence],
        readings: Sequence[Readings],
        labels: Ints,
        groups: Ints,
        settings: Settings,
    ) -> Self:
        language = language_of(settings)
        rows = [_inputs(signals_of(each), evidence, language) for each in readings]
        names = list(dict.fromkeys(name for row in rows for name in row))
        x = np.array([[row.get(name, np.nan) for name in names] for row in rows])
        centre = np.nanmean(x, 0)
        x = np.where(np.isnan(x), centre, x)
        spread = np.maximum(x.std(0), 0.05)
        start = _starting_weights(names)
        design = np.column_stack([(x - centre) / spread, np.ones(len(x))])
        prior = np.append(start * spread, start @ centre)
        found = _Regression(design, labels, unseen_folds(groups, settings.seed), names, prior)
        *scaled, intercept = found.calibrated()
        weights = np.array(scaled) / spread
        scorers = {
            s for row in readings for s, r in row.items() if not r.signals.keys().isdisjoint(names)
        }
        return cls(
            evidence,
            dict(zip(names, weights.tolist(), strict=True)),
            float(intercept - weights @ centre),
            np.round(found.held_out(), 4).tolist(),
            labels.tolist(),
            dict(zip(names, centre.tolist(), strict=True)),
            sorted(scorers),
            language,
        )

    def log_odds(self, signals: dict[str, float]) -> float:
        known = self.means | _inputs(signals, self.evidence, self.language)
        return self.intercept + sum(weight * known[name] for name, weight in self.weights.items())

    def estimate(self, readings: Readings) -> Estimate:
        signals = signals_of(readings)
        shares = ready_made.weigh(_of_kinds(signals, self.evidence), self.language)[0]

        def push(name: str) -> float:
            as_start = self.weights.get(START, 0) * shares.get(name, 0) * signals[name]
            return as_start + self.weights[name] * (signals[name] - self.means[name])

        return Estimate(
            self.log_odds(signals),
            made_by="stack",
            readings=readings,
            evidence=self.evidence,
            pushes={
                scorer: sum(push(name) for name in reading.signals if name in self.weights)
                for scorer, reading in readings.items()
                if scorer in self.scorers
            },
            band=self.band,
        )

    def band(self, error_rate: float) -> Band:
        """The verdict thresholds for an error rate."""
        if error_rate not in self._bands:
            self._bands[error_rate] = self.band_from(np.arange(len(self.labels)), error_rate)
        return self._bands[error_rate]

    def band_from(self, rows: Ints, error_rate: float) -> Band:
        """Measured on these held-out rows, and as wide as the start's unless they refute that."""
        leading = [kind for kind in ready_made.KINDS if kind in self.evidence]
        presumed = ready_made.band(self.language, leading[-1], error_rate) if leading else None
        scores, labels = np.array(self.held_out)[rows], np.array(self.labels)[rows]
        return measured_band(scores, labels, error_rate, presumed)

    @cached_property
    def _bands(self) -> dict[float, Band]:
        return {}


class _Regression:
    """Nested cross-validation. The inner folds are the outer ones, so fits are shared."""

    def __init__(
        self, design: Floats, labels: Ints, folds: Ints, names: list[str], prior: Floats
    ) -> None:
        self._design, self._labels, self._folds, self._prior = design, labels, folds, prior
        self._has_start = START in names
        trusted = [name.endswith(TRUSTED) for name in names]
        self._penalties = [
            np.append(
                np.where(np.array(names) == START, START_PENALTY, np.where(trusted, *pair)),
                INTERCEPT_PENALTY,
            )
            for pair in (PENALTIES if self._has_start else PENALTIES[1:])
        ]
        self._fits: dict[frozenset[int], Floats] = {}

    def held_out(self) -> Floats:
        found = np.empty(len(self._labels))
        for fold in np.unique(self._folds):
            found[self._folds == fold] = self._design[self._folds == fold] @ self.calibrated(fold)
        return found

    def calibrated(self, *left_out: int) -> Floats:
        """Weights from the other folds: each penalty's, averaged by how well it predicts."""
        kept = ~np.isin(self._folds, left_out)
        scores = np.empty((len(kept), len(self._penalties)))
        for fold in np.unique(self._folds[kept]):
            held = self._folds == fold
            scores[held] = self._design[held] @ self._without(*left_out, fold).T
        scores, labels = scores[kept], self._labels[kept]
        losses = np.array([log_loss(column, labels) for column in scores.T])
        losses[0] -= START_ADVANTAGE * max(1, FEW_ROWS / len(kept)) * self._has_start
        shares = np.exp(losses.min() - losses)
        shares /= shares.sum()
        weights: Floats = shares @ self._without(*left_out)
        if not kept.any():
            return weights
        slope, shift = _calibration(scores @ shares, labels)
        return np.append(slope * weights[:-1], slope * weights[-1] + shift)

    def _without(self, *folds: int) -> Floats:
        """The weights under each penalty, shape (penalties, signals + 1)."""
        if (key := frozenset(folds)) not in self._fits:
            kept = ~np.isin(self._folds, folds)
            guesses = self._without(*folds[:-1]) if folds else [self._prior] * len(self._penalties)
            x, labels = self._design[kept], self._labels[kept]
            self._fits[key] = np.array(
                [
                    fit_logistic(x, labels, self._prior, penalties, guess)
                    for penalties, guess in zip(self._penalties, guesses, strict=True)
                ]
            )
        return self._fits[key]


def _of_kinds(signals: dict[str, float], evidence: Sequence[Evidence]) -> dict[str, float]:
    prefixes = tuple(f"{kind}." for kind in ("response", *evidence))
    return {name: value for name, value in signals.items() if name.startswith(prefixes)}


def _inputs(
    signals: dict[str, float], evidence: Sequence[Evidence], language: str
) -> dict[str, float]:
    own = _of_kinds(signals, evidence)
    if shares := ready_made.weigh(own, language)[0]:
        own[START] = sum(share * own[name] for name, share in shares.items())
    return own


def _starting_weights(names: list[str]) -> Floats:
    """Labelled responses to the same question are evidence that the ready-made detector lacks."""
    start = {START: 1.0, "labelled.score": 0.5 if START in names else 1.0}
    return np.array([start.get(name, 0.0) for name in names])


def _calibration(scores: Floats, labels: Ints) -> tuple[float, float]:
    """Platt's slope and shift. A slope below zero would only learn the folds' own noise."""
    design = np.column_stack([scores - scores.mean(), np.ones(len(scores))])
    slope, middle = fit_logistic(design, labels, np.array([1, scores.mean()]), np.array([10, 0.5]))
    if slope < MIN_SLOPE:
        slope, middle = MIN_SLOPE, np.log((labels.sum() + 0.5) / ((1 - labels).sum() + 0.5))
    return float(slope), float(middle - slope * scores.mean())
