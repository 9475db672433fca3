"""Charts of the distances inside each class."""

import altair as alt
import pandas as pd

from hallu.charts.theme import (
    CLASS_COLOURS,
    NEUTRAL,
    WIDE_RANGE_AXIS,
    Rows,
    class_colour,
    layered,
    setting_axis,
)

BOX_PARTS = ("whisker_low", "q1", "median", "q3", "whisker_high")
STARS = {0.01: "***", 0.05: "**", 0.1: "*"}
HEIGHT = 340


def stars(p_value: float) -> str:
    """The paper's marks of significance."""
    if pd.isna(p_value):
        return ""
    return next((mark for limit, mark in STARS.items() if p_value < limit), "")


def box_rows(cells: pd.DataFrame) -> pd.DataFrame:
    """One box for each class in each row of a grid. The cells share their r and p."""
    return pd.DataFrame(
        {"n": cell["n"], "class": name, "stars": stars(cell["wilcoxon_p"])}
        | {part: cell[f"{part}_{name}"] for part in BOX_PARTS}
        for cell in cells.to_dict("records")
        for name in CLASS_COLOURS
    )


def boxplots(boxes: Rows) -> alt.LayerChart:
    """The `box_rows`: a pair for each n, under Wilcoxon's stars."""
    by_n = alt.Chart().encode(x=setting_axis("n").scale(paddingInner=0.3))
    paired = by_n.encode(
        xOffset=alt.XOffset("class:N", sort=list(CLASS_COLOURS), scale={"paddingInner": 0.12}),
        color=class_colour(),
    )
    quartiles = paired.mark_bar(cornerRadius=2).encode(
        y=alt.Y(
            "q1:Q",
            title="Distance within a class",
            scale={"zero": False, "padding": 14},
            axis=WIDE_RANGE_AXIS,
        ),
        y2="q3:Q",
        tooltip=["class:N", "n:O", *(alt.Tooltip(f"{p}:Q", format=",.5~r") for p in BOX_PARTS)],
    )
    whiskers = paired.mark_rule(strokeWidth=1.5).encode(y="whisker_low:Q", y2="whisker_high:Q")
    medians = paired.mark_tick(thickness=2, opacity=1).encode(
        y="median:Q", color=alt.value("white")
    )
    significance = (
        by_n.transform_filter("datum.class == 'genuine'")
        .mark_text(color=NEUTRAL, fontSize=17)
        .encode(y=alt.value(8), text="stars:N")
    )
    layers = [quartiles, whiskers, medians, significance]
    return layered(boxes, layers, height=HEIGHT)


def densities(curves: Rows) -> alt.LayerChart:
    """A cell's two KDEs, overlaid. `curves` has `label`, `distance` and `density`."""
    base = alt.Chart().encode(
        x=alt.X(
            "distance:Q",
            title="Distance within a class",
            scale={"nice": False, "zero": False},
            axis=WIDE_RANGE_AXIS | {"grid": False, "tickCount": 5},
        ),
        y=alt.Y("density:Q", title="Density", stack=None, axis={"labels": False}),
        color=class_colour("label"),
    )
    return layered(curves, [base.mark_area(opacity=0.25), base.mark_line()], height=HEIGHT)
