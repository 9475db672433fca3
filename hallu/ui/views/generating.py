"""Where a study's generation stands, and the way to go on with it."""

from collections.abc import Iterable

import pandas as pd
import streamlit as st

from hallu.generation.plan import Plan
from hallu.store import responses
from hallu.store.studies import StudyRecord
from hallu.studies.intake.generate import Tally, prepare, tally
from hallu.studies.status import Status
from hallu.ui.shell import scaffold
from hallu.ui.shell.caching import cached
from hallu.ui.shell.feedback import reporting
from hallu.ui.shell.navigation import page_button
from hallu.ui.shell.text import plain
from hallu.ui.views.plan_form import plan_form
from hallu.ui.widgets import jobs
from hallu.ui.widgets.response import show_responses
from hallu.ui.widgets.tables import show_table

LATEST_SHOWN = 5


def worth_showing(statuses: Iterable[Status], current: Status | None) -> list[Status]:
    """Every generation that is running, and the current study's if there is news of it."""
    shown = [status for status in statuses if _is_generating(status)]
    if current and current.study.plan and not _is_generating(current):
        found = cached(tally, current.study)
        just_made = current.job and current.job.command in ("generate", "analyze")
        if just_made or found.stored < found.planned:
            shown.append(current)
    return shown


def show_generation(status: Status, *, with_plan: bool) -> None:
    study, name = status.study, plain(status.study.name)
    if _is_generating(status):
        scaffold.lead(f"Generating {name}")
        jobs.job_panel(status, key=f"job_{study.id}", below=_show_latest)
        return
    found = cached(tally, study)
    if not found.finished:
        scaffold.lead(f"{name} is unfinished: it {found}.")
        if with_plan:
            _offer_resume(status, found)
        return
    scaffold.lead(f"{name} {found}.")
    jobs.job_panel(status)
    if found.skipped:
        _show_skipped(status, found)
    if count := status.counts.responses:
        st.caption("The latest responses")
        show_responses(
            study, pd.DataFrame({"response_id": range(count)[::-1][:LATEST_SHOWN]}), "latest"
        )
    if status.state("grid") == "current":
        page_button("Distributions", "See its results", primary=True, study=study.name)
    else:
        page_button("Data", "See all of its responses", study=study.name)


def _is_generating(status: Status) -> bool:
    return bool(status.job and status.job.active and status.job.command == "generate")


def _offer_resume(status: Status, found: Tally) -> None:
    study, job = status.study, status.job
    if job and job.active:
        jobs.job_panel(status)
        return
    if job and job.command == "generate" and job.state in jobs.ENDINGS:
        jobs.show_ending(job)
    assert study.plan is not None
    stored = Plan.from_json(study.plan)
    top = st.container()
    make_plan = plan_form(stored, f"stored_{study.id}_{hash(stored)}", begun=found.stored > 0)
    with top, reporting(stop=False):
        with st.container(horizontal=True, vertical_alignment="center"):
            resume = st.button("Resume", type="primary", icon=":material/play_arrow:", key="resume")
            st.caption(
                "It uses the plan below. A model or a question that has responses must stay."
                if found.stored
                else "It uses the plan below, which you can correct first."
            )
        plan = make_plan()
        if resume:
            jobs.start_job(prepare(study.db, study.name, plan), "generate", "--analyze")


def _show_skipped(status: Status, found: Tally) -> None:
    st.caption("The server would not answer these")
    columns = ["Question", "Samples skipped", "Its reason"]
    show_table(pd.DataFrame(found.skipped, columns=columns), "skipped")
    if st.button("Ask for them again", disabled=bool(status.job and status.job.active)):
        jobs.start_job(status.study, "generate", "--analyze")


def _show_latest(study: StudyRecord) -> None:
    with study.db.read() as tx:
        latest = responses.latest(tx, study.id, LATEST_SHOWN)
    if len(latest):
        st.caption("The latest responses")
        st.dataframe(latest.rename(columns=str.capitalize), hide_index=True)
