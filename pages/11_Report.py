"""The report: what it will say, what it still lacks, and the file."""

from functools import partial

import streamlit as st

from hallu.detection.protocol import MIN_AUDITED_PER_CLASS
from hallu.studies.labelling.review import can_audit
from hallu.studies.reporting.contents import render
from hallu.ui.shell import scaffold
from hallu.ui.shell.caching import cached
from hallu.ui.shell.feedback import reporting
from hallu.ui.views.rates import vouching_key
from hallu.ui.widgets import jobs, scored
from hallu.ui.widgets.downloads import file_name

status = scaffold.setup("Report", opens_on="facts")
study, counts = status.study, status.counts
scaffold.lead(
    "One HTML file that opens offline, with the findings and all it takes to repeat them."
)
st.caption(
    "It quotes the riskiest responses with their evidence and your columns, so send it only "
    "to those who may read them."
)

download = st.container()
if counts.responses and scored.scores_ready(status):
    if can_audit(status):
        jobs.result_ready(status, "audit")
    else:
        st.info(f"With {MIN_AUDITED_PER_CLASS} labels of each class, it can include an audit.")

vouched = bool(st.session_state.get(vouching_key(study)))
if vouched:
    st.caption("As ticked on Rates, its rate takes the imported labels for a random sample.")
download.download_button(
    "Download the report",
    partial(render, study, random_labels=vouched),
    file_name(f"{study.name}-report", "html"),
    "text/html",
    type="primary",
    icon=":material/download:",
    on_click="ignore",
)
st.caption("A preview. The file also has the charts.")
with reporting():
    st.iframe(cached(render, study, False, vouched), height=640)
