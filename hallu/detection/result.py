"""What a check returns."""

from dataclasses import dataclass, field
from typing import Literal

Verdict = Literal["hallucinated", "genuine", "unsure", "unscorable"]

DEFAULT_ERROR_RATE = 0.1


@dataclass(frozen=True, kw_only=True)
class Check:
    """The verdict on one response, and the grounds for it.

    Attributes:
        score: Higher means more likely hallucinated. None if unscorable.
        probability: Of hallucination. None unless it is calibrated for the evidence given.
        reason: The verdict's grounds, what it is worth, and any warnings, in sentences.
        evidence: What the score used, of "question", "labelled", "samples", "reference", "context".
        scores: Each detector's own score, for those that had their evidence.
        sentences: For each sentence judged: `text`, `start`, `end`, `status` ("supported",
            "unsupported" or "contradicted") and `evidence`.
        paper: The paper's `r`, `n`, `p`, `verdict`, `score_hallucinated`, `score_genuine` and
            `test_accuracy`, if the study is analysed.
        warnings: Those sentences of `reason` that call for care.
    """

    verdict: Verdict
    score: float | None = None
    probability: float | None = None
    reason: str
    keywords: list[str] = field(default_factory=list)
    detector: str
    evidence: list[str] = field(default_factory=list)
    scores: dict[str, float] = field(default_factory=dict)
    sentences: list[dict[str, object]] = field(default_factory=list)
    paper: dict[str, object] | None = None
    warnings: list[str] = field(default_factory=list)
