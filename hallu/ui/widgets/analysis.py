"""What the pages of the paper's method share."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import streamlit as st

from hallu.store.grid import CellKey
from hallu.studies.analysis import grid
from hallu.studies.status import Status
from hallu.ui.shell import scaffold
from hallu.ui.shell.caching import cached
from hallu.ui.shell.feedback import reporting
from hallu.ui.shell.navigation import page_button
from hallu.ui.shell.text import plain
from hallu.ui.widgets import jobs
from hallu.ui.widgets.glossary import TERMS
from hallu.ui.widgets.tables import show_table, term_column

PUBLISHED = "The paper's figures, from its own Llama responses: other data than this study's."
published_cells = cache(grid.published_figures)


@dataclass(frozen=True)
class Analysis:
    status: Status
    cells: pd.DataFrame
    summary: grid.Summary
    selection: grid.Selection | None

    def figures(self, cell: CellKey) -> pd.Series:
        return where(self.cells, **cell._asdict()).iloc[0]


def open_analysis(title: str) -> Analysis:
    """Set the page up. Without a current analysis it ends here, with the way to get one."""
    status = scaffold.setup(title, opens_on="cutoff")
    working = status.job and status.job.command == "generate" and status.job.state != "done"
    if not (status.counts.hallucinated and status.counts.genuine):
        st.info("The paper's method needs labelled responses of both classes.")
        if working:
            jobs.job_panel(status)
        else:
            with st.container(horizontal=True):
                page_button("Review", "Label responses", primary=True)
                page_button("Data", "Import labelled responses")
        st.stop()
    if not jobs.result_ready(status, "grid"):
        st.stop()
    with reporting():
        summary = cached(grid.summary, status.study)
    if summary is None:
        # An analysis that began a moment ago has discarded the grid.
        st.rerun()
    cells = cached(grid.grid, status.study)
    return Analysis(status, cells, summary, cached(grid.selection, status.study))


def where(cells: pd.DataFrame, **settings: float) -> pd.DataFrame:
    return cells.loc[np.all([cells[axis].to_numpy() == x for axis, x in settings.items()], axis=0)]


def show_caveats(analysis: Analysis) -> None:
    scaffold.identity_caveat(analysis.status)
    if notes := analysis.summary.notes:
        st.caption(f":material/info: {plain(' '.join(notes))}")


def show_by_n(cells: pd.DataFrame, rows: str, statistic: str, source: str) -> None:
    """A statistic with a row for each value of `rows` and a column for each n, as in the paper.

    The cells share the third setting. `source` says whose they are, in the downloads.
    """
    # By hand, because `pivot` would take a tenth of the time that a click may.
    by_row: dict[float, dict[str, float]] = {}
    figures = cells[statistic].to_numpy(float, na_value=np.nan)
    for row, n, figure in zip(cells[rows], cells["n"], figures, strict=True):
        by_row.setdefault(row, {rows: row})[f"n = {n}"] = figure
    table = pd.DataFrame(by_row.values())
    columns = {column: term_column(TERMS[statistic], column) for column in table.columns[1:]}
    fixed = "p" if rows == "r" else "r"
    value = f"{cells[fixed].iloc[0]:g}"
    caption = f"{TERMS[statistic].label} by {rows} and n, at {fixed} = {value}: {source}."
    show_table(table, f"{source}-{statistic}-{fixed}{value}", columns=columns, latex=caption)


def show_beside_paper(
    study: str, own: pd.DataFrame, published: pd.DataFrame | None, rows: str, statistic: str
) -> None:
    """`show_by_n` of a study's cells, and under it of the paper's if they are asked for."""
    show_by_n(own, rows, statistic, f"study {study}")
    if published is None:
        return
    if len(published) and statistic in published:
        st.caption(PUBLISHED)
        show_by_n(published, rows, statistic, "the paper's own data")
    else:
        st.caption(f"The paper publishes no {TERMS[statistic].label} for this setting.")


def paper_toggle() -> bool:
    return st.toggle("Show the paper's figures", key="with_paper", persist_state="session")


def show_every_cell(analysis: Analysis, columns: list[str], name: str) -> None:
    every_cell = st.expander("Every cell", icon=":material/table:", key="all", on_change="rerun")
    if every_cell.open:
        with every_cell:
            show_table(analysis.cells[columns], name)


def extend_grid(analysis: Analysis) -> None:
    """Let the user add an r or a p, and watch the job that computes the new cells."""
    status, job = analysis.status, analysis.status.job
    with st.expander("Add an r or a p to the grid", icon=":material/add:"):
        st.caption(
            "Only the new cells are computed, and they stay in the grid. A bundled study comes "
            "without its embeddings, so it computes those first."
        )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            r = st.number_input("r", 1, value=None, help=TERMS["r"].help, width=160)
            p = st.number_input("p", 0.0, None, None, 0.5, "%g", help=TERMS["p"].help, width=160)
            flags = [f"--add-{axis}={x}" for axis, x in (("r", r), ("p", p)) if x is not None]
            add = st.button("Add", disabled=bool(job and job.active), key="extend_grid")
        if add and flags:
            jobs.start_job(status.study, "analyze", *flags)
        elif add:
            st.warning("Give an r, a p, or both.")
    # A plain analysis that ended well has no more to say than the notes above.
    if job and job.command == "analyze" and (job.state != "done" or job.arguments):
        jobs.job_panel(status)
