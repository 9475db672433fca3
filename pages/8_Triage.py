"""The responses ranked by risk, what reading the top catches, and each model's rate."""

import streamlit as st

from hallu.studies.labelling import triage
from hallu.studies.labelling.catching import USUALLY_READ
from hallu.ui.shell import scaffold
from hallu.ui.shell.caching import cached
from hallu.ui.shell.navigation import page_button
from hallu.ui.views import triage as view
from hallu.ui.widgets import scored
from hallu.ui.widgets.response import show_responses
from hallu.ui.widgets.tables import download_csv

status = scaffold.setup("Triage", opens_on="facts")
ranking = scored.open_ranking(status)

if ranking.rows["score"].isna().all():
    st.info(
        "No response could be scored: each asserts nothing, or has no source text, reference or "
        "other samples. Import them again with one of those, or label some to fit a detector."
    )
    with st.container(horizontal=True):
        page_button("Data", "Import responses", primary=True)
        page_button("Review", "Label responses")
    st.stop()

answer = st.container()
read = st.slider(
    "How much can you read?",
    1,
    100,
    USUALLY_READ,
    format="%d%%",
    key="percent",
    persist_state="session",
)
catch = cached(triage.catch, status.study)
with answer:
    scaffold.lead(catch.finding(read, labels_name_the_model=status.counts.labels_name_the_model))
    scored.show_judge(status, ranking)

catching, rating = st.columns(2, gap="large")
with catching:
    view.show_catch(status, catch, read)
with rating:
    view.show_verdicts(ranking)

with st.container(horizontal=True, vertical_alignment="bottom"):
    scaffold.lead("Read these first")
    download_csv(ranking.in_full, "ranked", "Download the whole ranking")
top = ranking.rows[: catch.curve["responses"][read]]
show_responses(status.study, top, "read-first", open_first=True)

view.score_another_file(status)
# Last, because it reads every response.
with rating:
    view.show_rates(status, ranking)
