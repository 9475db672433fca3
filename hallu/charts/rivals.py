"""The chart of what each method achieves for what it costs."""

import altair as alt
import numpy as np
import pandas as pd

from hallu.charts.theme import ACCENT, NEUTRAL, Rows

KINDS = {
    "hallu": "hallu's own",
    "paper": "the paper's",
    "rival": "its rivals",
    "control": "controls",
}
COLOURS = (ACCENT, "#cc5f9e", "#1f9e79", NEUTRAL)
SHAPES = ("diamond", "triangle-up", "circle", "square")
HEIGHT = 460
LEAST_SECONDS = 0.1
# About how much of the plot a label's line and one of its letters take, at the narrowest.
_LINE, _LETTER = 13 / 380, 6.2 / 560


def quality_against_cost(rows: Rows) -> alt.LayerChart:
    """Draws the rows of `points`."""
    legend, kinds = alt.Legend(title=None, orient="top"), list(KINDS.values())
    base = alt.Chart().encode(
        x=alt.X(
            "seconds:Q",
            title="Cost from nothing, in processor seconds",
            scale={"type": "log", "nice": False},
            axis={"format": ",.1~f", "values": [10.0**power for power in range(-1, 7)]},
        ),
        color=alt.Color("kind:N", scale=alt.Scale(domain=kinds, range=COLOURS), legend=legend),
        tooltip=[
            "method:N",
            *(alt.Tooltip(f"{c}:Q", format=".3f") for c in ("auroc", "auroc_low", "auroc_high")),
            alt.Tooltip("seconds:Q", format=",.1f"),
            "needs:N",
        ],
    )
    axis = alt.Y("auroc_low:Q", title="AUROC, with its 95% interval", scale={"zero": False})
    shape = alt.Shape("kind:N", scale=alt.Scale(domain=kinds, range=SHAPES), legend=legend)
    layers = [
        base.mark_rule(opacity=0.35, strokeWidth=2).encode(y=axis, y2="auroc_high:Q"),
        alt.Chart().mark_rule(strokeDash=[4, 4], color=NEUTRAL).encode(y=alt.datum(0.5)),
        base.mark_point(size=110, filled=True, opacity=1).encode(y="auroc:Q", shape=shape),
        base.mark_text(align="left", dx=9).encode(y="label_at:Q", text="method:N"),
        # Nothing is drawn here: it makes room for the last label.
        alt.Chart().mark_point(opacity=0).encode(x="label_end:Q"),
    ]
    return alt.LayerChart(data=rows, layer=layers, height=HEIGHT)


def points(table: pd.DataFrame) -> pd.DataFrame:
    """The methods that were measured, each with a height for its label that is clear of others."""
    figures = ["auroc", "auroc_low", "auroc_high", "seconds"]
    rows = table.dropna(subset="auroc").astype(dict.fromkeys(figures, float))
    rows = rows.assign(
        seconds=rows["seconds"].clip(lower=LEAST_SECONDS), kind=rows["kind"].map(KINDS)
    )
    starts = np.log10(rows["seconds"].to_numpy())
    ends = starts + (rows["method"].str.len().to_numpy() + 3) * _LETTER * (np.ptp(starts) + 1)
    line = _LINE * (rows["auroc_high"].max() - min(0.5, rows["auroc_low"].min()) + 0.05)
    heights: list[float] = []
    for row, auroc in enumerate(rows["auroc"]):
        beside = (starts[:row] < ends[row]) & (starts[row] < ends[:row])
        heights.append(min([auroc, *(np.array(heights)[beside] - line)]))
    return rows[["method", "kind", "needs", *figures]].assign(label_at=heights, label_end=10**ends)
