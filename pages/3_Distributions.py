"""The distances inside each class: the paper's Figures 4, 5 and 7–14, and Tables 2 and 5–18."""

import streamlit as st

from hallu.charts import distributions as charts
from hallu.charts.grid import lines
from hallu.studies.analysis.grid import density_curves
from hallu.ui.shell import scaffold
from hallu.ui.shell.caching import cached
from hallu.ui.shell.feedback import reporting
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
from hallu.ui.widgets.cells import describe, pick_cell
from hallu.ui.widgets.drawing import draw
from hallu.ui.widgets.glossary import TERMS

STATISTICS = ("kl", "median_difference")
ALL_CELLS = ["r", "n", "p", "median_hallucinated", "median_genuine", *STATISTICS, "wilcoxon_p"]

analysis = open_analysis("Distributions")
study = analysis.status.study
answer = st.container()
cell = pick_cell(study)
figures = analysis.figures(cell)
same_r = where(analysis.cells, r=cell.r)
same_p = where(analysis.cells, p=cell.p)[["r", "n", *STATISTICS]]
with answer:
    scaffold.lead(findings.spread_finding(figures))
    st.markdown(
        "Each response is cut down to its n keywords and embedded. The paper expects hallucinated "
        "responses to scatter more. One choice of r, n and p is a **cell**."
    )
    show_caveats(analysis)

boxes, densities = st.columns([3, 2], gap="medium")
with boxes:
    st.markdown(
        f"**Distances by number of keywords**, r = {cell.r}, p = {cell.p:g}",
        help="Between every two training responses of a class. A box spans the quartiles, its "
        "line is the median, and whiskers reach 1.5 times its height.",
    )
    draw(charts.boxplots, charts.box_rows(where(same_r, p=cell.p)))
    st.caption(r"Wilcoxon's test: \*\*\* p < 0.01, \*\* p < 0.05, \* p < 0.1.")
with densities:
    st.markdown(
        f"**The two KDEs**, {describe(cell)}",
        help="The smoothed distributions that classify a response. The less they overlap, the "
        "better the classes can be told apart.",
    )
    with reporting(stop=False):
        draw(charts.densities, cached(density_curves, study, *cell))
    st.caption(
        f"KL divergence {findings.figure(figures['kl'], '.4f')}, "
        f"median difference {figures['median_difference']:,.5g}."
    )
st.info(findings.permutation_finding(analysis.selection), icon=":material/shuffle:")

st.divider()
scaffold.lead("Do more keywords or more responses widen the gap?")
for column, statistic in zip(st.columns(2, gap="medium"), STATISTICS, strict=True):
    with column:
        term = TERMS[statistic]
        st.markdown(f"**{term.label}**, p = {cell.p:g}", help=term.help)
        draw(lines, same_p, "n", "r", statistic, term.label, name=f"{statistic}-p{cell.p:g}")

published = where(published_cells(), r=cell.r) if paper_toggle() else None
for statistic in STATISTICS:
    st.markdown(f"**{TERMS[statistic].label}**, r = {cell.r}", help=TERMS[statistic].help)
    show_beside_paper(study.name, same_r, published, "p", statistic)

box_parts = analysis.cells.filter(regex="^(q1|q3|whisker)_").columns
show_every_cell(analysis, [*ALL_CELLS, *box_parts], "distributions")
extend_grid(analysis)
