"""The test responses that a cell of the grid got wrong."""

import pandas as pd
import streamlit as st

from hallu.charts.grid import OUTCOMES
from hallu.phrases import CLASS_NAMES
from hallu.store.grid import CellKey
from hallu.store.studies import StudyRecord
from hallu.studies.analysis.grid import mistakes
from hallu.ui.shell import scaffold
from hallu.ui.shell.caching import cached
from hallu.ui.shell.feedback import reporting
from hallu.ui.widgets import findings
from hallu.ui.widgets.glossary import TERMS
from hallu.ui.widgets.tables import show_table

METRICS = ("accuracy", "f1", "auroc")
MISTAKE_COLUMNS = {
    "response_id": None,
    "response": st.column_config.TextColumn("Response", width="large"),
    "question": st.column_config.TextColumn("Question", width="medium"),
    "label": "Label",
    "verdict": "Verdict",
    "model": "Model",
}


def show_mistakes(study: StudyRecord, cell: CellKey, figures: pd.Series) -> None:
    with reporting():
        wrong = cached(mistakes, study, *cell)
    tested = sum(int(figures[count]) for count in OUTCOMES)
    scores = ", ".join(f"{TERMS[name].label} {findings.figure(figures[name])}" for name in METRICS)
    scaffold.lead(f"This cell gets {len(wrong):,} of {tested:,} test responses wrong.")
    hint = " The most confident mistakes come first. Tick one to read it." if len(wrong) else ""
    st.caption(f"{scores}.{hint}")
    if len(wrong):
        order = ["response_id", "response", "label", "verdict", "margin", "question", "model"]
        wrong = wrong[order].assign(label=wrong["label"].map(CLASS_NAMES))
        name = f"mistakes-r{cell.r}-n{cell.n}-p{cell.p:g}"
        row = show_table(wrong, name, columns=MISTAKE_COLUMNS, selectable=True)
        if row is not None:
            with st.container(border=True):
                for part, text in wrong.iloc[row][["question", "response"]].dropna().items():
                    st.caption(str(part).capitalize())
                    st.text(text)
