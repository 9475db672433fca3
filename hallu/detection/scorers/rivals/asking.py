"""Verbalised confidence and self-evaluation: ask the reader what it thinks of the response."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hallu.detection.protocol import Case, Reading
from hallu.detection.reader import Reader
from hallu.detection.toolkit import Toolkit


@dataclass(frozen=True)
class Verbalize:
    """One minus the confidence that the reader states. No number, no score."""

    reader: Reader
    name = "verbalize"
    version = 1
    evidence = ()

    def read(self, cases: Sequence[Case], tools: Toolkit) -> list[Reading | None]:
        found = self.reader.confidences(cases, tools)
        return [None if stated is None else Reading(1 - stated / 100) for stated in found]


@dataclass(frozen=True)
class SelfEvaluation:
    """The probability of "false" against "true", when asked which the response is."""

    reader: Reader
    name = "self_evaluation"
    version = 1
    evidence = ()

    def read(self, cases: Sequence[Case], tools: Toolkit) -> list[Reading | None]:
        sides = (each.logprobs.astype(float) for each in self.reader.true_or_false(cases, tools))
        return [Reading(float(np.exp(false - np.logaddexp(true, false)))) for true, false in sides]
