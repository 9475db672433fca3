"""Sample responses from local models or a server, as a background job."""

from itertools import count

import streamlit as st

from hallu.detection.result import MODEL_IDENTITY_CAVEAT
from hallu.generation.presets import PRESETS, preset_plan
from hallu.paper import cleaning
from hallu.phrases import counted
from hallu.studies.intake.generate import prepare
from hallu.ui.shell import caching, scaffold
from hallu.ui.shell.feedback import reporting
from hallu.ui.views import generating
from hallu.ui.views.capacity import show_capacity
from hallu.ui.views.plan_form import plan_form
from hallu.ui.widgets import jobs
from hallu.ui.widgets.settings_form import settings_form

DESIGNS = {
    "small": "Two small models",
    "paper": "The paper's two models",
    "facts": "One model, with reference answers",
}

current = scaffold.setup("Generate", needs_study=False)
known = {status.study.name: status for status in caching.statuses()}

# A second click on Start comes while the first is at work, and must mean the same study.
if not st.session_state.get("start"):
    st.session_state.pop("starting", None)
starting = st.session_state.get("starting")

if not starting and (in_view := generating.worth_showing(known.values(), current)):
    # The form gives way to a job that has just started, which would be scrolled out of sight.
    another = st.toggle("Start another study", key=f"another_{len(known)}")
    for status in in_view:
        generating.show_generation(status, with_plan=not another)
    if not another:
        st.stop()
    st.divider()

preset = st.radio(
    "Start a study from a preset, and change whatever you like",
    list(DESIGNS),
    format_func=DESIGNS.__getitem__,
    captions=[PRESETS[name] for name in DESIGNS],
    key="preset",
    persist_state="session",
)
make_plan = plan_form(preset_plan(preset), preset)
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
    free_name = starting or next(name for i in count(1) if (name := f"{preset}-{i}") not in known)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        typed = st.text_input("Study name", placeholder=free_name, key="new_name", width=320)
        name = typed.strip() or free_name
        job = known[name].job if name in known else None
        busy = bool(job and job.active and not starting)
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
        st.session_state["starting"] = free_name
        with reporting():
            study = prepare(caching.database(), name, plan, settings)
        jobs.start_job(study, "generate", "--analyze")
