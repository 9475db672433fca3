"""How well a fitted detector did with each set of evidence."""

from collections.abc import Sequence
from dataclasses import dataclass

from hallu.phrases import listed, ranged

EVIDENCE_NAMES = {
    "question": "the question",
    "labelled": "labelled responses to that question",
    "samples": "other samples",
    "reference": "a reference answer",
    "context": "a source text",
    "tokens": "token probabilities",
    "reader": "a reader model's states",
}


@dataclass(frozen=True)
class Quality:
    """`measured_by` is "test", or "cross-validation" where the test rows cannot tell.

    `verdicts_given` and `verdicts_wrong` are shares at the default error rate, on responses that
    had no part in setting the thresholds.
    """

    evidence: list[str]
    measured_by: str
    responses: int
    auroc: float | None = None
    auroc_low: float | None = None
    auroc_high: float | None = None
    balanced_accuracy: float | None = None
    verdicts_given: float | None = None
    verdicts_wrong: float | None = None

    def __str__(self) -> str:
        if self.auroc is None or self.auroc_low is None or self.auroc_high is None:
            return "There are too few randomly drawn labels to say how good the detector is."
        how = "test" if self.measured_by == "test" else "cross-validated"
        return (
            f"With {describe_evidence(self.evidence)}, the detector scored AUROC "
            f"{ranged(self.auroc, self.auroc_low, self.auroc_high)} on {self.responses:,} {how} "
            "responses."
        )


def describe_evidence(evidence: Sequence[str], last: str = "and") -> str:
    return listed([EVIDENCE_NAMES[kind] for kind in evidence], last) or "the response alone"
