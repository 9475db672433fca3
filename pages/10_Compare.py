"""Two studies side by side, and a copy of one with other settings."""

import pandas as pd
import streamlit as st

from hallu.charts.responses import studies_by_n
from hallu.studies import upkeep
from hallu.studies.analysis import grid
from hallu.studies.reporting import compare
from hallu.ui.shell import scaffold
from hallu.ui.shell.caching import cached, statuses
from hallu.ui.shell.feedback import reporting
from hallu.ui.shell.text import plain
from hallu.ui.widgets import jobs
from hallu.ui.widgets.drawing import draw
from hallu.ui.widgets.settings_form import settings_form
from hallu.ui.widgets.tables import show_table

status = scaffold.setup("Compare", opens_on="cutoff")
study = status.study
others = {each.study.name: each for each in statuses() if each.study.id != study.id}

if others:
    answer = st.container()
    other = others[st.selectbox("Beside", list(others), len(others) - 1, width=320)]
    pair = (status, other)
    profiles = [cached(compare.profile, each.study) for each in pair]
    accuracies = [profile.get(compare.PAPER_ACCURACY) for profile in profiles]
    with answer:
        if all(accuracies):
            scaffold.lead(
                f"The paper's method scores {accuracies[0]} on {plain(study.name)} and "
                f"{accuracies[1]} on {plain(other.study.name)}."
            )
        else:
            scaffold.lead("Both studies need a current analysis before their results compare.")
    for each in pair:
        if each.state("grid") != "current" and each.counts.hallucinated and each.counts.genuine:
            st.markdown(f"**{plain(each.study.name)}**")
            jobs.result_ready(each, "grid")
    means = [
        cached(grid.grid, each.study)
        .groupby("n", as_index=False)[["accuracy"]]
        .mean()
        .assign(study=each.study.name)
        for each in pair
        if each.state("grid") == "current"
    ]
    if means:
        draw(studies_by_n, pd.concat(means))
    table = compare.side_by_side(*profiles)
    if st.toggle("Only what differs", value=True):
        table = table[table["first"] != table["second"]]
    names = {"what": "", "first": study.name, "second": other.study.name}
    show_table(
        table, "comparison", columns={c: st.column_config.TextColumn(n) for c, n in names.items()}
    )
else:
    st.info("There is only one study. Clone it with other settings to have something to compare.")

with st.expander(
    "Clone this study with other settings", not others, icon=":material/content_copy:"
):
    name = st.text_input("Name of the clone", f"{study.name[:90]}-clone")
    settings = settings_form(study.settings, key="clone")
    if st.button("Clone and analyse", type="primary", help="The responses and labels are copied."):
        with reporting():
            clone = upkeep.clone(study, name, settings)
        jobs.start_job(clone, "analyze")
