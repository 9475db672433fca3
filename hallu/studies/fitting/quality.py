"""What a fitted detector is worth with each mix of evidence. Pages read this without a model."""

from collections.abc import Sequence
from dataclasses import dataclass

from hallu.errors import HalluError
from hallu.phrases import listed
from hallu.store import results
from hallu.store.studies import StudyRecord

# Raise this when a signal changes meaning: older fits then ask to be refitted.
SIGNALS_VERSION = 1

EVIDENCE_NAMES = {
    "question": "the question",
    "labelled": "labelled responses to that question",
    "samples": "other samples",
    "reference": "a reference answer",
    "context": "a source text",
}


@dataclass(frozen=True)
class Quality:
    """`measured_by` is "test", or "cross-validation" where the test rows cannot tell."""

    evidence: list[str]
    measured_by: str
    responses: int
    auroc: float | None = None
    auroc_low: float | None = None
    auroc_high: float | None = None
    balanced_accuracy: float | None = None

    def __str__(self) -> str:
        if self.auroc is None:
            return "There are too few randomly drawn labels to say how good the detector is."
        how = "test" if self.measured_by == "test" else "cross-validated"
        return (
            f"With {describe_evidence(self.evidence)}, the detector scored AUROC {self.auroc:.2f} "
            f"({self.auroc_low:.2f} to {self.auroc_high:.2f}) on {self.responses:,} {how} "
            "responses."
        )


def qualities(study: StudyRecord) -> list[Quality]:
    """From the least evidence to the most. Empty if the study has not been fitted."""
    with study.db.read() as tx:
        return [Quality(**found) for found in results.part(tx, study.id, "fit", "quality") or ()]


def require_error_rate(error_rate: float) -> None:
    if not 0 < error_rate <= 0.5:
        raise HalluError(f"The error rate is {error_rate}. Use a share above 0 and up to 0.5.")


def describe_evidence(evidence: Sequence[str]) -> str:
    return listed([EVIDENCE_NAMES[kind] for kind in evidence]) or "the response alone"
