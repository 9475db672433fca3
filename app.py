"""The Overview: what hallu is, three ways to start, and where each study stands."""

import streamlit as st

from hallu.ui.shell import caching, scaffold
from hallu.ui.views import overview

scaffold.setup("Overview", opens_on="facts", needs_study=False)
scaffold.lead("hallu finds what an LLM made up, and shows how far to trust the finding.")
st.markdown(
    "Give it an assistant's answers and the passages behind them. It marks the words that the "
    "passages contradict or do not support. You need no labels, and it runs on this machine."
)

for place, start in zip(st.columns(3, border=True), overview.STARTS, strict=True):
    with place:
        overview.show_start(start)

st.header("Your studies", anchor=False)
st.markdown(
    "A **study** is a set of responses, any labels that they have, and what was learned from "
    "them. A detector is measured by its **AUROC**: the chance that it ranks a hallucinated "
    "response above a genuine one. 0.5 is guessing and 1 is perfect. Brackets hold a 95% interval."
)
statuses = caching.statuses()
# The newest is the likeliest to be the one that the user came for.
for status in reversed(statuses):
    overview.show_study(status)
if not statuses:
    scaffold.offer_first_study()
scaffold.load_charting_meanwhile()
