"""Check responses: choose the detector, read the evidence, and say what it comes to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from hallu import progress
from hallu.corpus import limits
from hallu.detection.combined import LABEL_FREE
from hallu.detection.protocol import MAX_SAMPLES, Case
from hallu.detection.result import DEFAULT_ERROR_RATE
from hallu.detection.toolkit import Toolkit
from hallu.errors import HalluError
from hallu.paper import cleaning, keywords
from hallu.store.studies import StudyRecord
from hallu.studies.analysis import paper
from hallu.studies.fitting import verdicts
from hallu.studies.fitting.fitted import STORED_FROM, load_fitted
from hallu.studies.fitting.quality import require_error_rate
from hallu.studies.fitting.verdicts import Explained
from hallu.studies.status import Status, status

DETECTORS = ("combined", "paper", "fisher", "text", *LABEL_FREE)
CASES_PER_BATCH = 500
SHOWN_KEYWORDS = 5
OUT_OF_DATE = "Responses or labels have changed since the detector was fitted. Fit it again."


@dataclass(frozen=True, kw_only=True)
class Choices:
    detector: str | None = None
    r: int | None = None
    n: int | None = None
    p: float | None = None
    error_rate: float = DEFAULT_ERROR_RATE

    def __post_init__(self) -> None:
        if self.detector is not None and self.detector not in DETECTORS:
            raise HalluError(
                f"Unknown detector {self.detector!r}. Use one of: {', '.join(DETECTORS)}."
            )
        require_error_rate(self.error_rate)


def typed_case(
    text: str,
    question: str | None,
    reference: str | None,
    context: str | None,
    samples: Sequence[str],
) -> Case:
    """One response as a user gave it, where an empty one is a mistake rather than a row to keep."""
    if not text.strip():
        raise HalluError("The response is empty. Give the text to check.")
    samples = [samples] if isinstance(samples, str) else samples
    for name, value, most in (
        *(("response", each, limits.MAX_RESPONSE_CHARACTERS) for each in (text, *samples)),
        *(
            ("evidence", each or "", limits.MAX_CELL_CHARACTERS)
            for each in (question, reference, context)
        ),
    ):
        if len(value) > most:
            raise HalluError(
                f"The {name} has {len(value):,} characters, and the limit is {most:,}. "
                "Check it in parts."
            )
    given = [_tidy(sample) for sample in samples if Case(sample).scorable]
    if len(given) > MAX_SAMPLES:
        progress.warn(f"Only the first {MAX_SAMPLES} samples are compared.")
    texts = (_tidy(each or "") for each in (text, question, reference, context))
    return replace(Case.of(*texts), samples=tuple(given[:MAX_SAMPLES]))


def check(study: StudyRecord, cases: Sequence[Case], choices: Choices) -> list[Explained]:
    """One verdict a case, in order. The paper's say goes with it wherever there is one."""
    state = status(study)
    detector = _chosen_detector(state, choices)
    if len(cases) <= CASES_PER_BATCH:
        return _check_batch(state, detector, cases, choices)
    return [
        explained
        for batch in progress.in_batches("Checking responses", cases, CASES_PER_BATCH)
        for explained in _check_batch(state, detector, batch, choices)
    ]


def _tidy(text: str) -> str:
    """A terminal in another encoding hands over lone surrogates, which no model accepts."""
    return text.encode(errors="replace").decode()


def _chosen_detector(state: Status, choices: Choices) -> str:
    cell_given = (choices.r, choices.n, choices.p) != (None, None, None)
    if not state.study.id:
        if cell_given or choices.detector not in (None, "combined", *LABEL_FREE):
            raise HalluError("That detector needs a study. Name one in place of `none`.")
        return choices.detector if choices.detector in LABEL_FREE else "evidence"
    if choices.detector:
        return choices.detector
    if state.state("fit") != "missing" and not cell_given:
        return "combined"
    if state.state("grid") != "missing" or cell_given:
        return "paper"
    raise HalluError(
        f"The study {state.study.name!r} has no detector yet. Run `hallu fit` or "
        "`hallu analyze` on it, or check on evidence alone with `none` as the study."
    )


def _check_batch(
    state: Status, detector: str, cases: Sequence[Case], choices: Choices
) -> list[Explained]:
    study = state.study
    texts = [case.response for case in cases]
    if detector == "paper":
        if not choices.detector and any(case.reference or case.context for case in cases):
            progress.warn(
                "The paper's method reads only the response. Fit the study to use evidence."
            )
        found = paper.check(study, texts, r=choices.r, n=choices.n, p=choices.p)
        return [verdicts.by_paper(v, identity=state.counts.labels_name_the_model) for v in found]
    if detector in ("evidence", *LABEL_FREE):
        explained = on_evidence_alone(Toolkit(study, stored_from=STORED_FROM), cases, detector)
    else:
        explained = verdicts.by_fitted(load_fitted(study), cases, detector, choices.error_rate)
        for one in explained:
            one.warnings += [OUT_OF_DATE] * (state.state("fit") != "current")
    for one, text in zip(explained, texts, strict=True):
        one.warnings += filter(None, [cleaning.unsuited(study.settings, text)])
    if says := _papers_say(state, texts, choices):
        return [
            replace(e, paper=say, keywords=list(say.keywords))
            for e, say in zip(explained, says, strict=True)
        ]
    extracted = keywords.extract(study.settings, texts)
    return [
        replace(e, keywords=list(k.words[:SHOWN_KEYWORDS]))
        for e, k in zip(explained, extracted, strict=True)
    ]


def on_evidence_alone(
    tools: Toolkit, cases: Sequence[Case], detector: str = "evidence"
) -> list[Explained]:
    chosen = {
        name: kind(tools) for name, kind in LABEL_FREE.items() if detector in ("evidence", name)
    }
    columns = {name: each.read(cases) for name, each in chosen.items()}
    return [
        verdicts.without_labels(detector, case, {n: r for n, c in columns.items() if (r := c[row])})
        for row, case in enumerate(cases)
    ]


def _papers_say(state: Status, texts: list[str], choices: Choices) -> list[paper.PaperVerdict]:
    if state.state("grid") == "missing":
        return []
    try:
        return paper.check(state.study, texts, r=choices.r, n=choices.n, p=choices.p)
    except HalluError as error:
        progress.warn(f"The paper's method has no say. {error}")
        return []
