"""The paper's method's results, in plain sentences."""

import pandas as pd

from hallu.audit.findings import SIGNIFICANCE
from hallu.phrases import counted
from hallu.store.grid import CellKey
from hallu.studies.analysis.grid import Selection
from hallu.ui.widgets.cells import describe

BASELINE = "always giving the same answer"


def spread_finding(figures: pd.Series) -> str:
    """Which class lies further apart in one cell of the grid, by the median distance."""
    hallucinated, genuine = figures["median_hallucinated"], figures["median_genuine"]
    if not genuine:
        return "Most pairs of genuine responses have the very same keywords."
    change = hallucinated / genuine - 1
    if abs(change) < 0.0005:
        return "Hallucinated responses lie as far apart as genuine ones."
    direction = "further apart" if change > 0 else "closer together"
    return f"Hallucinated responses lie {abs(change):.1%} {direction} than genuine ones."


def classifier_finding(selection: Selection | None) -> str:
    """What the cell chosen on training data scores, and whether that is more than chance."""
    if selection is None:
        return "No cell has been chosen on training data, so read any one cell's score with care."
    if selection.test_accuracy is None or selection.majority_accuracy is None:
        return "The paper's method is trained, but the study has no test responses to score it on."
    score = (
        f"The paper's method gets {selection.test_accuracy:.0%} of "
        f"{counted(selection.test_responses, 'test response')} right"
    )
    if selection.test_accuracy <= selection.majority_accuracy:
        return f"{score}: no better than {BASELINE}."
    within_luck = selection.luck_p is not None and selection.luck_p >= SIGNIFICANCE
    doubt = " That may be luck." if within_luck else ""
    return f"{score}, against {selection.majority_accuracy:.0%} for {BASELINE}.{doubt}"


def permutation_finding(selection: Selection | None) -> str:
    """What stands beside Wilcoxon's stars."""
    caution = "The stars overstate the evidence, because distances share responses."
    if selection is None or selection.permutation_p is None:
        return f"{caution} This study has no permutation test, which allows for that, to go by."
    cell = describe(CellKey(selection.r, selection.n, selection.p))
    real = selection.permutation_p < SIGNIFICANCE
    return (
        f"{caution} A permutation test allows for that. In the cell chosen on training data "
        f"({cell}) it **{'finds a' if real else 'finds no'} "
        f"difference** between the classes: p = {selection.permutation_p:.3f}, where Wilcoxon "
        f"gives {p_value(selection.wilcoxon_p)}."
    )


def p_value(value: float | None) -> str:
    """Tiny values underflow to 0, and their digits say nothing."""
    if value is None:
        return "none"
    return "< 0.001" if value < 0.001 else f"{value:.3f}"


def figure(value: float | None, form: str = ".3f") -> str:
    return "none" if value is None or pd.isna(value) else format(value, form)
