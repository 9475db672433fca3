"""Charts of the distances inside each class. `cells` are rows of a study's grid."""

import altair as alt
import pandas as pd

from hallu.charts.theme import CLASS_COLOURS, NEUTRAL, class_colour, setting_axis

BOX_PARTS = ("whisker_low", "q1", "median", "q3", "whisker_high")
STARS = {0.01: "***", 0.05: "**", 0.1: "*"}


def stars(p_value: float) -> str:
    """The paper's marks of significance."""
    if pd.isna(p_value):
        return ""
    return next((mark for limit, mark in STARS.items() if p_value < limit), "")


def boxplots(cells: pd.DataFrame) -> alt.LayerChart:
    """A pair of boxes for each n, under Wilcoxon's stars. The cells share their r and p."""
    rows = cells.to_dict("records")
    boxes = pd.DataFrame(
        {"n": row["n"], "class": name} | {part: row[f"{part}_{name}"] for part in BOX_PARTS}
        for row in rows
        for name in CLASS_COLOURS
    )
    marks = pd.DataFrame({"n": cells["n"], "stars": [stars(p) for p in cells["wilcoxon_p"]]})
    paired = alt.Chart(boxes).encode(
        x=setting_axis("n").scale(paddingInner=0.3),
        xOffset=alt.XOffset("class:N", sort=list(CLASS_COLOURS), scale={"paddingInner": 0.12}),
        color=class_colour(),
    )
    whiskers = paired.mark_rule(strokeWidth=1.5).encode(
        y=alt.Y("whisker_low:Q", title="Distance within a class", scale={"zero": False}),
        y2="whisker_high:Q",
    )
    quartiles = paired.mark_bar(cornerRadius=2).encode(
        y="q1:Q",
        y2="q3:Q",
        tooltip=["class:N", "n:O", *(alt.Tooltip(f"{p}:Q", format=",.5~r") for p in BOX_PARTS)],
    )
    medians = paired.mark_tick(thickness=2, opacity=1).encode(
        y="median:Q", color=alt.value("white")
    )
    significance = (
        alt.Chart(marks)
        .mark_text(color=NEUTRAL, fontSize=16, dy=-2)
        .encode(x=setting_axis("n"), y=alt.value(0), text="stars:N")
    )
    return alt.LayerChart(layer=[whiskers, quartiles, medians, significance], height=340)


def densities(curves: pd.DataFrame) -> alt.Chart:
    """A cell's two KDEs, overlaid. `curves` has `label`, `distance` and `density`."""
    return (
        alt.Chart(curves, height=340)
        .mark_area(fillOpacity=0.25, line=True)
        .encode(
            x=alt.X(
                "distance:Q",
                title="Distance within a class",
                scale={"nice": False},
                axis={"grid": False},
            ),
            y=alt.Y("density:Q", title="Density", stack=None, axis={"labels": False}),
            color=class_colour("label"),
        )
    )
