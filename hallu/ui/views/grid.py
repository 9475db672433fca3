"""The Grid page: the cell chosen on training data, the heatmaps, and a cell's mistakes."""

import pandas as pd
import streamlit as st

from hallu.charts import grid as charts
from hallu.phrases import CLASS_NAMES, counted
from hallu.store.grid import CellKey
from hallu.store.studies import StudyRecord
from hallu.studies.analysis.grid import mistakes
from hallu.studies.intake.listing import with_own_columns
from hallu.ui.shell import choices, scaffold
from hallu.ui.shell.caching import cached
from hallu.ui.shell.feedback import reporting
from hallu.ui.widgets.analysis import PUBLISHED, Analysis, where
from hallu.ui.widgets.cells import describe
from hallu.ui.widgets.drawing import draw
from hallu.ui.widgets.findings import figure
from hallu.ui.widgets.glossary import TERMS
from hallu.ui.widgets.response import show_response
from hallu.ui.widgets.tables import show_table

METRICS = ("accuracy", "f1", "auroc")
MISTAKE_COLUMNS = {
    "response_id": None,
    "response": st.column_config.TextColumn("Response", width="large"),
    "question": st.column_config.TextColumn("Question", width="medium"),
}


def show_selection(analysis: Analysis) -> None:
    """Its accuracy, beside the best cell's and what luck gives."""
    found = analysis.selection
    if found is None or found.best_cell is None:
        return

    def cell_button(cell: CellKey, key: str) -> None:
        arguments = (analysis.status.study.name, *cell)
        st.button(
            describe(cell),
            icon=":material/my_location:",
            key=key,
            type="tertiary",
            help="Show this cell",
            on_click=choices.choose_cell,
            args=arguments,
        )

    chosen, best, luck = (
        column.container(horizontal=True, vertical_alignment="bottom")
        for column in st.columns(3, border=True)
    )
    with chosen:
        st.metric(
            "Chosen on training data",
            figure(found.test_accuracy, ".1%"),
            help=f"Test accuracy of the cell that won a {found.folds}-fold cross-validation inside "
            "the training data. Higher is better, and this is the figure to quote.",
        )
        cell_button(CellKey(found.r, found.n, found.p), "show_chosen")
    with best:
        st.metric(
            f"Best of {counted(found.tested_cells, 'cell')}",
            figure(found.best_accuracy, ".1%"),
            help="The highest test accuracy. Picking by the test data flatters it, so it counts "
            "only as far as it exceeds what luck gives.",
        )
        cell_button(found.best_cell, "show_best")
    with luck:
        st.metric(
            f"Best of {found.tested_cells} by luck",
            figure(found.luck_accuracy, ".1%"),
            help="The best cell's accuracy when the test labels are shuffled, on average, and "
            "what 19 shuffles in 20 stay within. The real best should be above both.",
        )
        st.caption(f"up to {figure(found.luck_accuracy_high, '.1%')}", width="content")


def pick_metric(study: StudyRecord) -> str:
    metric = st.session_state["metric"] = choices.current("metric", METRICS, METRICS[0])
    st.segmented_control(
        "Figure",
        METRICS,
        required=True,
        format_func=lambda name: TERMS[name].label,
        label_visibility="collapsed",
        key="metric",
        on_change=lambda: choices.choose(study.name, metric=st.session_state["metric"]),
    )
    return metric


def show_heatmaps(
    analysis: Analysis, cell: CellKey, metric: str, published: pd.DataFrame | None
) -> None:
    """The study's cells at this p, of which a click chooses one, and the paper's if asked for."""

    def choose_clicked() -> None:
        for point in st.session_state["heatmap"].selection[charts.SELECTION]:
            name = analysis.status.study.name
            choices.choose_cell(name, int(point["r"]), int(point["n"]), cell.p)
        # Only a changed selection is reported, and the next click may well be on the same cell.
        st.session_state["turn"] += 1

    term, name = TERMS[metric], f"{metric}-p{cell.p:g}"
    theirs = [published] if published is not None and len(published) and metric in published else []
    # One scale for every p, and for the paper's figures, so that equal shades are equal figures.
    scaled = pd.concat([cells[metric] for cells in (analysis.cells, *theirs)])
    domain = (float(scaled.min()), float(scaled.max())) if scaled.notna().any() else (0.0, 1.0)
    tiles = charts.tile_rows(where(analysis.cells, p=cell.p), metric, domain, (cell.r, cell.n))
    tiles["turn"] = st.session_state.setdefault("turn", 0)
    st.markdown(f"**{term.label}**, p = {cell.p:g}. Click a cell.", help=term.help)
    height = len(analysis.summary.r_values)
    draw(
        charts.heatmap, tiles, term.label, height, name=name, key="heatmap", on_click=choose_clicked
    )
    for cells in theirs:
        st.caption(PUBLISHED)
        tiles = charts.tile_rows(cells, metric, domain)
        title = f"The paper's {term.label}"
        draw(charts.heatmap, tiles, title, cells["r"].nunique(), name=f"published-{name}")


def show_confusion(cell: CellKey, figures: pd.Series) -> None:
    st.markdown(f"**Confusion matrix**, {describe(cell)}")
    if pd.isna(figures["accuracy"]):
        st.info(
            "This cell has no verdicts: its distances are constant, or it has no test responses."
        )
    else:
        draw(charts.confusion_matrix, charts.outcome_rows(figures))


def show_mistakes(study: StudyRecord, cell: CellKey, figures: pd.Series) -> None:
    if pd.isna(figures["accuracy"]):
        return
    with reporting():
        wrong = cached(mistakes, study, *cell)
    tested = counted(sum(int(figures[count]) for count in charts.OUTCOMES), "test response")
    scores = ", ".join(f"{TERMS[name].label} {figure(figures[name])}" for name in METRICS)
    scaffold.lead(f"This cell gets {len(wrong):,} of {tested} wrong.")
    hint = (
        " The most confident mistakes come first. Tick one to read it or correct its label."
        if len(wrong)
        else ""
    )
    st.caption(f"{scores}.{hint}")
    if len(wrong):
        order = ["response_id", "response", "label", "verdict", "margin", "question", "model"]
        wrong = wrong[order].assign(label=wrong["label"].map(CLASS_NAMES))
        wrong = with_own_columns(study, wrong)
        name = f"mistakes-r{cell.r}-n{cell.n}-p{cell.p:g}"
        row = show_table(wrong, name, columns=MISTAKE_COLUMNS, selectable=True)
        if row is not None:
            show_response(study, int(wrong["response_id"].iloc[row]))
