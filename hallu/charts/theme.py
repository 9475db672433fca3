"""The colours, axes and line chart that look the same everywhere."""

from typing import Any

import altair as alt
import pandas as pd

# Orange against blue survives every common colour blindness, and both reach a contrast of 3:1
# on white and on near-black.
HALLUCINATED = "#d9660b"
GENUINE = "#2484c6"
NEUTRAL = "#868b96"
ACCENT = "#7a6ae0"

CLASS_NAMES = {1: "hallucinated", 0: "genuine"}
CLASS_COLOURS = {"hallucinated": HALLUCINATED, "genuine": GENUINE}
SETTING_TITLES = {"r": "Training responses, r", "n": "Keywords, n", "p": "Norm, p"}
BAND_AXIS: dict[str, Any] = {"labelAngle": 0, "labelFlush": False}


def class_colour(field: str = "class") -> alt.Color:
    """Colour by a column that holds "hallucinated" and "genuine"."""
    scale = alt.Scale(domain=list(CLASS_COLOURS), range=list(CLASS_COLOURS.values()))
    return alt.Color(f"{field}:N", scale=scale, legend=alt.Legend(title=None, orient="top"))


def setting_axis(field: str) -> alt.X:
    return alt.X(f"{field}:O", title=SETTING_TITLES[field], axis=BAND_AXIS)


def setting_lines(cells: pd.DataFrame, x: str, series: str, column: str, title: str) -> alt.Chart:
    """A figure against the setting `x`, a line for each value of `series`.

    A click on the legend singles a line out.
    """
    # Without viridis's ends: each vanishes on one of the two backgrounds.
    scale = alt.Scale(scheme=alt.SchemeParams("viridis", extent=[0.95, 0.15]))
    legend = alt.Legend(orient="top", title=None, labelExpr=f"'{series} = ' + datum.label")
    singled = alt.selection_point("line", fields=[series], bind="legend")
    chart: alt.Chart = (
        alt.Chart(cells[["r", "n", column]], height=320)
        .mark_line(point=True)
        .encode(
            x=setting_axis(x),
            y=alt.Y(f"{column}:Q", title=title, scale={"zero": False}),
            color=alt.Color(f"{series}:O", scale=scale, legend=legend),
            opacity=alt.condition(singled, alt.value(1), alt.value(0.12)),
            tooltip=["r:O", "n:O", alt.Tooltip(f"{column}:Q", title=title, format=",.4~r")],
        )
        .add_params(singled)
    )
    return chart
