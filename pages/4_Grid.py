"""The classifier in every cell: the paper's Figures 6, 15 and 16, and Tables 3 and 19–24."""

import pandas as pd
import streamlit as st

from hallu.charts import grid as charts
from hallu.ui.shell import choices, scaffold
from hallu.ui.views.mistakes import METRICS, show_mistakes
from hallu.ui.views.selection import show_selection
from hallu.ui.widgets import findings
from hallu.ui.widgets.analysis import (
    PUBLISHED,
    extend_grid,
    open_analysis,
    published_cells,
    show_by_n,
    show_caveats,
    where,
)
from hallu.ui.widgets.cells import describe, pick_cell
from hallu.ui.widgets.drawing import draw
from hallu.ui.widgets.glossary import TERMS
from hallu.ui.widgets.tables import show_table

analysis = open_analysis("Grid")
study = analysis.status.study
scaffold.lead(findings.classifier_finding(analysis.selection))
show_caveats(analysis)
show_selection(analysis)

cell = pick_cell(study)
figures = analysis.figures(cell)
cells = where(analysis.cells, p=cell.p)


def choose_clicked() -> None:
    for point in st.session_state["heatmap"].selection[charts.SELECTION]:
        choices.choose_cell(study.name, int(point["r"]), int(point["n"]), cell.p)
    # Only a changed selection is reported, and the next click may well be on the same cell.
    st.session_state["turn"] += 1


heat, confusion = st.columns([2, 1], gap="medium")
with heat, st.container(horizontal=True, vertical_alignment="center", height=36, border=False):
    metric = st.segmented_control(
        "Figure",
        METRICS,
        default="accuracy",
        required=True,
        format_func=lambda name: TERMS[name].label,
        label_visibility="collapsed",
        key="metric",
        persist_state="session",
    )
    term = TERMS[metric]
    st.caption("Click a cell.", help=term.help)
    with_paper = st.toggle("Show the paper's figures", key="with_paper", persist_state="session")

published = where(published_cells(), p=cell.p)
show_published = with_paper and metric in published and len(published) > 0
# One scale for every p, and for the paper's figures, so that equal shades are equal figures.
scaled = pd.concat([analysis.cells[metric], *([published[metric]] if show_published else [])])
domain = (float(scaled.min()), float(scaled.max())) if scaled.notna().any() else (0.0, 1.0)
with heat:
    tiles = charts.tile_rows(cells, metric, domain, (cell.r, cell.n))
    tiles["turn"] = st.session_state.setdefault("turn", 0)
    r_count = len(analysis.summary.r_values)
    draw(charts.heatmap, tiles, term.label, r_count, key="heatmap", on_click=choose_clicked)
    if show_published:
        st.caption(PUBLISHED)
        tiles = charts.tile_rows(published, metric, domain)
        draw(charts.heatmap, tiles, f"The paper's {term.label}", published["r"].nunique())
    elif with_paper:
        st.caption(f"The paper publishes no {term.label} for p = {cell.p:g}.")

with confusion:
    with st.container(height=36, border=False, vertical_alignment="center"):
        st.markdown(f"**Confusion matrix**, {describe(cell)}")
    if pd.isna(figures["accuracy"]):
        st.info(
            "This cell has no verdicts: its distances are constant, or it has no test responses."
        )
    else:
        draw(charts.confusion_matrix, charts.outcome_rows(figures))

if pd.notna(figures["accuracy"]):
    show_mistakes(study, cell, figures)

st.divider()
scaffold.lead("Do more training responses help?")
tabs = st.tabs([TERMS[name].label for name in METRICS], key="lines", on_change="rerun")
for tab, name in zip(tabs, METRICS, strict=True):
    if tab.open:
        with tab:
            st.caption(f"At p = {cell.p:g}. {TERMS[name].help}")
            draw(charts.lines, cells[["r", "n", name]], "r", "n", name, TERMS[name].label)
            show_by_n(cells, "r", name, f"{name}-p{cell.p:g}")
            if with_paper and name in published and len(published):
                st.caption(PUBLISHED)
                show_by_n(published, "r", name, f"published-{name}-p{cell.p:g}")

every_cell = st.expander("Every cell", icon=":material/table:", key="all", on_change="rerun")
if every_cell.open:
    with every_cell:
        show_table(
            analysis.cells[["r", "t", "n", "p", *METRICS, *charts.OUTCOMES, "sampled"]], "grid"
        )
extend_grid(analysis)
