"""Charts of how good a detector is."""

from itertools import cycle

import altair as alt
import pandas as pd

from hallu.audit.findings import CONTROL_NAMES
from hallu.charts.theme import ACCENT, BAND_AXIS, NEUTRAL, Rows

UNIT = {"domain": [0, 1]}
# None of these is the orange or the blue that mean the two classes.
DETECTOR_COLOURS = {
    "combined": ACCENT,
    "paper": "#cc5f9e",
    "fisher": "#1f9e79",
    "text": "#a8941a",
    "consistency": "#3bb8c9",
    "grounding": "#a86a4c",
    "tfidf": NEUTRAL,
}
SPARE_COLOURS = ("#c94f4f", "#8fbf4d", "#9c4fb8", "#4f8f8f")


def intervals(rows: Rows) -> alt.LayerChart:
    """Each detector's and control's AUROC with its interval, for one protocol."""
    scale = alt.Scale(domain=["detector", "control"], range=[ACCENT, NEUTRAL])
    base = alt.Chart().encode(
        y=alt.Y("detector:N", sort=None, title=None, axis=BAND_AXIS),
        color=alt.Color("kind:N", scale=scale, legend=alt.Legend(title=None, orient="top")),
        tooltip=[
            "detector:N",
            *(alt.Tooltip(f"{c}:Q", format=".3f") for c in ("auroc", "auroc_low", "auroc_high")),
        ],
    )
    axis = alt.X("auroc_low:Q", title="AUROC (95% interval)", scale={"zero": False, "domainMax": 1})
    layers = [
        base.mark_rule(strokeWidth=3).encode(x=axis, x2="auroc_high:Q"),
        base.mark_circle(size=110, opacity=1).encode(x="auroc:Q"),
        alt.Chart().mark_rule(strokeDash=[4, 4], color=NEUTRAL).encode(x=alt.datum(0.5)),
    ]
    return alt.LayerChart(data=rows, layer=layers, height=320)


def roc(points: Rows, names: tuple[str, ...]) -> alt.LayerChart:
    spare = cycle(SPARE_COLOURS)
    colours = [DETECTOR_COLOURS.get(name) or next(spare) for name in names]
    scale = alt.Scale(domain=list(names), range=colours)
    curves = (
        alt.Chart()
        .mark_line()
        .encode(
            x=alt.X(
                "false_alarms:Q",
                title="Genuine responses flagged",
                scale=UNIT,
                axis={"format": "%"},
            ),
            y=alt.Y("caught:Q", title="Hallucinations caught", scale=UNIT, axis={"format": "%"}),
            color=alt.Color(
                "detector:N", scale=scale, legend=alt.Legend(title=None, orient="top", columns=2)
            ),
            order="step:Q",
            tooltip=["detector:N"],
        )
    )
    return alt.LayerChart(data=points, layer=[diagonal(), curves], height=320)


def calibration(bins: Rows) -> alt.LayerChart:
    line = (
        alt.Chart()
        .mark_line(color=ACCENT, point={"color": ACCENT, "size": 60})
        .encode(
            x=alt.X("probability:Q", title="Probability given", scale=UNIT, axis={"format": "%"}),
            y=alt.Y(
                "hallucinated:Q", title="Really hallucinated", scale=UNIT, axis={"format": "%"}
            ),
            tooltip=[
                *(alt.Tooltip(f"{c}:Q", format=".0%") for c in ("probability", "hallucinated")),
                "responses:Q",
            ],
        )
    )
    return alt.LayerChart(data=bins, layer=[diagonal(), line], height=320)


def learning(curve: Rows) -> alt.LayerChart:
    base = alt.Chart().encode(x=alt.X("labels:Q", title="Labels trained on"))
    band = base.mark_area(color=ACCENT, opacity=0.2).encode(
        y=alt.Y("auroc_low:Q", title="AUROC on new questions", scale={"zero": False}),
        y2="auroc_high:Q",
    )
    line = base.mark_line(color=ACCENT, point={"color": ACCENT}).encode(
        y="auroc:Q", tooltip=["labels:Q", alt.Tooltip("auroc:Q", format=".3f")]
    )
    return alt.LayerChart(data=curve, layer=[band, line], height=240)


def diagonal() -> alt.Chart:
    """Drawn once from the chart's own rows: the dashboard sends a chart only one table."""
    chart: alt.Chart = (
        alt.Chart()
        .transform_aggregate(rows="count()")
        .mark_rule(strokeDash=[4, 4], color=NEUTRAL)
        .encode(x=alt.datum(0), y=alt.datum(0), x2=alt.datum(1), y2=alt.datum(1))
    )
    return chart


def drawn_curves(points: pd.DataFrame) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The arguments of `roc`: the detectors, and of the controls only the one that competes."""
    left_out = CONTROL_NAMES.keys() - DETECTOR_COLOURS.keys()
    names = tuple(name for name in points["detector"].unique() if name not in left_out)
    drawn = points[points["detector"].isin(names)]
    return drawn.assign(step=drawn["false_alarms"] + drawn["caught"]), names
