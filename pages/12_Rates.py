"""How often a study's responses are hallucinated: overall, by group, and over time."""

import streamlit as st

from hallu.rates.wording import NO_RATE_OF_MODELS
from hallu.studies.rates import StudyRates
from hallu.ui.shell import scaffold
from hallu.ui.shell.caching import cached
from hallu.ui.shell.feedback import reporting
from hallu.ui.shell.navigation import page_button
from hallu.ui.shell.text import plain
from hallu.ui.views import rates as view
from hallu.ui.widgets import scored

status = scaffold.setup("Rates", opens_on="facts")
study = status.study
if not status.counts.responses:
    st.info("This study has no responses yet.")
    page_button("Data", "Import responses", primary=True)
    st.stop()
if status.counts.labels_name_the_model:
    st.info(NO_RATE_OF_MODELS)
    st.stop()

vouching = view.vouching_key(study)
with reporting():
    data = cached(StudyRates.load, study)
    vouched = bool(st.session_state.get(vouching))
    found = cached(view.breakdown, study, vouched)

scaffold.lead(found.headline())
st.markdown(plain(" ".join(found.notes())))
if found.whole.method != "exact":
    with st.container(horizontal=True, vertical_alignment="center"):
        view.offer_labelling(found.whole)
        if data.sample.imported.any():
            st.checkbox(
                "The imported labels are a random sample",
                key=vouching,
                persist_state="session",
                help="Tick this only if chance alone decided which responses were labelled.",
            )
    scored.scores_ready(status)
if found.whole.rate is None:
    st.stop()

view.show_groups(study, data, vouched)
if data.time_column:
    view.show_periods(study, data.time_column, vouched)
