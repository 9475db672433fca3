"""Charts of the classifier's test results. `cells` are rows of a study's grid that share a p."""

from typing import Any

import altair as alt
import pandas as pd

from hallu.charts.theme import (
    BAND_AXIS,
    CLASS_COLOURS,
    SETTING_TITLES,
    setting_axis,
)

SELECTION = "cell"
# Opaque and light to dark, so that a number's ink can be chosen without knowing the page's theme.
SHADES = ("#f1effb", "#3f2f9e")
DARK_INK = "#1d1b2e"
MARKER = "#14b87a"
ROW_HEIGHT = 34
TILE: dict[str, Any] = {"cornerRadius": 3, "width": {"band": 0.96}, "height": {"band": 0.94}}


def heatmap(
    cells: pd.DataFrame,
    column: str,
    title: str,
    domain: tuple[float, float],
    marked: tuple[int, int] | None = None,
) -> alt.LayerChart:
    """A figure over r and n, shaded across `domain`, with the `marked` (r, n) outlined.

    A click selects a cell's r and n under the name `SELECTION`.
    """
    low, high = domain[0], max(domain[1], domain[0] + 0.01)
    shown = cells[["r", "n"]].assign(
        value=cells[column].fillna(low),
        text=[f"{value:.2f}" if pd.notna(value) else "–" for value in cells[column]],
        ink=["white" if value > (low + high) / 2 else DARK_INK for value in cells[column]],
    )
    base = alt.Chart().encode(
        x=setting_axis("n"), y=alt.Y("r:O", title=SETTING_TITLES["r"], axis=BAND_AXIS)
    )
    tiles = (
        base.mark_rect(cursor="pointer", **TILE)
        .encode(
            color=alt.Color("value:Q", scale={"domain": [low, high], "range": SHADES}, legend=None),
            tooltip=["r:O", "n:O", alt.Tooltip("text:N", title=title)],
        )
        .add_params(alt.selection_point(SELECTION, fields=["r", "n"], toggle=False))
    )
    numbers = base.mark_text(fontSize=12, aria=False).encode(
        text="text:N", color=alt.Color("ink:N", scale=None)
    )
    layers = [tiles, numbers]
    if marked:
        outline = base.mark_rect(filled=False, stroke=MARKER, strokeWidth=3, aria=False)
        layers.append(outline.transform_filter(f"datum.r == {marked[0]} && datum.n == {marked[1]}"))
    height = ROW_HEIGHT * cells["r"].nunique() + 60
    return alt.layer(*layers, data=shown, height=height).resolve_scale(color="independent")


def confusion_matrix(cells: pd.DataFrame) -> alt.LayerChart:
    """The test responses of the one cell given, by label and verdict."""
    cell = cells.iloc[0]
    counts = pd.DataFrame(
        [
            ("hallucinated", "hallucinated", cell["true_positives"], "caught"),
            ("hallucinated", "genuine", cell["false_negatives"], "missed"),
            ("genuine", "hallucinated", cell["false_positives"], "false alarms"),
            ("genuine", "genuine", cell["true_negatives"], "cleared"),
        ],
        columns=["label", "verdict", "responses", "outcome"],
    )
    order = list(CLASS_COLOURS)
    most = max(1, int(counts["responses"].max()))
    base = alt.Chart().encode(
        x=alt.X("verdict:N", title="Verdict", sort=order, axis=BAND_AXIS),
        y=alt.Y(
            "label:N",
            title="Label",
            sort=order,
            axis=BAND_AXIS | {"labelAngle": -90, "labelAlign": "center"},
        ),
    )
    tiles = base.mark_rect(**TILE).encode(
        color=alt.Color("responses:Q", scale={"domain": [0, most], "range": SHADES}, legend=None),
        tooltip=["label:N", "verdict:N", "responses:Q"],
    )
    ink = alt.condition(f"datum.responses > {most / 2}", alt.value("white"), alt.value(DARK_INK))
    numbers = base.mark_text(fontSize=24, fontWeight=600, dy=-8, aria=False).encode(
        text=alt.Text("responses:Q", format=",d"), color=ink
    )
    outcomes = base.mark_text(fontSize=12, dy=16, aria=False).encode(text="outcome:N", color=ink)
    return alt.layer(tiles, numbers, outcomes, data=counts, height=7 * ROW_HEIGHT + 60)
