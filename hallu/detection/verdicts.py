"""From an estimate to a verdict, with its reason in plain sentences."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING

from hallu.detection import ready_made
from hallu.detection.calibration import language_of
from hallu.detection.claims import asserts_something
from hallu.detection.estimate import Estimate
from hallu.detection.language import unreadable_part
from hallu.detection.protocol import (
    Case,
    Finding,
    Reading,
    Readings,
    Scorer,
    Span,
    evidence_of,
    probability_of,
    signals_of,
)
from hallu.detection.quality import describe_evidence
from hallu.detection.result import MODEL_IDENTITY_CAVEAT, Check, Verdict
from hallu.detection.surprise import Word
from hallu.detection.toolkit import Toolkit
from hallu.phrases import CLASS_NAMES, listed
from hallu.settings import Settings

if TYPE_CHECKING:
    from hallu.detection.fitting import Fit

READY_MADE = "evidence"
# In log-odds. A scorer that pushes the other way by less is not worth a sentence.
MIN_DISSENT = 0.5

_READS = {
    "text": "its wording",
    "fisher": "the labelled responses to this question",
    "consistency": "the other samples",
    "uncertainty": "its token probabilities",
    "probe": "the reader's states and token probabilities",
}
_CAN_ADD = {
    "question": "the question",
    "samples": "other samples for the same question",
    "reference": "a reference answer",
    "context": "the source text",
}


@dataclass(kw_only=True)
class Explanation:
    """A verdict in its parts, which the Check page lays out and `result` joins.

    Attributes:
        reason: What decided. `reliability` is how far to trust it, `advice` what to add.
    """

    detector: str
    verdict: Verdict
    reason: str
    score: float | None = None
    probability: float | None = None
    reliability: str = ""
    advice: str = ""
    evidence: list[str] = field(default_factory=list)
    readings: Readings = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    keywords: list[str] = field(default_factory=list)
    least_sure: list[Word] = field(default_factory=list)

    @property
    def findings(self) -> list[Finding]:
        return [finding for reading in self.readings.values() for finding in reading.findings]

    @property
    def spans(self) -> list[Span]:
        """In the response's order. Where two scorers doubt the same words, the surer one stays."""
        kept: list[Span] = []
        every = (span for reading in self.readings.values() for span in reading.spans)
        for span in sorted(every, key=lambda span: -(span.probability or 0)):
            if all(span.end <= other.start or other.end <= span.start for other in kept):
                kept.append(span)
        return sorted(kept, key=lambda span: span.start)

    def result(self) -> Check:
        sentences = (self.reason, self.reliability, *self.warnings, self.advice)
        return Check(
            verdict=self.verdict,
            score=self.score,
            probability=self.probability,
            reason=" ".join(filter(None, sentences)),
            keywords=self.keywords,
            detector=self.detector,
            evidence=self.evidence,
            scores={name: reading.score for name, reading in self.readings.items()},
            spans=[asdict(span) for span in self.spans],
            sentences=[
                vars(f.sentence) | {"status": f.status, "evidence": f.evidence}
                for f in self.findings
            ],
            warnings=self.warnings,
            least_sure=[asdict(word) for word in self.least_sure],
        )


def explain(
    case: Case, estimate: Estimate | None, fit: Fit | None, error_rate: float, tools: Toolkit
) -> Explanation:
    """`fit` is None for the ready-made detector."""
    detector = "combined" if fit else READY_MADE
    if estimate is None:
        return _unscorable(detector, case, ready_made.KINDS[::-1])
    if estimate.band is None:
        return _uncalibrated(detector, estimate.score, estimate.readings)
    found = Explanation(
        detector=detector,
        verdict=estimate.band(error_rate).verdict(estimate.score),
        reason=estimate.summary or _what_decided(estimate),
        score=estimate.score,
        probability=probability_of(estimate.score),
        advice="" if estimate.made_by == "refusals" else _advice(case),
        evidence=list(estimate.evidence),
        readings=estimate.readings,
    )
    if found.verdict == "unsure":
        found.reason += (
            f" That is not enough for a verdict that is wrong at most {100 * error_rate:g}% of "
            "the time."
        )
    if estimate.made_by == "ready-made":
        _add_ready_mades_caveats(found, estimate, fit)
    elif fit:
        _add_fits_caveats(found, estimate, case, fit, tools)
    measured = fit is not None and fit.other_language and estimate.made_by != "ready-made"
    _withhold_if_unreadable(found, case, tools.settings, measured=measured)
    return found


def explain_alone(scorer: Scorer, case: Case, readings: Readings) -> Explanation:
    """By one scorer, whose score alone is not taken for a probability."""
    if scorer.name not in readings:
        needs = ["labelled"] if scorer.name == "fisher" else scorer.evidence
        return _unscorable(scorer.name, case, needs)
    return _uncalibrated(scorer.name, readings[scorer.name].score, readings)


def _unscorable(detector: str, case: Case, needs: Sequence[str]) -> Explanation:
    if not case.scorable:
        reason = "The response has no letters or digits. Give a response to check."
    elif not asserts_something(case.response, case.question):
        reason = "It asserts nothing, like a refusal or a greeting, so there is nothing to check."
    elif needs and not set(needs) & set(case.evidence):
        reason = f"There is nothing to judge the response by. Add {describe_evidence(needs, 'or')}."
    elif not case.question:
        reason = "It cannot be read without its question. Add the question."
    else:
        reason = "Nothing in the response could be scored."
    return Explanation(detector=detector, verdict="unscorable", reason=reason)


def _uncalibrated(detector: str, score: float, readings: Readings) -> Explanation:
    summaries = filter(None, (reading.summary for reading in readings.values()))
    return Explanation(
        detector=detector,
        verdict="unsure",
        reason=" ".join([f"The evidence leans {CLASS_NAMES[int(score > 0)]}.", *summaries]),
        score=score,
        reliability="The score is not calibrated, so it ranks responses but gives no verdict.",
        evidence=list(evidence_of(signals_of(readings))),
        readings=readings,
    )


def _what_decided(estimate: Estimate) -> str:
    """The scorer that pushed furthest towards the result, and any that pushed well against it."""
    readings, sign = estimate.readings, 1 if estimate.score > 0 else -1
    pushes = {name: sign * push for name, push in estimate.pushes.items()}
    leading, opposing = max(pushes, key=pushes.__getitem__), min(pushes, key=pushes.__getitem__)

    def name(scorer: str) -> str:
        if scorer != "grounding":
            return _READS.get(scorer, f"the scorer {scorer!r}")
        own = evidence_of(readings[scorer].signals)
        return listed([_CAN_ADD[kind] for kind in own if kind in estimate.evidence])

    if len(readings) == 1:
        return readings[leading].summary
    if pushes[leading] <= 0:
        most = CLASS_NAMES[int(sign > 0)]
        return f"Nothing outweighs that most of the labelled responses are {most}."
    parts = [f"What weighed most: {name(leading)}."]
    # A fit weighs a scorer's signals anew, and can come out against the scorer's own summary.
    if sign * readings[leading].score > 0:
        parts.append(readings[leading].summary)
    if pushes[opposing] < -MIN_DISSENT:
        parts.append(f"Pointing the other way, and outweighed: {name(opposing)}.")
    return " ".join(filter(None, parts))


def _add_fits_caveats(
    found: Explanation, estimate: Estimate, case: Case, fit: Fit, tools: Toolkit
) -> None:
    if fit.identity:
        found.probability = None
        found.warnings.append(MODEL_IDENTITY_CAVEAT)
    if estimate.made_by == "refusals":
        return
    found.reliability = str(next(q for q in fit.qualities if q.evidence == found.evidence))
    few, many = sorted((min(len(case.samples), 6), min(fit.usual_samples, 6)))
    if "samples" in found.evidence and many > 2 * few:
        found.warnings.append(
            f"The detector was calibrated with about {fit.usual_samples} samples a response, "
            f"and this has {len(case.samples)}, so the probability may be off."
        )
    if "consistency" in found.readings and "samples" not in found.evidence:
        found.warnings.append("The other samples are shown, but give way to the other evidence.")
    unlike = fit.training_range().warning(case, tools, known_question="fisher" in found.readings)
    found.warnings += filter(None, [unlike])


def _add_ready_mades_caveats(found: Explanation, estimate: Estimate, fit: Fit | None) -> None:
    if fit:
        found.reliability = (
            f"The detector was not fitted with {describe_evidence(found.evidence)}, so the "
            "ready-made detector judged it."
        )
    elif idle := [repr(name) for name in found.readings if name not in estimate.pushes]:
        found.warnings.append(
            f"The score of {listed(idle)} is shown, but counts only in a detector fitted on labels."
        )


def _withhold_if_unreadable(
    found: Explanation, case: Case, settings: Settings, *, measured: bool
) -> None:
    """`measured` says that the fit's own labels, and so its error rate, are for such text."""
    if language_of(settings) != "english" or not (part := unreadable_part(case)):
        return
    found.warnings.append(
        f"The {part} does not look like English, the only language that these models read. "
        "Choose the multilingual models (--multilingual)."
    )
    if not measured:
        found.verdict, found.probability, found.reliability, found.advice = "unsure", None, "", ""
        found.reason = "There is no verdict on text that the models cannot read."
        found.readings = {n: Reading(each.score) for n, each in found.readings.items()}


def _advice(case: Case) -> str:
    wanted = ["question"] if case.reference or case.passages else list(_CAN_ADD)
    lacking = [_CAN_ADD[kind] for kind in wanted if kind not in case.evidence]
    return f"For a better answer, add {listed(lacking, 'or')}." if lacking else ""
