"""Start a study's background job, watch it, and hold a page back until its result is there."""

from collections.abc import Callable
from typing import NamedTuple

import streamlit as st

from hallu.jobs import launching, tracking
from hallu.store.jobs import Job
from hallu.store.results import WHY_SPOILED, Kind
from hallu.store.studies import StudyRecord
from hallu.studies.status import Status
from hallu.ui.shell import choices
from hallu.ui.shell.feedback import describe_progress, reporting, share_done, worded
from hallu.ui.shell.text import duration, plain

SECONDS_BETWEEN_REFRESHES = 2
JOB_NAMES = {
    "generate": "Generation",
    "analyze": "Analysis",
    "fit": "Fitting",
    "score": "Scoring",
    "audit": "The audit",
    "rivals": "The comparison",
}
ENDINGS = {"interrupted": "was interrupted", "cancelled": "was cancelled", "failed": "failed"}


class Recipe(NamedTuple):
    command: str
    button: str
    missing: str
    out_of_date: str
    arguments: tuple[str, ...] = ()


RECIPES: dict[Kind, Recipe] = {
    "grid": Recipe(
        "analyze",
        "Analyse the study",
        "This study has not been analysed yet.",
        "Labels have changed since this study was analysed.",
    ),
    "fit": Recipe(
        "fit",
        "Fit the detector",
        "This study's detector has not been fitted yet.",
        "Responses, labels or scorers have changed since the detector was fitted.",
    ),
    "audit": Recipe(
        "audit",
        "Run the audit",
        "This study has not been audited yet.",
        "Responses, labels or scorers have changed since the audit.",
    ),
}


def result_ready(status: Status, kind: Kind, recipe: Recipe | None = None) -> bool:
    """Whether a result is current. If not, say so, with the button or the job that makes it."""
    state = status.state(kind)
    if state == "current":
        return True
    recipe = recipe or RECIPES[kind]
    notice = st.container(horizontal=True, vertical_alignment="center")
    if kind in status.spoiled:
        notice.warning(f"These results may be wrong: {WHY_SPOILED}.", icon=":material/warning:")
    else:
        notice.info(recipe.missing if state == "missing" else recipe.out_of_date)
    job, key = status.job, f"{kind}_{status.study.id}"
    in_hand = job and (job.active or (job.state in ENDINGS and job.command == recipe.command))
    if in_hand:
        job_panel(status, key=key)
    elif notice.button(
        recipe.button, type="primary", icon=":material/play_arrow:", key=f"make_{key}"
    ):
        start_job(status.study, recipe.command, *recipe.arguments)
    return False


def start_job(study: StudyRecord, command: str, *arguments: str) -> None:
    """Launch `hallu <command>` on the study, make it the current one, and redraw the page."""
    with reporting(stop=False):
        with st.spinner("Starting"):
            launching.launch(study, command, *arguments)
        if choices.chosen().get("study") != study.name:
            choices.choose_study(study.name)
        st.rerun()


def job_panel(
    status: Status, *, key: str = "job", below: Callable[[StudyRecord], None] | None = None
) -> None:
    """The study's job, if it runs or stopped short. The page is redrawn when it ends.

    `below` draws more inside the panel, and is refreshed with it.
    """
    job = status.job
    if job is None:
        return
    if job.active:
        _watch(status.study, key, below)
    elif job.state in ENDINGS:
        _offer_resume(status.study, job, key)
    elif job.message:
        st.warning(f"{_name(job)} finished with a warning. {worded(job.message)}")


@st.fragment(run_every=SECONDS_BETWEEN_REFRESHES)
def _watch(study: StudyRecord, key: str, below: Callable[[StudyRecord], None] | None) -> None:
    with st.container(border=True), reporting(stop=False):
        with study.db.read() as tx:
            job = tracking.latest(study, tx)
        if job is None or not job.active:
            st.rerun()
        st.progress(
            share_done(job.done, job.total),
            describe_progress(job.stage or "Starting", job.done, job.total),
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(_pace(job))
            if st.button("Cancel", key=f"cancel_{key}", disabled=job.state == "cancelling"):
                tracking.cancel(study)
                st.rerun()
        if below:
            below(study)


def _pace(job: Job) -> str:
    if job.state == "cancelling":
        return "Stopping after the current step."
    pace = ""
    if job.rate and job.seconds_left is not None:
        rate = f"{job.rate:,.1f} a second" if job.rate >= 1 else f"{60 * job.rate:.1f} a minute"
        pace = f"{rate}, about {duration(job.seconds_left)} left in this step. "
    return f"{pace}{_name(job)} goes on if you close this page."


def show_ending(job: Job) -> None:
    """Say that a job stopped short, and why."""
    summary = f"{_name(job)} {ENDINGS[job.state]}."
    if job.state == "failed":
        st.error(f"{summary} {worded(job.message or '')}", icon=":material/error:")
    else:
        st.warning(f"{summary} What it had finished is stored.", icon=":material/pause_circle:")


def _offer_resume(study: StudyRecord, job: Job, key: str) -> None:
    show_ending(job)
    if st.button("Resume", type="primary", icon=":material/play_arrow:", key=f"resume_{key}"):
        start_job(study, job.command, *job.arguments)


def _name(job: Job) -> str:
    return JOB_NAMES.get(job.command, f"The {plain(job.command)} job")
