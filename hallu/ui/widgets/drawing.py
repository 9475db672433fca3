"""Draw a chart whose rows change with every click, and offer it as an image.

Altair takes longer to build a chart than a page has to answer, and so does the browser to lay one
out. So the chart is built once, without rows, and afterwards only the rows are exchanged.
"""

import json
from collections.abc import Callable, Hashable
from functools import lru_cache, partial

import altair as alt
import pandas as pd
import streamlit as st

from hallu.ui.widgets.downloads import download

Builder = Callable[..., alt.Chart | alt.LayerChart]

IMAGE_WIDTH = 560


def draw(
    build: Builder,
    rows: pd.DataFrame,
    *arguments: Hashable,
    name: str | None = None,
    key: str | None = None,
    on_click: Callable[[], None] | None = None,
) -> None:
    """Show `build(rows, *arguments)`, where `build` hands its `theme.Rows` to Altair unread.

    Args:
        name: Of the SVG and PNG downloads, unique on the page. By default the builder's.
        on_click: Finds the chart's selection in the session state, under `key`.
    """
    spec = _spec(build, arguments)
    name = name or build.__name__.replace("_", "-")
    with st.container(gap=None):
        st.vega_lite_chart(
            rows, json.loads(spec), key=key, on_select=on_click or "ignore", width="stretch"
        )
        with st.container(horizontal=True, horizontal_alignment="right"):
            for suffix in ("svg", "png"):
                download(suffix.upper(), partial(_image, spec, rows, suffix), name, suffix)


def _image(spec: str, rows: pd.DataFrame, suffix: str) -> str | bytes:
    from hallu.charts import images

    values = json.loads(rows.to_json(orient="records", date_format="iso", double_precision=15))
    # On its own an image may grow around its plot, where the page makes it fit.
    whole = json.loads(spec) | {"data": {"values": values}, "width": IMAGE_WIDTH, "autosize": "pad"}
    return images.svg(whole) if suffix == "svg" else images.png(whole)


@lru_cache(maxsize=128)
def _spec(build: Builder, arguments: tuple[Hashable, ...]) -> str:
    # Checking against Vega-Lite's schema would add a second to a first visit.
    spec = build(alt.NamedData("rows"), *arguments).to_dict(validate=False)
    del spec["data"], spec["config"]  # the stand-in for the rows, and Altair's default size
    # New rows may need wider axis labels.
    spec["autosize"] = {"type": "fit", "contains": "padding", "resize": True}
    return json.dumps(spec)
