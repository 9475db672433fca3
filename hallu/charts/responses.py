"""Charts of a study's responses, or of one among them."""

from typing import NamedTuple

import altair as alt
import numpy as np
import pandas as pd

from hallu.charts.audit import UNIT, diagonal
from hallu.charts.theme import (
    ACCENT,
    BAND_AXIS,
    CLASS_COLOURS,
    NEUTRAL,
    Rows,
    class_colour,
    layered,
    setting_axis,
)

BRUSH = "brush"
MAX_COLOURS = 8
# Told apart with any common colour blindness, and unlike the two classes' orange and blue.
OTHER_COLOURS = (
    "#7a6ae0",
    "#1f9e79",
    "#cc5f9e",
    "#a8941a",
    "#3bb8c9",
    "#a86a4c",
    "#8fbf4d",
    "#c94f4f",
)
FIXED_COLOURS = CLASS_COLOURS | dict.fromkeys(
    ("unlabelled", "unsure", "unscorable", "other"), NEUTRAL
)
HISTOGRAM_BINS = 40


class Box(NamedTuple):
    x: float
    x2: float
    y: float
    y2: float

    def holds(self, points: pd.DataFrame) -> pd.Series:
        return points["x"].between(self.x, self.x2) & points["y"].between(self.y, self.y2)


def colour_groups(values: pd.Series) -> pd.Series:
    """The commonest values, with the rest as "other"."""
    return values.where(values.isin(values.value_counts().index[:MAX_COLOURS]), "other")


def map_rows(points: pd.DataFrame, box: Box | None) -> pd.DataFrame:
    """Points with `x`, `y`, `group` and `text`, and the box as one more row.

    A brush is gone whenever the chart is redrawn, so the box that filters is drawn from the rows.
    """
    if box is None:
        return points.assign(inside=True, x2=np.nan, y2=np.nan)
    outline = pd.DataFrame([box], columns=Box._fields)
    return pd.concat([points.assign(inside=box.holds(points)), outline], ignore_index=True)


def response_map(rows: Rows, groups: tuple[str, ...]) -> alt.LayerChart:
    """The `map_rows`. Dragging selects a new box as `BRUSH`."""
    spare = iter(OTHER_COLOURS)
    colours = [FIXED_COLOURS.get(group) or next(spare) for group in groups]
    legend = alt.Legend(title=None, orient="top", symbolOpacity=1, labelLimit=260, columns=5)
    fitted = {"nice": False, "zero": False, "padding": 8}
    base = alt.Chart().encode(
        x=alt.X("x:Q", axis=None, scale=fitted), y=alt.Y("y:Q", axis=None, scale=fitted)
    )
    points = (
        base.transform_filter("!isValid(datum.x2)")
        .mark_circle(size=28, aria=False)
        .encode(
            color=alt.Color(
                "group:N", scale={"domain": list(groups), "range": colours}, legend=legend
            ),
            opacity=alt.condition("datum.inside", alt.value(0.7), alt.value(0.15)),
            tooltip=[
                alt.Tooltip("text:N", title="Response"),
                alt.Tooltip("group:N", title="Colour"),
            ],
        )
        .add_params(alt.selection_interval(BRUSH))
    )
    box = (
        base.transform_filter("isValid(datum.x2)")
        .mark_rect(filled=False, stroke=ACCENT, strokeWidth=2)
        .encode(x2="x2:Q", y2="y2:Q", description=alt.value("The box that filters the table"))
    )
    return layered(rows, [box, points], height=380)


def keywords(rows: Rows) -> alt.Chart:
    chart: alt.Chart = (
        alt.Chart(rows, height=460)
        .transform_calculate(side="datum.z > 0 ? 'hallucinated' : 'genuine'")
        .mark_bar()
        .encode(
            x=alt.X("z:Q", title="Standard errors towards hallucinated"),
            y=alt.Y("keyword:N", sort=None, title=None, axis=BAND_AXIS),
            color=class_colour("side"),
            tooltip=["keyword:N", "hallucinated:Q", "genuine:Q"],
        )
    )
    return chart


def catch(curve: Rows, read: float, labels_name_the_model: bool) -> alt.LayerChart:
    """What reading from the top catches. The diagonal is reading at random."""
    base = alt.Chart().encode(
        x=alt.X("read:Q", title="Responses read, riskiest first", scale=UNIT, axis={"format": "%"})
    )
    title = "That model's responses caught" if labels_name_the_model else "Hallucinations caught"
    band = base.mark_area(color=ACCENT, opacity=0.2).encode(
        y=alt.Y("low:Q", title=title, scale=UNIT, axis={"format": "%"}),
        y2="high:Q",
    )
    line = base.mark_line(color=ACCENT).encode(y="caught:Q")
    chosen = base.transform_filter(f"abs(datum.read - {read}) < 0.001").mark_circle(
        size=140, color=ACCENT, opacity=1
    )
    return alt.LayerChart(
        data=curve, layer=[diagonal(), band, line, chosen.encode(y="caught:Q")], height=280
    )


def distance_rows(curves: pd.DataFrame, distances: dict[str, np.ndarray]) -> pd.DataFrame:
    """A cell's KDE curves, and a histogram of one response's distances to each class."""
    edges = np.histogram_bin_edges(np.concatenate(list(distances.values())), HISTOGRAM_BINS)
    bars = [
        pd.DataFrame(
            {
                "label": name,
                "distance": edges[:-1],
                "end": edges[1:],
                "own": np.histogram(found, edges, density=True)[0],
            }
        )
        for name, found in distances.items()
    ]
    return pd.concat([curves, *bars], ignore_index=True)


def distances_over_densities(rows: Rows) -> alt.LayerChart:
    base = alt.Chart().encode(
        x=alt.X(
            "distance:Q",
            title="Distance",
            scale={"nice": False, "zero": False},
            axis={"grid": False},
        ),
        color=class_colour("label"),
    )
    bars = base.transform_filter("isValid(datum.own)").mark_rect(opacity=0.35)
    curves = base.transform_filter("isValid(datum.density)").mark_line()
    layers = [
        bars.encode(
            x2="end:Q", y=alt.Y("own:Q", title="Density", axis={"labels": False}), y2=alt.datum(0)
        ),
        curves.encode(y="density:Q"),
    ]
    return alt.LayerChart(data=rows, layer=layers, height=260)


def studies_by_n(cells: Rows) -> alt.Chart:
    """Test accuracy against n, a line a `study`."""
    legend = alt.Legend(title=None, orient="top", labelLimit=300)
    chart: alt.Chart = (
        alt.Chart(cells, height=280)
        .mark_line(point=True)
        .encode(
            x=setting_axis("n"),
            y=alt.Y("accuracy:Q", title="Mean test accuracy over r and p", scale={"zero": False}),
            color=alt.Color("study:N", scale={"range": list(OTHER_COLOURS)}, legend=legend),
            tooltip=["study:N", "n:O", alt.Tooltip("accuracy:Q", format=".3f")],
        )
    )
    return chart
