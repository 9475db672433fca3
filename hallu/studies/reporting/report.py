"""Bring a study up to date, and write its report."""

from collections.abc import Callable
from pathlib import Path

from hallu import files, progress
from hallu.errors import HalluError
from hallu.store.results import Kind
from hallu.store.studies import StudyRecord
from hallu.studies import repair
from hallu.studies.labelling.review import can_audit, can_fit
from hallu.studies.reporting.contents import render
from hallu.studies.status import status


def write_report(
    study: StudyRecord, path: Path, *, as_is: bool = False, random_labels: bool = False
) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise HalluError(
            f"A report is a web page, and {path.name} is not named as one. End it in .html."
        )
    is_report = files.marked_with(b": hallucination report</title>")
    files.require_writable(path, "a hallu report", is_report)
    if not as_is:
        complete(study)
    page = render(study, random_labels=random_labels).encode()
    with files.writing(path, "a hallu report", is_report) as file:
        file.write(page)


def complete(study: StudyRecord) -> None:
    """Bring the fit, the scores and the audit up to date, as far as the labels allow."""
    from hallu.studies.fitting.audit import audit
    from hallu.studies.fitting.fit import fit
    from hallu.studies.fitting.scoring import score

    repair.mend_grid(study)
    state = status(study)
    steps: list[tuple[Kind, str, Callable[[StudyRecord], None], bool]] = [
        ("fit", "a fitted detector", fit, can_fit(state)),
        ("scores", "the ranking", score, state.counts.responses > 0),
        ("audit", "the audit", audit, can_audit(state)),
    ]
    for kind, name, step, possible in steps:
        try:
            if possible and status(study).state(kind) != "current":
                step(study)
        except HalluError as error:
            progress.warn(f"The report goes without {name}. {error}")
