"""A map of the responses linked to their table, then the questions and the keywords."""

import streamlit as st

from hallu.ui.shell import scaffold
from hallu.ui.views import explore
from hallu.ui.widgets import scored

VIEWS = {
    "Responses": explore.show_map_and_table,
    "Questions": explore.show_questions,
    "Keywords": explore.show_keywords,
}

status = scaffold.setup("Explore", opens_on="facts")
ranking = scored.open_ranking(status)
scored.show_judge(status, ranking)
tabs = st.tabs(list(VIEWS), key="explore_view", on_change="rerun")
for tab, show in zip(tabs, VIEWS.values(), strict=True):
    if tab.open:
        with tab:
            show(ranking)
