"""The Overview: the three starts, and each study's headline result and next step."""

from typing import NamedTuple

import streamlit as st

from hallu.store.results import Kind
from hallu.studies.analysis.grid import selection
from hallu.studies.fitting.quality import qualities
from hallu.studies.intake.generate import tally
from hallu.studies.labelling.triage import verdicts_finding
from hallu.studies.status import Status
from hallu.ui.shell import scaffold
from hallu.ui.shell.caching import cached
from hallu.ui.shell.navigation import page_button
from hallu.ui.shell.text import plain
from hallu.ui.widgets import jobs
from hallu.ui.widgets.findings import classifier_finding


class Visit(NamedTuple):
    page: str
    label: str


class Run(NamedTuple):
    command: str
    label: str


class Start(NamedTuple):
    title: str
    about: str
    visits: tuple[Visit, ...]


STARTS = (
    Start(
        "Check answers",
        "Paste one answer with its source, or import a file or a log of them and read the "
        "riskiest first.",
        (Visit("Check", "Check an answer"), Visit("Data", "Import answers")),
    ),
    Start(
        "Measure a system",
        "Learn how often it hallucinates, and whether a new version is worse. A few labels turn "
        "the detector's estimate into a measurement.",
        (Visit("Rates", "See the rates"),),
    ),
    Start(
        "Study the paper",
        "hallu implements *Hallucination Detection: A Probabilistic Framework Using Embeddings "
        "Distance Analysis*, by Ricco, Cima and Di Pietro. Test its claims on any data.",
        (Visit("Distributions", "See its method"),),
    ),
)
STAGES: dict[Kind, str] = {
    "scores": "scored",
    "fit": "fitted",
    "audit": "audited",
    "grid": "analysed",
}
BADGES = {
    "current": ":green-badge[:material/check: {}]",
    "out of date": ":yellow-badge[:material/history: {}, out of date]",
}


def show_start(start: Start) -> None:
    st.markdown(f"#### {start.title}", anchors=False)
    st.markdown(start.about)
    with st.container(horizontal=True, height="stretch", vertical_alignment="bottom"):
        for visit in start.visits:
            first = visit is STARTS[0].visits[0]
            page_button(*visit, primary=first, key=f"start_{visit.page}")


def show_study(status: Status) -> None:
    study = status.study
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.subheader(plain(study.name), anchor=False, width="content")
            badges = (BADGES.get(status.state(k), "").format(name) for k, name in STAGES.items())
            st.markdown(" ".join(badges))
        st.markdown("  \n".join(map(plain, headlines(status))))
        st.caption(contents(status))
        scaffold.identity_caveat(status)
        if status.job and status.job.state != "done":
            jobs.job_panel(status, key=f"job_{study.id}")
        with st.container(horizontal=True):
            for rank, step in enumerate(next_steps(status)):
                key = f"step_{study.id}_{rank}"
                if isinstance(step, Visit):
                    page_button(*step, study=study.name, key=key)
                elif st.button(step.label, icon=":material/play_arrow:", type="primary", key=key):
                    jobs.start_job(study, step.command)


def contents(status: Status) -> str:
    counts = status.counts
    labels = f"{counts.hallucinated:,} labelled hallucinated, {counts.genuine:,} genuine"
    unlabelled = f", {counts.unlabelled:,} unlabelled" if counts.unlabelled else ""
    held = "none is labelled" if counts.unlabelled == counts.responses else labels + unlabelled
    return f"{counts.size}: {held}."


def headlines(status: Status) -> list[str]:
    counts = status.counts
    if not counts.responses:
        return ["It has no responses yet."]
    found = []
    if not counts.labels_name_the_model:
        if status.state("scores") != "missing" and "scores" not in status.spoiled:
            found.append(cached(verdicts_finding, status.study))
        if status.state("fit") == "current":
            # What a new question can expect, which is the harder case.
            new = [q for q in cached(qualities, status.study) if "labelled" not in q.evidence]
            found += map(str, new[-1:])
    if status.state("grid") == "current":
        found.append(classifier_finding(cached(selection, status.study)))
    elif status.state("grid") == "out of date":
        found.append("Its analysis by the paper's method is out of date.")
    return found or [
        "It is ready to be scored." if counts.unlabelled else "It is ready to be analysed."
    ]


def next_steps(status: Status) -> list[Visit | Run]:
    """The most useful first."""
    counts = status.counts
    if status.study.plan and not cached(tally, status.study).finished:
        return [Visit("Generate", "See the generation")]
    if not counts.responses:
        return [Visit("Data", "Import responses"), Visit("Generate", "Generate responses")]
    triage, rate = Visit("Triage", "See what to distrust"), Visit("Rates", "See the rate")
    if counts.unlabelled or not (counts.hallucinated and counts.genuine):
        label = Visit("Review", "Label some")
        if status.state("scores") == "missing":
            return [*_unless_in_hand(status, Run("score", "Score the responses")), label]
        return [triage, rate, label]
    if status.state("grid") != "current":
        return [*_unless_in_hand(status, Run("analyze", "Analyse it")), triage, rate]
    paper, audit = Visit("Grid", "See the paper's grid"), Visit("Audit", "See if it is real")
    return [paper, audit] if counts.labels_name_the_model else [triage, rate, audit, paper]


def _unless_in_hand(status: Status, run: Run) -> list[Run]:
    """The job's panel has the button while a job runs, or this one can be resumed."""
    job = status.job
    return (
        []
        if job and (job.active or (job.command == run.command and job.state != "done"))
        else [run]
    )
