"""The cell chosen on training data, beside the best cell and what luck gives."""

import streamlit as st

from hallu.store.grid import CellKey
from hallu.ui import choices
from hallu.ui.analysis import Analysis
from hallu.ui.cells import describe
from hallu.ui.findings import chosen_cell, figure


def show_selection(analysis: Analysis) -> None:
    found = analysis.selection
    if found is None or found.best_cell is None:
        return

    def cell_button(cell: CellKey, key: str) -> None:
        arguments = (analysis.status.study.name, *cell)
        st.button(
            f":primary[{describe(cell)}]",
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
        cell_button(chosen_cell(found), "show_chosen")
    with best:
        st.metric(
            f"Best of {found.tested_cells} cells",
            figure(found.best_accuracy, ".1%"),
            help="The highest test accuracy. Picking by the test data flatters it, so it counts "
            "only as far as it exceeds what luck gives.",
        )
        cell_button(found.best_cell, "show_best")
    with luck:
        st.metric(
            f"Best of {found.tested_cells} by luck",
            figure(found.luck_accuracy, ".1%"),
            help="The best cell's accuracy when the test labels are shuffled, on average. The "
            "further the real best is above it, the better.",
        )
        st.caption(f"1 time in 20: {figure(found.luck_accuracy_high, '.1%')}", width="content")
