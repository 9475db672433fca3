"""A calibrated model over the signals of one mix of evidence, and its band of doubt."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import expit

from hallu.arrays import Floats, Ints
from hallu.detection.folds import splits, unseen_folds
from hallu.detection.logistic import fit_logistic
from hallu.detection.protocol import Evidence
from hallu.detection.result import Verdict

# Tried from the strongest down, on standardised signals.
PENALTIES = (100.0, 30.0, 10.0, 3.0)
# A detector's own score, and the text models' opinions, are trusted sooner than any single signal.
TRUSTED = (".score", ".words", ".states")
TRUSTED_PENALTY = 2.0
MIN_SLOPE = 0.02


@dataclass(frozen=True)
class Stack:
    """Log-odds of hallucination. `held_out` are those of its training rows, from other folds."""

    evidence: list[Evidence]
    weights: dict[str, float]
    intercept: float
    held_out: list[float]
    labels: list[int]

    @classmethod
    def fit(
        cls,
        evidence: list[Evidence],
        names: list[str],
        x: Floats,
        labels: Ints,
        groups: Ints,
        seed: int,
    ) -> Self:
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
        )

    def log_odds(self, signals: dict[str, float]) -> float:
        return self.intercept + sum(weight * signals[name] for name, weight in self.weights.items())

    def verdict(self, log_odds: float, error_rate: float) -> Verdict:
        genuine, hallucinated = self.band(error_rate)
        if log_odds >= hallucinated:
            return "hallucinated"
        return "genuine" if log_odds <= genuine else "unsure"

    def band(self, error_rate: float) -> tuple[float, float]:
        """Log-odds up to the first mean genuine, from the second hallucinated; between is unsure.

        Each side is as wide as it can be while, on held-out rows, at most `error_rate` of its
        verdicts are wrong. One error is added, so that a few lucky rows do not make a side.
        """
        if error_rate not in self._bands:
            scores, labels = np.array(self.held_out), np.array(self.labels)
            edges = _edge(-scores, labels == 1, error_rate), _edge(scores, labels == 0, error_rate)
            self._bands[error_rate] = -edges[0], edges[1]
        return self._bands[error_rate]

    @cached_property
    def _bands(self) -> dict[float, tuple[float, float]]:
        return {}


def _calibration(scores: Floats, labels: Ints) -> tuple[float, float]:
    """Platt's slope and shift. A slope below zero would only learn the folds' own noise."""
    centred = scores - scores.mean()
    [slope], shift = fit_logistic(centred[:, None], labels, np.ones(1), np.ones(1))
    if slope < MIN_SLOPE:
        slope, shift = MIN_SLOPE, float(np.log(labels.mean() / (1 - labels.mean())))
    return float(slope), float(shift - slope * scores.mean())


def _edge(scores: Floats, wrong: Ints, error_rate: float) -> float:
    order = np.argsort(-scores, kind="stable")
    ranked = scores[order]
    errors = (np.cumsum(wrong[order]) + 1) / (np.arange(len(order)) + 2)
    last_of_ties = np.append(ranked[1:] < ranked[:-1], True)
    # A verdict must also be clearly the likelier one, however many sure ones could carry it.
    likely = 1 - expit(ranked) <= min(0.5, 3 * error_rate)
    allowed = ranked[(errors <= error_rate) & last_of_ties & likely & (ranked > 0)]
    return float(allowed.min()) if len(allowed) else np.inf
