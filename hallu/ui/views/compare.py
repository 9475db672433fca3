"""The Compare page."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from hallu.charts.responses import studies_by_n
from hallu.studies import upkeep
from hallu.studies.analysis import grid
from hallu.studies.reporting import compare
from hallu.studies.status import Status
from hallu.ui.shell import choices, navigation, scaffold
from hallu.ui.shell.caching import cached
from hallu.ui.shell.feedback import reporting
from hallu.ui.shell.text import plain
from hallu.ui.widgets import jobs
from hallu.ui.widgets.drawing import draw
from hallu.ui.widgets.settings_form import settings_form
from hallu.ui.widgets.tables import show_table


def pick_other(status: Status, others: Sequence[Status]) -> Status:
    by_name = {other.study.name: other for other in others}
    analysed_last = sorted(others, key=lambda other: other.state("grid") == "current")
    usual = cached(compare.counterpart, status.study, tuple(other.study for other in analysed_last))
    name = st.session_state["beside"] = choices.current("beside", list(by_name), usual.name)
    st.selectbox(
        "Beside",
        list(by_name),
        key="beside",
        width=320,
        on_change=lambda: choices.choose(status.study.name, beside=st.session_state["beside"]),
    )
    return by_name[name]


def show_finding(pair: Sequence[Status]) -> None:
    if found := compare.paper_finding(*_profiles(pair)):
        accuracies, outcome = found
        scaffold.lead(plain(accuracies))
        st.markdown(
            f"{plain(outcome)} The baseline always answers the larger class, and the ranges are "
            "95% intervals."
        )
    else:
        scaffold.lead("The paper's method can be compared once both studies have a tested cell.")
        navigation.link("Rates", "To compare two versions of a system, see their rates")


def show_accuracies(pair: Sequence[Status]) -> None:
    """Those of the analysed studies. One that can be analysed gets the button for it."""
    means = []
    for each in pair:
        if each.state("grid") == "current":
            by_n = cached(grid.grid, each.study).groupby("n", as_index=False)[["accuracy"]]
            means.append(by_n.mean().assign(study=each.study.name))
        elif each.counts.hallucinated and each.counts.genuine:
            st.markdown(f"**{plain(each.study.name)}**")
            jobs.result_ready(each, "grid")
    if means:
        draw(studies_by_n, pd.concat(means))


def show_profiles(pair: Sequence[Status]) -> None:
    table = compare.side_by_side(*_profiles(pair))
    if st.toggle("Only what differs", value=True):
        table = table[table["first"] != table["second"]]
    # No study can be named with a blank.
    table = table.set_axis([" ", *(each.study.name for each in pair)], axis="columns")
    columns = {name: st.column_config.TextColumn(name) for name in table.columns}
    caption = " beside ".join(each.study.name for each in pair)
    show_table(table, "comparison", columns=columns, latex=f"{caption}.")


def clone_form(status: Status) -> None:
    study = status.study
    name = st.text_input("Name of the clone", f"{study.name[:90]}-clone").strip()
    settings = settings_form(study.settings, key="clone")
    if st.button("Clone and analyse", type="primary", help="The responses and labels are copied."):
        with reporting():
            clone = upkeep.clone(study, name, settings)
        choices.choose_study(clone.name)
        choices.choose(clone.name, beside=study.name)
        jobs.start_job(clone, "analyze")


def _profiles(pair: Sequence[Status]) -> list[compare.Profile]:
    return [cached(compare.profile, each.study) for each in pair]
