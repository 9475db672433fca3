"""EigenScore: how much room a question's answers take up among the reader's hidden states."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hallu.arrays import Floats
from hallu.detection.protocol import Case, Reading
from hallu.detection.reader import Reader
from hallu.detection.scorers.rivals.answers import answer_sets
from hallu.detection.toolkit import Toolkit
from hallu.models.traces import MIDDLE_LAYER

RIDGE = 0.001


@dataclass(frozen=True)
class EigenScore:
    reader: Reader
    name = "eigenscore"
    version = 1
    evidence = ("samples",)

    def read(self, cases: Sequence[Case], tools: Toolkit) -> list[Reading | None]:
        sets, answers = answer_sets(cases)
        traces = dict(zip(answers, self.reader.traces(answers, tools), strict=True))
        states = ([traces[answer].states[MIDDLE_LAYER] for answer in own] for own in sets)
        return [Reading(mean_log_eigenvalue(np.array(own, np.float64))) for own in states]


def mean_log_eigenvalue(states: Floats) -> float:
    """Of the Gram matrix of the rows, each centred on its own mean, plus `RIDGE`·I."""
    centred = states - states.mean(1, keepdims=True)
    eigenvalues = np.linalg.eigvalsh(centred @ centred.T).clip(min=0)
    return float(np.log(eigenvalues + RIDGE).mean())
