"""Check responses with a study: choose its detector, and set the paper's verdict beside it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from hallu import progress
from hallu.detection.combined import TooFewLabelsError
from hallu.detection.detector import Detector
from hallu.detection.protocol import Case
from hallu.detection.result import (
    DEFAULT_ERROR_RATE,
    MODEL_IDENTITY_CAVEAT,
    Check,
    require_error_rate,
)
from hallu.detection.verdicts import Explanation
from hallu.errors import HalluError
from hallu.studies.readers import instruction_of

if TYPE_CHECKING:
    from hallu.detection.scorers.judge import Judge
    from hallu.store.studies import StudyRecord
    from hallu.studies.analysis.paper import PaperVerdict
    from hallu.studies.status import Status

OUT_OF_DATE = "Responses or labels have changed since the detector was fitted. Fit it again."

_PAPER_KEYS = ("r", "n", "p", "verdict", "score_hallucinated", "score_genuine", "test_accuracy")


@dataclass(frozen=True, kw_only=True)
class Choices:
    """`paper` is False to skip the paper's method, its keywords included."""

    detector: str | None = None
    r: int | None = None
    n: int | None = None
    p: float | None = None
    error_rate: float = DEFAULT_ERROR_RATE
    paper: bool = True
    reader: str | None = None
    judge: Judge | None = None

    def __post_init__(self) -> None:
        require_error_rate(self.error_rate)
        if not self.paper and (self.detector == "paper" or self.has_cell):
            raise HalluError("The paper's method is both asked for and left out. Choose one.")
        if self.judge and self.by_paper:
            raise HalluError("The paper's method is never unsure, so it has no use for a judge.")

    @property
    def by_paper(self) -> bool:
        return self.detector == "paper" or (self.has_cell and not self.detector)

    @property
    def has_cell(self) -> bool:
        return (self.r, self.n, self.p) != (None, None, None)

    @property
    def scorer(self) -> str | None:
        """The one scorer to check with, if not all of them."""
        return None if self.detector == "combined" else self.detector


@dataclass(frozen=True)
class Checked:
    """A verdict, and the paper's beside it if the study is analysed."""

    explanation: Explanation
    paper: PaperVerdict | None = None

    def result(self) -> Check:
        check = self.explanation.result()
        if not (paper := self.paper):
            return check
        return replace(
            check,
            keywords=list(paper.keywords),
            scores=check.scores | ({} if paper.margin is None else {"paper": paper.margin}),
            paper={key: getattr(paper, key) for key in _PAPER_KEYS},
        )


def check_without_study(
    detector: Detector, cases: Sequence[Case], choices: Choices
) -> list[Checked]:
    if choices.detector == "paper" or choices.has_cell:
        raise HalluError("The paper's method needs a study that is analysed. Name one.")
    detector = detector._reading_with(choices.reader)._consulting(choices.judge)
    found = detector._explain(
        cases, choices.error_rate, keywords=choices.paper, only=choices.scorer
    )
    return list(map(Checked, found))


def check(study: StudyRecord, cases: Sequence[Case], choices: Choices) -> list[Checked]:
    """One verdict a case, in order.

    A study with no fit leaves evidence to the ready-made detector, and a response that has none
    to the paper's method.
    """
    from hallu.studies.status import status

    state = status(study)
    identity = state.counts.labels_name_the_model
    if choices.by_paper:
        return [_by_paper(each, identity=identity) for each in _paper(study, cases, choices)]
    detector = detector_for(state)._reading_with(choices.reader, instruction_of(study))
    papers = _paper_if_analysed(state, cases, choices)
    found = detector._consulting(choices.judge)._explain(
        cases, choices.error_rate, keywords=choices.paper and not papers, only=choices.scorer
    )
    # Finding the detector may have refitted it.
    if (
        detector._fit
        and state.state("fit") != "current"
        and status(study).state("fit") != "current"
    ):
        for explanation in found:
            explanation.warnings.append(OUT_OF_DATE)
    if not papers:
        return list(map(Checked, found))
    falls_back = not (detector._fit or choices.detector)
    return [
        _by_paper(paper, identity=identity)
        if falls_back and not (choices.reader or {*case.evidence} - {"question"})
        else Checked(explanation, paper)
        for case, explanation, paper in zip(cases, found, papers, strict=True)
    ]


def detector_for(state: Status) -> Detector:
    """The study's fitted detector, or else the ready-made one with the study's models."""
    from hallu.studies.fitting.fitted import load_fitted

    if state.state("fit") == "missing":
        return Detector(settings=state.study.settings)
    try:
        return load_fitted(state.study).detector
    except TooFewLabelsError as error:
        progress.warn(f"{error} Until then the ready-made detector checks.")
        return Detector(settings=state.study.settings)


def _paper(study: StudyRecord, cases: Sequence[Case], choices: Choices) -> list[PaperVerdict]:
    from hallu.studies.analysis import paper

    texts = [case.response for case in cases]
    return paper.check(study, texts, r=choices.r, n=choices.n, p=choices.p)


def _paper_if_analysed(
    state: Status, cases: Sequence[Case], choices: Choices
) -> list[PaperVerdict]:
    if not choices.paper or state.state("grid") == "missing":
        return []
    try:
        return _paper(state.study, cases, choices)
    except HalluError as error:
        progress.warn(f"The paper's method is left out. {error}")
        return []


def _by_paper(paper: PaperVerdict, *, identity: bool) -> Checked:
    cell = f"r = {paper.r}, n = {paper.n}, p = {paper.p:g}"
    reason = paper.reason or (
        f"At {cell}, its distances have a mean log-density of {paper.score_hallucinated:.3f} under "
        f"the hallucinated class and {paper.score_genuine:.3f} under the genuine."
    )
    reliability = "This cell has no test responses to say how often it is right."
    if paper.test_accuracy is not None:
        reliability = f"This cell was right on {paper.test_accuracy:.0%} of the test responses."
    scored = paper.margin is not None
    explanation = Explanation(
        detector="paper",
        verdict=paper.verdict,
        reason=reason,
        score=paper.margin,
        reliability=reliability if scored else "",
        warnings=[*[MODEL_IDENTITY_CAVEAT] * (identity and scored), *paper.notes],
    )
    return Checked(explanation, paper)
