"""Logistic regression that starts from a prior opinion, so that a few labels refine it."""

import numpy as np

from hallu.arrays import Floats, Ints

TOLERANCE = 1e-3


def fit_logistic(
    x: Floats, labels: Ints, prior: Floats, penalties: Floats, guess: Floats | None = None
) -> Floats:
    """The weights that minimise log loss + ½·Σ penalty·(weight − prior)².

    An intercept is a column of ones. A `guess` near the answer only saves steps.
    """

    def loss(weights: Floats) -> float:
        return log_loss(x @ weights, labels) + float(penalties @ (weights - prior) ** 2 / 2)

    weights = prior if guess is None else guess
    reached = loss(weights)
    for _ in range(50):
        p = 0.5 + 0.5 * np.tanh(x @ weights / 2)
        gradient = x.T @ (p - labels) + penalties * (weights - prior)
        step = np.linalg.solve((x.T * (p * (1 - p))) @ x + np.diag(penalties), gradient)
        # Newton's step can overshoot where the classes nearly separate.
        while (after := loss(weights - step)) > reached and np.abs(step).max() > TOLERANCE:
            step /= 2
        weights, reached = weights - step, after
        if np.abs(step).max() <= TOLERANCE:
            break
    return weights


def log_loss(log_odds: Floats, labels: Ints) -> float:
    """Summed over the rows."""
    return float((np.logaddexp(0, log_odds) - labels * log_odds).sum())
