"""The colours and axes that mean the same on every chart.

Altair is imported only where it is used, so that a page without charts can share the colours.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import altair as alt
    import pandas as pd

# A chart's table, or a stand-in for one that the dashboard sends apart from the chart.
Rows: TypeAlias = "pd.DataFrame | alt.NamedData"

# Orange against blue survives every common colour blindness, and both reach a contrast of 3:1
# on white and on near-black.
HALLUCINATED = "#d9660b"
GENUINE = "#2484c6"
NEUTRAL = "#868b96"
ACCENT = "#7a6ae0"

CLASS_COLOURS = {"hallucinated": HALLUCINATED, "genuine": GENUINE}
SETTING_TITLES = {"r": "Training responses, r", "n": "Keywords, n", "p": "Norm, p"}
BAND_AXIS: dict[str, Any] = {"labelAngle": 0, "labelFlush": False}
# Distances have ten digits and more once p is below 0.5.
WIDE_RANGE_AXIS: dict[str, Any] = {
    "labelExpr": "abs(datum.value) < 1e6 ? datum.label : format(datum.value, '.2~e')"
}


def class_colour(field: str = "class") -> alt.Color:
    """Colour by a column that holds "hallucinated" and "genuine"."""
    import altair as alt

    scale = alt.Scale(domain=list(CLASS_COLOURS), range=list(CLASS_COLOURS.values()))
    legend = alt.Legend(title=None, orient="top", symbolType="circle", symbolOpacity=1)
    return alt.Color(f"{field}:N", scale=scale, legend=legend)


def setting_axis(field: str) -> alt.X:
    import altair as alt

    return alt.X(f"{field}:O", title=SETTING_TITLES[field], axis=BAND_AXIS)


def layered(rows: Rows, layers: list[alt.Chart], *, height: int) -> alt.LayerChart:
    """Layers that all draw from the same rows."""
    import altair as alt

    chart: alt.LayerChart = alt.LayerChart(layer=layers, height=height).properties(data=rows)
    return chart
