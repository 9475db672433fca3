"""What a check returns."""

from dataclasses import dataclass, field
from typing import Any, Literal

from hallu.errors import HalluError

Verdict = Literal["hallucinated", "genuine", "unsure", "unscorable"]

DEFAULT_ERROR_RATE = 0.1
MODEL_IDENTITY_CAVEAT = (
    "This study's labels say which model wrote a text, so a verdict means \"resembles that "
    "model's responses\", not true or false."
)


@dataclass(frozen=True, kw_only=True)
class Check:
    """The verdict on one response, and the reason for it.

    Attributes:
        score: Higher means more likely hallucinated. None if unscorable.
        probability: Of hallucination. None unless it is calibrated for the evidence given.
        reason: What decided, how reliable that is, and any warnings, in sentences.
        evidence: What the score used, of "question", "labelled", "samples", "reference", "context".
        detector: "evidence" for the ready-made detector, "combined" for a fitted one, and
            "judge" where a second opinion decided.
        scores: Each scorer's own score, for those that had their evidence.
        spans: The doubted stretches: `start`, `end`, `text`, `status` ("unsupported" or
            "contradicted"), `probability`, `evidence`, and the index of its `passage`.
        least_sure: With token probabilities, the words that the model was least sure of: `start`,
            `end`, `text`, and the `probability` that it gave them.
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
    spans: list[dict[str, Any]] = field(default_factory=list)
    sentences: list[dict[str, object]] = field(default_factory=list)
    paper: dict[str, object] | None = None
    warnings: list[str] = field(default_factory=list)
    least_sure: list[dict[str, Any]] = field(default_factory=list)


def require_error_rate(error_rate: float) -> None:
    if not 0 < error_rate <= 0.5:
        raise HalluError(f"The error rate is {error_rate}. Use a share above 0 and up to 0.5.")
