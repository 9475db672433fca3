"""From scores to verdicts, with their grounds in plain sentences."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from scipy.special import expit

from hallu.detection.combined import Judgement, evidence_of
from hallu.detection.protocol import Case, Evidence, Finding, Reading
from hallu.detection.result import Check, Verdict
from hallu.phrases import listed
from hallu.studies.fitting.fitted import Fitted
from hallu.studies.fitting.quality import describe_evidence
from hallu.studies.status import MODEL_IDENTITY_CAVEAT

if TYPE_CHECKING:
    from hallu.studies.analysis.paper import PaperVerdict

_CAN_ADD = {
    "question": "the question",
    "samples": "other samples for the same question",
    "reference": "a reference answer",
    "context": "the source text",
}


@dataclass
class Explained:
    """A verdict in its parts, which the Check page lays out and `result` joins.

    Attributes:
        grounds: Why, in a sentence or two. `worth` is how far to trust it, `advice` what to add.
    """

    detector: str
    verdict: Verdict
    grounds: str
    score: float | None = None
    probability: float | None = None
    worth: str = ""
    advice: str = ""
    evidence: list[str] = field(default_factory=list)
    readings: dict[str, Reading] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    keywords: list[str] = field(default_factory=list)
    paper: "PaperVerdict | None" = None

    @property
    def findings(self) -> list[Finding]:
        return [finding for reading in self.readings.values() for finding in reading.findings]

    def result(self) -> Check:
        scores = {name: reading.score for name, reading in self.readings.items()}
        paper = None
        if self.paper:
            keys = (
                "r",
                "n",
                "p",
                "verdict",
                "score_hallucinated",
                "score_genuine",
                "test_accuracy",
            )
            paper = {key: getattr(self.paper, key) for key in keys}
            if self.paper.margin is not None:
                scores["paper"] = self.paper.margin
        return Check(
            verdict=self.verdict,
            score=self.score,
            probability=self.probability,
            reason=" ".join(filter(None, (self.grounds, self.worth, *self.warnings, self.advice))),
            keywords=self.keywords,
            detector=self.detector,
            evidence=self.evidence,
            scores=scores,
            sentences=[
                vars(f.sentence) | {"status": f.status, "evidence": f.evidence}
                for f in self.findings
            ],
            paper=paper,
            warnings=self.warnings,
        )


def unscorable(detector: str, case: Case) -> Explained:
    if not case.scorable:
        why = "The response has no letters or digits. Give a response to check."
    else:
        needs = {
            "fisher": "a question that has labelled responses in the study",
            "consistency": "other samples (--sample)",
            "grounding": "a reference answer (--reference) or a source text (--context)",
        }
        anything = (
            "a reference answer (--reference), a source text (--context) or samples (--sample)"
        )
        why = f"There is nothing to judge the response by. Give {needs.get(detector, anything)}."
    return Explained(detector, "unscorable", why)


def by_paper(paper: "PaperVerdict", *, identity: bool) -> Explained:
    cell = f"r = {paper.r}, n = {paper.n}, p = {paper.p:g}"
    grounds = paper.reason or (
        f"At {cell}, its distances have a mean log-density of {paper.score_hallucinated:.3f} under "
        f"the hallucinated class and {paper.score_genuine:.3f} under the genuine."
    )
    worth = "This cell has no test responses to say how often it is right."
    if paper.test_accuracy is not None:
        worth = f"This cell was right on {paper.test_accuracy:.0%} of the test responses."
    scored = paper.margin is not None
    return Explained(
        "paper",
        paper.verdict,
        grounds,
        paper.margin,
        worth=worth if scored else "",
        warnings=[*[MODEL_IDENTITY_CAVEAT] * (identity and scored), *paper.notes],
        keywords=list(paper.keywords),
        paper=paper,
    )


def without_labels(detector: str, case: Case, readings: dict[str, Reading]) -> Explained:
    """Scores that no labels have calibrated. A reference or source outweighs samples."""
    if not readings:
        return unscorable(detector, case)
    weights = {name: 3 if name == "grounding" else 1 for name in readings}
    score = sum(weights[name] * r.score for name, r in readings.items()) / sum(weights.values())
    lean = "hallucinated" if score > 0 else "genuine"
    return Explained(
        detector,
        "unsure",
        " ".join([f"The evidence leans {lean}.", *(r.summary for r in readings.values())]),
        score,
        worth="The score is not calibrated, so it ranks responses but gives no verdict.",
        evidence=[kind for reading in readings.values() for kind in evidence_of(reading.signals)],
        readings=readings,
    )


def by_fitted(
    fitted: Fitted, cases: Sequence[Case], detector: str, error_rate: float
) -> list[Explained]:
    """By the combined detector, or by one of its parts."""
    fitted.tools.vectors([case.response for case in cases])
    explained = []
    for case, judgement in zip(cases, fitted.detector.read(cases), strict=True):
        if judgement and detector == "combined":
            explained.append(by_judgement(fitted, case, judgement, error_rate))
        else:
            found = judgement.readings.get(detector) if judgement else None
            explained.append(without_labels(detector, case, {detector: found} if found else {}))
    return explained


def by_judgement(fitted: Fitted, case: Case, judgement: Judgement, error_rate: float) -> Explained:
    stack = judgement.stack
    verdict = stack.verdict(judgement.calibrated, error_rate)
    probability: float | None = float(expit(judgement.calibrated))
    used = [*stack.evidence, *judgement.untrained]
    strongest = next(
        judgement.readings[name]
        for name, kinds in (
            ("grounding", {"reference", "context"}),
            ("fisher", {"labelled"}),
            ("consistency", {"samples"}),
            ("text", set()),
        )
        if not kinds or kinds & set(used)
    )
    grounds = strongest.summary
    worth = str(next(quality for quality in fitted.qualities if quality.evidence == stack.evidence))
    warnings = [MODEL_IDENTITY_CAVEAT] if fitted.identity else []
    if judgement.untrained:
        probability = None
        extra = sum(judgement.signals[f"{kind}.score"] for kind in judgement.untrained)
        if verdict != ("hallucinated" if extra > 0 else "genuine"):
            verdict = "unsure"
        grounds = (
            f"The evidence leans {'hallucinated' if judgement.score > 0 else 'genuine'}. {grounds}"
        )
        warnings.append(
            f"The detector was not fitted with {describe_evidence(judgement.untrained)}, so that "
            "counts in the score but there is no probability, and a verdict only where the "
            "fitted detector agrees."
        )
    elif verdict == "unsure":
        grounds += (
            f" That is not enough for a verdict that is wrong at most {error_rate:.0%} of the time."
        )
    if unused := [kind for kind in judgement.unused if kind in ("samples", "reference", "context")]:
        warnings.append(
            f"The detector was not fitted with {describe_evidence(unused)} beside the other "
            "evidence, so that is shown but does not count."
        )
    few, many = sorted((min(len(case.samples), 6), min(fitted.usual_samples, 6)))
    if "samples" in stack.evidence and many > 2 * few:
        warnings.append(
            f"The detector was calibrated with about {fitted.usual_samples} samples a response, "
            f"and this has {len(case.samples)}, so the probability may be off."
        )
    return Explained(
        "combined",
        verdict,
        grounds,
        judgement.score,
        None if fitted.identity else probability,
        worth=worth,
        advice=_advice(evidence_of(judgement.signals)),
        evidence=list(used),
        readings=judgement.readings,
        warnings=[*warnings, *filter(None, [fitted.landscape.warning(case)])],
    )


def by_other_folds(fitted: Fitted, response_id: int, error_rate: float) -> Explained:
    """For a response that the detector was trained on, and would only repeat the label of."""
    index, log_odds = fitted.held_out[response_id]
    stack = fitted.detector.stacks[index]
    return Explained(
        "combined",
        stack.verdict(log_odds, error_rate),
        f"Scored from {describe_evidence(stack.evidence)}, by models that had not seen its label.",
        log_odds,
        None if fitted.identity else float(expit(log_odds)),
        evidence=list(stack.evidence),
    )


def _advice(present: list[Evidence]) -> str:
    grounded = {"reference", "context"} & set(present)
    wanted = ["question"] if grounded else list(_CAN_ADD)
    lacking = [_CAN_ADD[kind] for kind in wanted if kind not in present]
    return f"For a better answer, add {listed(lacking, 'or')}." if lacking else ""
