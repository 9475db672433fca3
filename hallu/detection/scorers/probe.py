"""The supervised probe: a logistic regression on a reader's hidden states."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from hallu import progress
from hallu.arrays import Singles
from hallu.detection import surprise
from hallu.detection.protocol import Case, Labelled, Reading, State, prefixed
from hallu.detection.reader import STAND_IN, Reader
from hallu.detection.toolkit import Toolkit
from hallu.models.traces import MIDDLE_LAYER
from hallu.phrases import CLASS_NAMES

# From half to three quarters of the depth: later layers are busy with the next token.
LAYERS = slice(MIDDLE_LAYER, MIDDLE_LAYER + 3)
INVERSE_PENALTY = 5.0


class Probe:
    """Its score is the probe's alone. The reader's token probabilities go along as signals."""

    name = "probe"
    version = 1
    evidence = ()

    def __init__(self, reader: Reader | None = None) -> None:
        self.state: State = {"reader": asdict(reader or Reader(STAND_IN))}

    @property
    def reader(self) -> Reader:
        return Reader(**self.state["reader"])

    def fit(self, training: Labelled, tools: Toolkit) -> None:
        from sklearn.linear_model import LogisticRegression

        states = self._states(training.cases, tools)
        centre, spread = states.mean(0), (states.std(0) + 1e-6) * states.shape[1] ** 0.5
        model = LogisticRegression(C=INVERSE_PENALTY, tol=1e-4, max_iter=500)
        model.fit((states - centre) / spread, training.labels)
        self.state = {
            "reader": self.state["reader"],
            "revision": self.reader.revision,
            "centre": centre,
            "weights": (model.coef_[0] / spread).astype(np.float32),
            "intercept": float(model.intercept_[0]),
        }

    def read(self, cases: Sequence[Case], tools: Toolkit) -> list[Reading | None]:
        state, reader = self.state, self.reader
        if "weights" not in state:
            return [None] * len(cases)
        if state["revision"] != reader.revision:
            progress.warn(
                f"The probe is left out: it was fitted on another revision of {reader.model}. "
                "Fit the detector again."
            )
            return [None] * len(cases)
        found = (self._states(cases, tools) - state["centre"]) @ state["weights"]
        readings: list[Reading | None] = []
        for case, tokens, own in zip(cases, reader.logprobs(cases, tools), found, strict=True):
            score = float(own) + state["intercept"]
            like = CLASS_NAMES[int(score > 0)]
            summary = f"The reader's states are more like those of the {like} responses."
            signals = surprise.signals(case, tokens) if tokens.logprobs else {}
            readings.append(Reading(score, summary, prefixed("reader", score=score, **signals)))
        return readings

    def _states(self, cases: Sequence[Case], tools: Toolkit) -> Singles:
        return self.reader.states(cases, tools, LAYERS).reshape(len(cases), -1)
