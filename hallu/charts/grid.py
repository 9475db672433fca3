"""Charts over the cells of a study's grid."""

from typing import Any

import altair as alt
import pandas as pd

from hallu.charts.theme import (
    BAND_AXIS,
    CLASS_COLOURS,
    SETTING_TITLES,
    WIDE_RANGE_AXIS,
    Rows,
    layered,
    setting_axis,
)

SELECTION = "cell"
# Opaque and light to dark, so that a number's ink can be chosen without knowing the page's theme.
SHADES = ("#f1effb", "#3f2f9e")
DARK_INK = "#1d1b2e"
MARKER = "#14b87a"
ROW_HEIGHT = 34
AXIS_HEIGHT = 60
TILE: dict[str, Any] = {"cornerRadius": 3, "width": {"band": 0.96}, "height": {"band": 0.94}}
# A cell's counts: the label, the verdict, and what to call them.
OUTCOMES = {
    "true_positives": ("hallucinated", "hallucinated", "caught"),
    "false_negatives": ("hallucinated", "genuine", "missed"),
    "false_positives": ("genuine", "hallucinated", "falsely flagged"),
    "true_negatives": ("genuine", "genuine", "cleared"),
}


def tile_rows(
    cells: pd.DataFrame,
    column: str,
    domain: tuple[float, float],
    marked: tuple[int, int] | None = None,
) -> pd.DataFrame:
    """A figure of cells that share a p, shaded across `domain`, with the `marked` (r, n)."""
    low, span = domain[0], max(domain[1] - domain[0], 0.01)
    return pd.DataFrame(
        (r, n, "–", 0.0, (r, n) == marked)
        if pd.isna(value)
        else (r, n, f"{value:.2f}", (value - low) / span, (r, n) == marked)
        for r, n, value in zip(cells["r"], cells["n"], cells[column], strict=True)
    ).set_axis(["r", "n", "text", "shade", "marked"], axis="columns")


def heatmap(tiles: Rows, title: str, r_count: int) -> alt.LayerChart:
    """The `tile_rows` over r and n. A click selects a row's r, n and `turn` as `SELECTION`."""
    base = alt.Chart().encode(
        x=setting_axis("n"), y=alt.Y("r:O", title=SETTING_TITLES["r"], axis=BAND_AXIS)
    )
    shaded = (
        base.mark_rect(cursor="pointer", **TILE)
        .encode(
            color=_shade(),
            tooltip=["r:O", "n:O", alt.Tooltip("text:N", title=title)],
            description="spoken:N",
        )
        .transform_calculate(spoken="'r = ' + datum.r + ', n = ' + datum.n + ': ' + datum.text")
        .add_params(alt.selection_point(SELECTION, fields=["r", "n", "turn"], toggle=False))
    )
    numbers = base.mark_text(fontSize=12, aria=False).encode(text="text:N", color=_ink())
    outline = base.transform_filter("datum.marked").mark_rect(
        filled=False, stroke=MARKER, strokeWidth=3, cornerRadius=3, aria=False
    )
    height = ROW_HEIGHT * max(r_count, 4) + AXIS_HEIGHT
    return layered(tiles, [shaded, numbers, outline], height=height)


def outcome_rows(cell: pd.Series) -> pd.DataFrame:
    """One cell's test responses, counted by label and verdict."""
    most = max(1, *(cell[count] for count in OUTCOMES))
    return pd.DataFrame(
        [(*names, int(cell[count]), cell[count] / most) for count, names in OUTCOMES.items()],
        columns=["label", "verdict", "outcome", "responses", "shade"],
    )


def confusion_matrix(outcomes: Rows) -> alt.LayerChart:
    order = list(CLASS_COLOURS)
    upright = BAND_AXIS | {"labelAngle": -90, "labelAlign": "center"}
    base = alt.Chart().encode(
        x=alt.X("verdict:N", title="Verdict", sort=order, axis=BAND_AXIS),
        y=alt.Y("label:N", title="Label", sort=order, axis=upright),
    )
    shaded = (
        base.mark_rect(**TILE)
        .encode(color=_shade(), description="spoken:N")
        .transform_calculate(spoken="datum.responses + ' ' + datum.outcome")
    )
    numbers = base.mark_text(fontSize=24, fontWeight=600, dy=-8, aria=False).encode(
        text=alt.Text("responses:Q", format=",d"), color=_ink()
    )
    names = base.mark_text(fontSize=12, dy=16, aria=False).encode(text="outcome:N", color=_ink())
    return layered(outcomes, [shaded, numbers, names], height=7 * ROW_HEIGHT + AXIS_HEIGHT)


def lines(cells: Rows, x: str, series: str, column: str, title: str) -> alt.LayerChart:
    """A figure against the setting `x`, a line for each value of `series`. The cells share a p.

    A click on the legend singles a line out.
    """
    # Without viridis's ends: each vanishes on one of the two backgrounds.
    scale = alt.Scale(scheme=alt.SchemeParams("viridis", extent=[0.95, 0.15]))
    singled = alt.selection_point("line", fields=[series], bind="legend")
    base = alt.Chart().encode(
        x=setting_axis(x),
        y=alt.Y(f"{column}:Q", title=title, scale={"zero": False}, axis=WIDE_RANGE_AXIS),
        color=alt.Color(f"{series}:O", scale=scale, legend={"rowPadding": 2, "symbolSize": 70}),
        opacity=alt.condition(singled, alt.value(1), alt.value(0.12)),
    )
    points = base.mark_circle(size=40).encode(
        tooltip=["r:O", "n:O", alt.Tooltip(f"{column}:Q", title=title, format=",.4~r")]
    )
    return layered(cells, [base.mark_line(), points.add_params(singled)], height=320)


def _shade() -> alt.Color:
    return alt.Color("shade:Q", scale={"domain": [0, 1], "range": SHADES}, legend=None)


def _ink() -> Any:
    return alt.condition("datum.shade > 0.58", alt.value("white"), alt.value(DARK_INK))
