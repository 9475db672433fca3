"""Draw a chart whose rows change with every click.

Altair takes longer to build a chart than a page has to answer, and so does the browser to lay one
out. So the chart is built once, without rows, and afterwards only the rows are exchanged.
"""

import json
from collections.abc import Callable, Hashable
from functools import lru_cache

import altair as alt
import pandas as pd
import streamlit as st

Builder = Callable[..., alt.Chart | alt.LayerChart]


def draw(
    build: Builder,
    rows: pd.DataFrame,
    *arguments: Hashable,
    key: str | None = None,
    on_click: Callable[[], None] | None = None,
) -> None:
    """Show `build(rows, *arguments)`, where `build` hands its `theme.Rows` to Altair unread.

    `on_click` finds the chart's selection in the session state, under `key`.
    """
    spec = json.loads(_spec(build, arguments))
    st.vega_lite_chart(rows, spec, key=key, on_select=on_click or "ignore", width="stretch")


@lru_cache(maxsize=128)
def _spec(build: Builder, arguments: tuple[Hashable, ...]) -> str:
    # Checking against Vega-Lite's schema would add a second to a first visit.
    spec = build(alt.NamedData("rows"), *arguments).to_dict(validate=False)
    del spec["data"], spec["config"]  # the stand-in for the rows, and Altair's default size
    # New rows may need wider axis labels.
    spec["autosize"] = {"type": "fit", "contains": "padding", "resize": True}
    return json.dumps(spec)
