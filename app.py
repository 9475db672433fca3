"""The Overview: every study, where it stands, its headline result and the next step."""

import streamlit as st

from hallu.phrases import counted
from hallu.store.results import Kind
from hallu.studies.status import Status
from hallu.ui.shell import caching, scaffold
from hallu.ui.shell.navigation import page_button
from hallu.ui.shell.text import plain
from hallu.ui.views import overview
from hallu.ui.widgets import jobs

STAGES: dict[Kind, str] = {"grid": "analysed", "fit": "fitted", "audit": "audited"}


def stage_badges(status: Status) -> str:
    badges = {
        "current": ":green-badge[:material/check: {}]",
        "out of date": ":yellow-badge[:material/history: {}, out of date]",
        "missing": ":gray-badge[not {}]",
    }
    return " ".join(badges[status.state(kind)].format(stage) for kind, stage in STAGES.items())


def contents(status: Status) -> str:
    counts = status.counts
    asked = f" to {counted(counts.questions, 'question')}" if counts.questions else ""
    unlabelled = f", {counts.unlabelled:,} unlabelled" if counts.unlabelled else ""
    return (
        f"{counted(counts.responses, 'response')}{asked}: "
        f"{counts.hallucinated:,} hallucinated, {counts.genuine:,} genuine{unlabelled}."
    )


def study_card(status: Status) -> None:
    study = status.study
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.header(plain(study.name), anchor=False, width="content")
            st.markdown(stage_badges(status))
        scaffold.lead(overview.headline(status))
        st.markdown(contents(status))
        scaffold.identity_caveat(status)
        if status.job and status.job.state != "done":
            jobs.job_panel(status, key=f"job_{study.id}")
        with st.container(horizontal=True):
            for rank, step in enumerate(overview.next_steps(status)):
                key = f"step_{study.id}_{rank}"
                if isinstance(step, overview.Visit):
                    page_button(step.page, step.label, study=study.name, primary=not rank, key=key)
                elif st.button(step.label, icon=":material/play_arrow:", type="primary", key=key):
                    jobs.start_job(study, step.command)


scaffold.setup("Overview", opens_on="cutoff")
st.markdown(
    "hallu finds hallucinated LLM responses, and shows how far to trust the finding. "
    "A **study** is a set of responses, their labels, and what was learned from them."
)
for status in caching.statuses():
    study_card(status)
with st.container(horizontal=True, vertical_alignment="center"):
    st.markdown("Start a study of your own:", width="content")
    page_button("Data", "Import responses", key="new_import")
    page_button("Generate", "Generate responses", key="new_generate")
