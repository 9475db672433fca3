"""The classifier in every cell: the paper's Figures 6, 15 and 16, and Tables 3 and 19–24."""

import pandas as pd
import streamlit as st

from hallu.charts import grid as charts
from hallu.charts.theme import CLASS_NAMES
from hallu.ui import choices, findings, shell
from hallu.ui.analysis import PUBLISHED, extend_grid, open_analysis, show_by_n, show_caveats, where
from hallu.ui.caching import cached
from hallu.ui.cells import describe, pick_cell
from hallu.ui.drawing import draw
from hallu.ui.glossary import TERMS
from hallu.ui.selection import show_selection
from hallu.ui.tables import show_table
from hallu.workflows.grid import mistakes, published_figures

METRICS = ("accuracy", "f1", "auroc")
COUNTS = ("true_positives", "false_negatives", "false_positives", "true_negatives")
MISTAKE_COLUMNS = {
    "response_id": None,
    "response": st.column_config.TextColumn("Response", width="large"),
    "question": st.column_config.TextColumn("Question", width="medium"),
    "label": "Label",
    "verdict": "Verdict",
    "model": "Model",
}

analysis = open_analysis("Grid")
study = analysis.status.study
shell.lead(findings.classifier_finding(analysis.selection))
show_caveats(analysis)
show_selection(analysis)

cell = pick_cell(study)
figures = analysis.figures(cell)
cells = where(analysis.cells, p=cell.p)
# A fresh key for each cell, so that a click on the cell clicked before counts again.
heatmap_key = f"heatmap_{study.id}_{cell}"


def choose_clicked() -> None:
    for point in st.session_state[heatmap_key].selection[charts.SELECTION]:
        choices.choose_cell(study.name, int(point["r"]), int(point["n"]), cell.p)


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

published = where(published_figures(), p=cell.p)
show_published = with_paper and metric in published and len(published) > 0
# One scale for every p, and for the paper's figures, so that equal shades are equal figures.
scaled = pd.concat([analysis.cells[metric], *([published[metric]] if show_published else [])])
domain = (float(scaled.min()), float(scaled.max())) if scaled.notna().any() else (0.0, 1.0)
with heat:
    marked = (cell.r, cell.n)
    draw(
        charts.heatmap,
        cells,
        metric,
        term.label,
        domain,
        marked,
        key=heatmap_key,
        on_click=choose_clicked,
    )
    if show_published:
        st.caption(PUBLISHED)
        draw(charts.heatmap, published, metric, f"The paper's {term.label}", domain)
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
        draw(charts.confusion_matrix, where(cells, r=cell.r, n=cell.n))

if pd.notna(figures["accuracy"]):
    wrong = cached(mistakes, study, *cell)
    tested = int(figures[list(COUNTS)].sum())
    scores = ", ".join(f"{TERMS[name].label} {findings.figure(figures[name])}" for name in METRICS)
    shell.lead(f"This cell gets {len(wrong):,} of {tested:,} test responses wrong.")
    st.caption(f"{scores}. The most confident mistakes come first; click one's box to read it.")
    if len(wrong):
        order = ["response_id", "response", "label", "verdict", "margin", "question", "model"]
        wrong = wrong[order].assign(label=wrong["label"].map(CLASS_NAMES))
        name = f"mistakes-r{cell.r}-n{cell.n}-p{cell.p:g}"
        row = show_table(wrong, name, columns=MISTAKE_COLUMNS, selectable=True)
        if row is not None:
            with st.container(border=True):
                for part, text in wrong.iloc[row][["question", "response"]].dropna().items():
                    st.caption(str(part).capitalize())
                    st.text(text)

st.divider()
shell.lead("Do more training responses help?")
st.markdown(f"**{term.label}**, p = {cell.p:g}", help=term.help)
draw(charts.against_r, cells, metric, term.label)
show_by_n(cells, "r", metric, f"{metric}-p{cell.p:g}")
if show_published:
    st.caption(PUBLISHED)
    show_by_n(published, "r", metric, f"published-{metric}-p{cell.p:g}")

every_cell = st.expander("Every cell", icon=":material/table:", key="all", on_change="rerun")
if every_cell.open:
    with every_cell:
        show_table(analysis.cells[["r", "t", "n", "p", *METRICS, *COUNTS, "sampled"]], "grid")
extend_grid(analysis)
