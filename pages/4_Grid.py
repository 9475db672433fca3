"""The classifier in every cell: the paper's Figures 6, 15 and 16, and Tables 3 and 19–24."""

import streamlit as st

from hallu.charts import grid as charts
from hallu.ui.shell import scaffold
from hallu.ui.views import grid as view
from hallu.ui.widgets import findings
from hallu.ui.widgets.analysis import (
    extend_grid,
    open_analysis,
    paper_toggle,
    published_cells,
    show_beside_paper,
    show_caveats,
    show_every_cell,
    where,
)
from hallu.ui.widgets.cells import pick_cell
from hallu.ui.widgets.drawing import draw
from hallu.ui.widgets.glossary import TERMS

analysis = open_analysis("Grid")
study = analysis.status.study
scaffold.lead(findings.classifier_finding(analysis.selection))
show_caveats(analysis)
view.show_selection(analysis)

cell = pick_cell(study)
with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
    metric = view.pick_metric(study)
    published = where(published_cells(), p=cell.p) if paper_toggle() else None

heat, confusion = st.columns([5, 3], gap="medium")
with heat:
    view.show_heatmaps(analysis, cell, metric, published)
with confusion:
    view.show_confusion(cell, analysis.figures(cell))
view.show_mistakes(study, cell, analysis.figures(cell))

st.divider()
scaffold.lead("Do more training responses help?")
term, cells = TERMS[metric], where(analysis.cells, p=cell.p)
st.markdown(f"**{term.label}**, p = {cell.p:g}", help=term.help)
draw(charts.lines, cells[["r", "n", metric]], "r", "n", metric, term.label, name=f"{metric}-by-r")
show_beside_paper(study.name, cells, published, "r", metric)

show_every_cell(analysis, ["r", "t", "n", "p", *view.METRICS, *charts.OUTCOMES, "sampled"], "grid")
extend_grid(analysis)
