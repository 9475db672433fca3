"""Tables with tooltips, pages and downloads."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from hallu.charts import latex as latex_tables
from hallu.corpus.spreadsheet import to_csv
from hallu.ui.widgets.downloads import download
from hallu.ui.widgets.glossary import TERMS, Term

ROWS_PER_PAGE = 500
PLAIN_COLUMNS = (
    *("rank", "verdict", "label", "labels", "response", "responses", "question", "model"),
    *("detector", "kind", "leans", "beats_controls", "keyword", "genuine", "hallucinated"),
    *("reason", "method"),
)


def show_table(
    rows: pd.DataFrame,
    name: str,
    *,
    columns: Mapping[str, Any] | None = None,
    selectable: bool = False,
    open_first: bool = False,
    row_height: int | None = None,
    latex: str | bool = False,
    in_full: Callable[[], pd.DataFrame] | None = None,
) -> int | None:
    """Show `rows` without their index. Columns named in `glossary.TERMS` get their tooltips.

    Args:
        name: Unique on the page. The download, of all rows, is `<name>.csv`.
        columns: More `st.column_config` entries. None hides a column, but not from the download.
        selectable: Let the user tick a row, and return its position in `rows`. The
            selection ends when `name` or the rows' index changes.
        open_first: Start with the first row ticked.
        latex: Also offer the columns that are shown as LaTeX. A text is the table's caption.
        in_full: Makes the CSV's table, where that has more than the page needs.
    """
    known = {column: term_column(TERMS[column]) for column in rows.columns if column in TERMS}
    known |= {name: name.replace("_", " ").capitalize() for name in PLAIN_COLUMNS}
    known |= columns or {}
    table = st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        download_csv(in_full or (lambda: rows), name)
        if latex:
            caption = latex if isinstance(latex, str) else name
            download("LaTeX", partial(_latex, rows, known, caption), name, "tex")
        start = _first_row(len(rows), name)
    shown = rows.iloc[start : start + ROWS_PER_PAGE]
    on_select: Any = "rerun" if selectable else "ignore"
    event = table.dataframe(
        shown,
        hide_index=True,
        column_config=known,
        # A selection is a position, so it must not outlive the rows that it was made in.
        key=f"table_{name}_{hash(tuple(shown.index))}" if selectable else None,
        on_select=on_select,
        selection_mode="single-row",
        selection_default={"selection": {"rows": [0]}} if open_first and len(shown) else None,
        row_height=row_height,
        placeholder="",
    )
    picked = [] if isinstance(event, DeltaGenerator) else event.selection.rows
    return start + picked[0] if picked else None


def download_csv(rows: Callable[[], pd.DataFrame], name: str, label: str = "Download CSV") -> None:
    download(label, lambda: to_csv(rows()), name, "csv")


def term_column(term: Term, label: str | None = None) -> Any:
    return st.column_config.NumberColumn(label or term.label, help=term.help, format=term.format)


def _first_row(count: int, name: str) -> int:
    if count <= ROWS_PER_PAGE:
        return 0
    st.space("stretch")
    caption = st.empty()
    page = st.pagination(math.ceil(count / ROWS_PER_PAGE), key=f"page_{name}_{count}")
    start = (page - 1) * ROWS_PER_PAGE
    last = min(count, start + ROWS_PER_PAGE)
    caption.caption(f"Rows {start + 1:,} to {last:,} of {count:,}", width="content")
    return start


def _latex(rows: pd.DataFrame, columns: Mapping[str, Any], caption: str) -> str:
    """With the headings and the number formats that the page shows."""
    headings, formats = {}, {}
    for column in rows.columns:
        config = columns.get(column, column)
        if isinstance(config, str):
            headings[column] = config
        elif config is not None:
            headings[column] = config.get("label") or column
            formats[headings[column]] = config.get("type_config", {}).get("format")
    return latex_tables.table(rows[list(headings)].rename(columns=headings), caption, formats)
