"""Hallucination rates with their intervals. The rows are those of `Breakdown.table`."""

import altair as alt

from hallu.charts.theme import BAND_AXIS, HALLUCINATED, NEUTRAL, Rows

TITLE = "Hallucination rate, with its 95% interval"
TOOLTIP = [
    alt.Tooltip("group:N", title="Group"),
    alt.Tooltip("rate:Q", title="Rate", format=".1%"),
    alt.Tooltip("rate_low:Q", title="From", format=".1%"),
    alt.Tooltip("rate_high:Q", title="To", format=".1%"),
    alt.Tooltip("responses:Q", title="Responses", format=","),
    alt.Tooltip("labelled:Q", title="Labelled", format=","),
    alt.Tooltip("method:N", title="Method"),
]
SERIES = {"Hallucinated": HALLUCINATED, "Refused": NEUTRAL}
PERCENT = {"format": "%", "tickCount": 6}


def by_group(groups: Rows) -> alt.LayerChart:
    base = _base().encode(
        y=alt.Y("group:N", sort=None, title=None, axis=BAND_AXIS | {"labelLimit": 260})
    )
    layers = [
        _series(base, "Hallucinated")
        .mark_rule(strokeWidth=3)
        .encode(x=alt.X("rate_low:Q", title=TITLE, axis=PERCENT), x2="rate_high:Q"),
        _series(base, "Refused").mark_tick(thickness=3, size=14, opacity=1).encode(x="refused:Q"),
        _series(base, "Hallucinated").mark_circle(size=110, opacity=1).encode(x="rate:Q"),
    ]
    return alt.LayerChart(data=groups, layer=layers, height=alt.Step(36))


def over_time(periods: Rows) -> alt.LayerChart:
    """The rows also have each period's `start`."""
    base = _base().encode(
        x=alt.X("start:T", title=None, scale={"type": "utc", "padding": 16}, axis={"tickCount": 8})
    )
    layers = [
        _series(base, "Hallucinated")
        .mark_rule(strokeWidth=3, opacity=0.45)
        .encode(y=alt.Y("rate_low:Q", title=TITLE, axis=PERCENT), y2="rate_high:Q"),
        _series(base, "Refused").mark_line(strokeDash=[4, 3], point=True).encode(y="refused:Q"),
        _series(base, "Hallucinated").mark_line(point={"size": 80}).encode(y="rate:Q"),
    ]
    return alt.LayerChart(data=periods, layer=layers, height=320)


def _base() -> alt.Chart:
    base: alt.Chart = (
        alt.Chart()
        .transform_calculate(refused="datum.refusals / datum.responses")
        .encode(tooltip=TOOLTIP)
    )
    return base


def _series(base: alt.Chart, name: str) -> alt.Chart:
    scale = alt.Scale(domain=list(SERIES), range=list(SERIES.values()))
    legend = alt.Legend(title=None, orient="top", symbolType="circle", symbolOpacity=1)
    chart: alt.Chart = base.transform_calculate(series=f"'{name}'").encode(
        color=alt.Color("series:N", scale=scale, legend=legend)
    )
    return chart
