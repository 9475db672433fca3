"""Logistic regression that starts from a prior opinion, so that a few labels refine it."""

import numpy as np

from hallu.arrays import Floats, Ints


def fit_logistic(x: Floats, labels: Ints, prior: Floats, penalties: Floats) -> tuple[Floats, float]:
    """Weights and intercept that minimise log loss + ½·Σ penalty·(weight − prior)²."""
    from scipy.special import expit

    design = np.column_stack([x, np.ones(len(x))])
    prior, penalties = np.append(prior, 0.0), np.append(penalties, 0.1)

    def loss(weights: Floats) -> float:
        z = design @ weights
        return float(
            (np.logaddexp(0, z) - labels * z).sum() + penalties @ (weights - prior) ** 2 / 2
        )

    weights = np.zeros_like(prior)
    for _ in range(50):
        p = expit(design @ weights)
        gradient = design.T @ (p - labels) + penalties * (weights - prior)
        step = np.linalg.solve((design.T * (p * (1 - p))) @ design + np.diag(penalties), gradient)
        # Newton's step can overshoot where the classes nearly separate.
        while np.abs(step).max() > 1e-6 and loss(weights - step) > loss(weights):
            step /= 2
        weights = weights - step
        if np.abs(step).max() <= 1e-6:
            break
    return weights[:-1], float(weights[-1])
