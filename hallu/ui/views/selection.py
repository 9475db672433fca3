"""The cell chosen on training data, and the checks on it that the paper lacks."""

import streamlit as st

from hallu.audit.findings import SIGNIFICANCE
from hallu.store.grid import CellKey
from hallu.studies.analysis.grid import Selection
from hallu.ui.shell import choices
from hallu.ui.widgets.analysis import Analysis
from hallu.ui.widgets.cells import describe
from hallu.ui.widgets.findings import figure


def show_selection(analysis: Analysis) -> None:
    """Its accuracy, beside the best cell's and what luck gives."""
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
            help="The best cell's accuracy when the test labels are shuffled, on average, and "
            "what 19 shuffles in 20 stay within. The real best should be above both.",
        )
        st.caption(f"up to {figure(found.luck_accuracy_high, '.1%')}", width="content")


def chosen_cell(selection: Selection) -> CellKey:
    return CellKey(selection.r, selection.n, selection.p)


def permutation_finding(selection: Selection | None) -> str:
    """What stands beside Wilcoxon's stars."""
    caution = "The stars overstate the evidence, because distances share responses."
    if selection is None or selection.permutation_p is None:
        return f"{caution} This study has no permutation test, which allows for that, to go by."
    real = selection.permutation_p < SIGNIFICANCE
    return (
        f"{caution} A permutation test allows for that. In the cell chosen on training data "
        f"({describe(chosen_cell(selection))}) it **{'finds a' if real else 'finds no'} "
        f"difference** between the classes: p = {selection.permutation_p:.3f}, where Wilcoxon "
        f"gives {p_value(selection.wilcoxon_p)}."
    )


def p_value(value: float | None) -> str:
    """Tiny values underflow to 0, and their digits say nothing."""
    if value is None:
        return "none"
    return "< 0.001" if value < 0.001 else f"{value:.3f}"
