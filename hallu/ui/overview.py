"""What the Overview says of a study: its headline result, and the next step."""

from typing import NamedTuple

from hallu.ui.caching import cached
from hallu.ui.findings import classifier_finding
from hallu.workflows.grid import selection
from hallu.workflows.status import Status


class Step(NamedTuple):
    page: str
    label: str


def headline(status: Status) -> str:
    counts = status.counts
    if status.state("grid") == "current":
        return classifier_finding(cached(selection, status.study))
    if not counts.responses:
        return "It has no responses yet."
    if not (counts.hallucinated and counts.genuine):
        return "It needs labels of both classes before anything can be trained."
    if status.state("grid") == "out of date":
        return "Its labels have changed since it was analysed."
    return "It is ready to be analysed."


def next_steps(status: Status) -> list[Step]:
    """The most useful first."""
    counts, job = status.counts, status.job
    if job and job.command == "generate" and job.state != "done":
        return [Step("Generate", "See the generation")]
    if not counts.responses:
        return [Step("Data", "Import responses"), Step("Generate", "Generate responses")]
    if not (counts.hallucinated and counts.genuine):
        return [Step("Review", "Label responses"), Step("Data", "Import labelled responses")]
    if status.state("grid") != "current":
        return [Step("Distributions", "Analyse it"), Step("Check", "Check a response")]
    paper, check = Step("Grid", "See the paper's grid"), Step("Check", "Check a response")
    steps = [paper, check] if counts.labels_name_the_model else [check, paper]
    return [*steps, Step("Audit", "See if it is real")]
