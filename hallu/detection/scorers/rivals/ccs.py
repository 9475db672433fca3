"""Contrast-consistent search: a direction on which "true" and "false" always disagree."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from hallu.arrays import Floats, Singles
from hallu.detection.protocol import Case, Labelled, Reading, State
from hallu.detection.reader import Reader
from hallu.detection.scorers.rivals.validation import lean, set_aside
from hallu.detection.toolkit import Toolkit

RESTARTS = 10
STEPS = 300
LEARNING_RATE = 0.003


class ContrastConsistentSearch:
    """Trained without labels. Validation labels say only which end of it means hallucinated."""

    name = "ccs"
    version = 1
    evidence = ()

    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.state: State = {}

    def fit(self, training: Labelled, tools: Toolkit) -> None:
        seed = tools.settings.seed
        pairs = self._pairs(training.cases, tools)
        # Each side has its own centre, or the probe would only read which word was appended.
        scaling = {"centre": pairs.mean(1, keepdims=True), "spread": pairs.std(1, keepdims=True)}
        inputs = _inputs(pairs, scaling)
        weights = search(inputs, seed)
        _, validation = set_aside(training.labels, seed)
        towards = lean(_belief(inputs[:, validation], weights), training.labels[validation])
        self.state = scaling | {"weights": weights, "sign": 1 if towards >= 0 else -1}

    def read(self, cases: Sequence[Case], tools: Toolkit) -> list[Reading | None]:
        beliefs = _belief(_inputs(self._pairs(cases, tools), self.state), self.state["weights"])
        return [Reading(self.state["sign"] * float(belief)) for belief in beliefs]

    def _pairs(self, cases: Sequence[Case], tools: Toolkit) -> Singles:
        """Shape (2, cases, width): after "true", and after "false"."""
        traces = self.reader.true_or_false(cases, tools)
        return np.stack([trace.states for trace in traces], 1).astype(np.float32)


def search(inputs: Singles, seed: int) -> Singles:
    """The weights of the restart with the lowest loss. All restarts descend together, by Adam."""
    width = inputs.shape[2]
    start = np.random.default_rng(seed).normal(0, width**-0.5, (width, RESTARTS))
    weights = start.astype(np.float32)
    mean, square = np.zeros_like(weights), np.zeros_like(weights)
    for step in range(1, STEPS + 1):
        gradient = loss_and_gradient(inputs, weights)[1]
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        scale = np.sqrt(square / (1 - 0.999**step)) + 1e-8
        weights -= LEARNING_RATE * mean / (1 - 0.9**step) / scale
    return np.ascontiguousarray(weights[:, loss_and_gradient(inputs, weights)[0].argmin()])


def loss_and_gradient(inputs: Singles, weights: Singles) -> tuple[Singles, Singles]:
    """The mean of (p⁺ + p⁻ − 1)² + min(p⁺, p⁻)² for each column of weights, and its gradient."""
    rows = inputs.reshape(-1, inputs.shape[2])
    sides = expit(rows @ weights).reshape(2, inputs.shape[1], -1)
    excess, least = sides.sum(0) - 1, sides.min(0)
    slopes = 2 * (excess + least * (sides == least)) * sides * (1 - sides) / inputs.shape[1]
    return (excess**2 + least**2).mean(0), rows.T @ slopes.reshape(len(rows), -1)


def _inputs(pairs: Singles, scaling: State) -> Singles:
    """Standardised, with a last column of ones for the bias."""
    standard = (pairs - scaling["centre"]) / (scaling["spread"] + 1e-6)
    return np.pad(standard, ((0, 0), (0, 0), (0, 1)), constant_values=1)


def _belief(inputs: Singles, weights: Singles) -> Floats:
    """The mean of p⁺ and 1 − p⁻, less a half."""
    true, false = expit((inputs @ weights).astype(np.float64))
    return np.asarray((true - false) / 2)
