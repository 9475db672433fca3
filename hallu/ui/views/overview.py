"""What the Overview says of a study: its headline result, and the next step."""

from typing import NamedTuple

from hallu.studies.analysis.grid import selection
from hallu.studies.fitting.quality import qualities
from hallu.studies.status import Status
from hallu.ui.shell.caching import cached
from hallu.ui.widgets.findings import classifier_finding


class Visit(NamedTuple):
    page: str
    label: str


class Run(NamedTuple):
    command: str
    label: str


def headline(status: Status) -> str:
    counts = status.counts
    found = []
    if status.state("fit") == "current" and not counts.labels_name_the_model:
        # What a new question can expect, which is the harder case.
        new = [each for each in cached(qualities, status.study) if "labelled" not in each.evidence]
        found.append(str(new[-1]))
    if status.state("grid") == "current":
        found.append(classifier_finding(cached(selection, status.study)))
    if found:
        return " ".join(found)
    if not counts.responses:
        return "It has no responses yet."
    if not (counts.hallucinated and counts.genuine):
        return "It needs labels of both classes before anything can be trained."
    if status.state("grid") == "out of date":
        return "Its labels have changed since it was analysed."
    return "It is ready to be analysed."


def next_steps(status: Status) -> list[Visit | Run]:
    """The most useful first."""
    counts, job = status.counts, status.job
    if job and job.command == "generate" and job.state != "done":
        return [Visit("Generate", "See the generation")]
    if not counts.responses:
        return [Visit("Data", "Import responses"), Visit("Generate", "Generate responses")]
    if not (counts.hallucinated and counts.genuine):
        return [Visit("Review", "Label responses"), Visit("Data", "Import labelled responses")]
    if counts.unlabelled:
        return [Visit("Triage", "See what to distrust"), Visit("Review", "Label more")]
    if status.state("grid") != "current":
        in_hand = job and (job.active or (job.command == "analyze" and job.state != "done"))
        return [] if in_hand else [Run("analyze", "Analyse it")]
    paper, check = Visit("Grid", "See the paper's grid"), Visit("Check", "Check a response")
    steps = [paper, check] if counts.labels_name_the_model else [check, paper]
    return [*steps, Visit("Audit", "See if it is real")]
