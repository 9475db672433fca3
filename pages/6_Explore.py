"""A map of the responses linked to their table, then the questions and the keywords."""

import pandas as pd
import streamlit as st

from hallu.charts import responses as charts
from hallu.phrases import counted
from hallu.studies.labelling import explore
from hallu.ui.shell import scaffold
from hallu.ui.shell.caching import cached
from hallu.ui.widgets import scored
from hallu.ui.widgets.drawing import draw
from hallu.ui.widgets.tables import show_table

status = scaffold.setup("Explore", opens_on="facts")
study = status.study
everything = scored.open_scores(status)
scored.show_source_of_scores(study)
scaffold.identity_caveat(status)
tabs = st.tabs(["Responses", "Questions", "Keywords"], key="explore_view", on_change="rerun")


def column_values(name: str) -> pd.Series:
    if name == "label":
        return scored.named_labels(everything["label"]).fillna("unlabelled")
    if name in ("verdict", "model"):
        return everything[name].astype("str").fillna("other")
    imported = cached(explore.imported_column, study, name)
    return everything["response_id"].map(imported).fillna("other")


def responses_view() -> None:
    answer = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        search = st.text_input("Search", placeholder="Words in a question or response")
        tips = "  \n".join(f"**{name}**: {meaning}" for name, meaning in explore.SHOWN.items())
        shown = st.selectbox("Show", list(explore.SHOWN), help=tips)
        columns = ["label", "verdict", "model", *cached(explore.imported_columns, study)]
        colour_by = st.selectbox("Colour by", columns)
        values = column_values(colour_by)
        only = st.multiselect("Only", values.value_counts().index[:200], placeholder="Any value")
    rows = explore.filtered(everything[values.isin(only)] if only else everything, search, shown)
    groups = charts.colour_groups(values)
    mapped = rows[rows["x"].notna()]
    points = mapped[["x", "y"]].assign(group=groups, text=mapped["response"].str[:160]).dropna()
    key = f"map_{study.id}_{colour_by}"
    draw(
        charts.response_map, points, tuple(sorted(groups.unique())), key=key, on_click=lambda: None
    )
    unmapped = int(everything["x"].isna().sum())
    left_out = f" The map is a sample: {unmapped:,} responses are not on it." if unmapped else ""
    st.caption(f"Near on the map is near in meaning. Drag a box to filter the table.{left_out}")
    if box := st.session_state[key].selection.get(charts.BRUSH):
        rows = rows[rows["x"].between(*sorted(box["x"])) & rows["y"].between(*sorted(box["y"]))]
    with answer:
        flagged = int((rows["score"] > 0).sum())
        scaffold.lead(f"{counted(len(rows), 'response')}, of which {flagged:,} lean hallucinated.")
    scored.show_responses(study, rows, "responses")


def questions_view() -> None:
    questions = cached(explore.questions, study)
    if questions.empty:
        st.info("This study's responses have no questions.")
        return
    tight = questions.reindex(columns=["tightness_genuine", "tightness_hallucinated"]).dropna()
    if len(tight):
        tighter = int((tight["tightness_genuine"] > tight["tightness_hallucinated"]).sum())
        scaffold.lead(
            f"Genuine responses cluster more tightly than hallucinated ones in {tighter:,} of the "
            f"{counted(len(tight), 'question')} with both."
        )
    st.caption("Hardest first: by the detector's errors where there are labels, then by risk.")
    show_table(
        questions,
        "questions",
        columns={"question": st.column_config.TextColumn("Question", width="large")},
    )


def keywords_view() -> None:
    keywords = cached(explore.separating_keywords, study)
    if keywords.empty:
        st.info("Keywords can separate the classes once both have some labelled responses.")
        return
    scaffold.lead("These keywords lean furthest to one class.")
    st.caption("Among this many words, a lean of under three standard errors can be chance.")
    chart, table = st.columns(2, gap="large")
    with chart:
        draw(charts.keywords, keywords)
    with table:
        show_table(keywords, "keywords")


for tab, view in zip(tabs, (responses_view, questions_view, keywords_view), strict=True):
    if tab.open:
        with tab:
            view()
