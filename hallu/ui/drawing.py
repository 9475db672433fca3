"""Draw the charts of `hallu.charts` quickly.

Altair takes longer to build and validate a chart than a page has to answer a click, so a chart is
built once for its rows and arguments, and left for Vega-Lite to validate.
"""

import copy
from collections.abc import Callable, Hashable
from typing import Any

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
    """Show `build(rows, *arguments)`. `on_click` finds the selection under `key`."""
    content = (build.__module__, build.__qualname__, rows.to_csv(), repr(arguments))
    spec = _spec(content, lambda: build(rows, *arguments))
    # Streamlit takes the data out of the specification that it is given.
    st.vega_lite_chart(
        spec=copy.deepcopy(spec), key=key, on_select=on_click or "ignore", width="stretch"
    )


@st.cache_resource(max_entries=256, show_spinner=False)
def _spec(
    content: tuple[str, ...], _chart: Callable[[], alt.Chart | alt.LayerChart]
) -> dict[str, Any]:
    spec = _chart().to_dict(validate=False)
    spec.pop("config", None)  # Altair's default size
    return spec
