"""Sample responses from local models or a server, as a background job."""

from itertools import count

import streamlit as st

from hallu.generation.presets import PRESETS
from hallu.paper import cleaning
from hallu.phrases import counted
from hallu.store import responses
from hallu.store.studies import StudyRecord
from hallu.studies.intake.generate import prepare
from hallu.studies.status import MODEL_IDENTITY_CAVEAT, Status
from hallu.ui.shell import caching, scaffold
from hallu.ui.shell.feedback import reporting
from hallu.ui.shell.navigation import page_button
from hallu.ui.shell.text import plain
from hallu.ui.views.capacity import show_capacity
from hallu.ui.views.plan_form import plan_form
from hallu.ui.widgets import jobs
from hallu.ui.widgets.settings_form import settings_form

DESIGNS = {
    "small": "Two small models",
    "paper": "The paper's two models",
    "facts": "One model, with reference answers",
}
LATEST_SHOWN = 5


def show_latest(study: StudyRecord) -> None:
    with study.db.read() as tx:
        latest = responses.latest(tx, study.id, LATEST_SHOWN)
    if len(latest):
        st.caption("The latest responses")
        st.dataframe(latest.rename(columns=str.capitalize), hide_index=True)


def show_generation(status: Status) -> None:
    assert status.job is not None
    study, name = status.study, plain(status.study.name)
    if status.job.state == "done":
        scaffold.lead(f"{name} has all of its {counted(status.counts.responses, 'response')}.")
        jobs.job_panel(status)
        show_latest(study)
        page_button("Distributions", "See its results", primary=True, study=study.name)
    else:
        scaffold.lead(f"Generating {name}" if status.job.active else f"{name} is unfinished.")
        jobs.job_panel(status, key=f"job_{study.id}", below=show_latest)
    st.divider()


current = scaffold.setup("Generate", needs_study=False)
known = {status.study.name: status for status in caching.statuses()}

in_view = [
    status
    for status in known.values()
    if status.job
    and status.job.command == "generate"
    and (status.job.active or (current and status.study.id == current.study.id))
]
for status in in_view:
    show_generation(status)
# The form gives way to a job that has just started, which would otherwise be scrolled out of sight.
failed = any(status.job and status.job.state == "failed" for status in in_view)
if in_view and not failed and not st.toggle("Start another study", key=f"another_{len(known)}"):
    st.stop()

preset = st.radio(
    "Start a study from a preset, and change whatever you like",
    list(DESIGNS),
    format_func=DESIGNS.__getitem__,
    captions=[PRESETS[name] for name in DESIGNS],
    key="preset",
    persist_state="session",
)
make_plan = plan_form(preset)
with st.expander("Keywords and embeddings", icon=":material/translate:"):
    settings = settings_form()

with st.card("Start", icon=":material/play_circle:", height="content"):
    with reporting():
        plan = make_plan()
        # Analysis would refuse them too, but only after hours of generation.
        cleaning.validate(settings)
    st.markdown(
        f"**{counted(plan.total, 'response')}**: {counted(len(plan.questions), 'question')} × "
        f"{counted(plan.samples, 'sample')} × {counted(len(plan.writers), 'model')}. "
        "They are analysed when the last is in."
    )
    if plan.writers[0].label is not None:
        st.caption(MODEL_IDENTITY_CAVEAT)
    will_run = show_capacity(plan)
    free_name = next(name for i in count(1) if (name := f"{preset}-{i}") not in known)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        typed = st.text_input(
            "Study name",
            placeholder=free_name,
            help="The name of a study that stopped short resumes it.",
            key="new_name",
            width=320,
        )
        name = typed.strip() or free_name
        job = known[name].job if name in known else None
        # Storing another plan under a running job would leave the two at odds.
        busy = bool(job and job.active)
        start = st.button(
            "Start" if will_run else "Start anyway",
            type="primary" if will_run else "secondary",
            icon=":material/play_arrow:",
            disabled=busy,
            key="start",
        )
    if busy:
        st.caption("A job is running on that study. Choose another name to start a second.")
    elif start:
        with reporting():
            study = prepare(caching.database(), name, plan, settings)
        jobs.start_job(study, "generate", "--analyze")
