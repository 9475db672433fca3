"""Two studies side by side, and a copy of one with other settings."""

import streamlit as st

from hallu.ui.shell import scaffold
from hallu.ui.shell.caching import statuses
from hallu.ui.views import compare

status = scaffold.setup("Compare", opens_on="cutoff")
others = [each for each in statuses() if each.study.id != status.study.id]

if others:
    answer = st.container()
    pair = (status, compare.pick_other(status, others))
    with answer:
        compare.show_finding(pair)
    compare.show_accuracies(pair)
    compare.show_profiles(pair)
else:
    st.info("There is only one study. Clone it with other settings to have something to compare.")

with st.expander(
    "Clone this study with other settings", not others, icon=":material/content_copy:"
):
    compare.clone_form(status)
