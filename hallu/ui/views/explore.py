"""The Explore page's three tabs."""

import pandas as pd
import streamlit as st

from hallu.charts import responses as charts
from hallu.phrases import counted
from hallu.studies.labelling import explore
from hallu.studies.labelling.triage import Ranking
from hallu.ui.shell import scaffold
from hallu.ui.shell.caching import cached
from hallu.ui.shell.navigation import page_button
from hallu.ui.widgets.drawing import draw
from hallu.ui.widgets.response import named_labels, show_responses
from hallu.ui.widgets.tables import show_table

MAX_OFFERED_VALUES = 200
TOOLTIP_CHARACTERS = 160


def show_map_and_table(ranking: Ranking) -> None:
    answer = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        search = st.text_input("Search", placeholder="Words, or an id")
        tips = "  \n".join(f"**{name}**: {meaning}" for name, meaning in explore.SHOWN.items())
        shown = st.selectbox("Show", list(explore.SHOWN), help=tips)
        first = ["label", "verdict"] if ranking.judge.own else ["verdict", "label"]
        values = _values(ranking, st.selectbox("Colour by", [*first, "model", *ranking.own]))
        offered = values.value_counts().index[:MAX_OFFERED_VALUES]
        only = st.multiselect("Only", offered, placeholder="Any value")
    rows = explore.filtered(ranking, search, shown)
    if only:
        rows = rows[values[rows.index].isin(only)]
    if box := _show_map(ranking, rows, charts.colour_groups(values)):
        rows = rows[box.holds(rows)]
    with answer:
        scaffold.lead(_finding(rows, len(ranking.rows), boxed=bool(box)))
    if len(rows):
        show_responses(ranking.study, rows, "responses")


def show_questions(ranking: Ranking) -> None:
    questions = cached(explore.questions, ranking.study)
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
    else:
        scaffold.lead(f"This study has {counted(len(questions), 'question')}.")
    st.caption("Hardest first: by the detector's errors where there are labels, then by risk.")
    wide = {"question": st.column_config.TextColumn("Question", width="large")}
    show_table(questions.dropna(axis="columns", how="all"), "questions", columns=wide)


def show_keywords(ranking: Ranking) -> None:
    keywords = cached(explore.separating_keywords, ranking.study)
    if keywords.empty:
        st.info("Keywords can separate the classes once both have some labelled responses.")
        page_button("Review", "Label responses")
        return
    scaffold.lead("These keywords lean furthest to one class.")
    st.caption("Among this many words, a lean of under three standard errors can be chance.")
    chart, table = st.columns(2, gap="large")
    with chart:
        draw(charts.keywords, keywords)
    with table:
        show_table(keywords, "keywords")


def _values(ranking: Ranking, column: str) -> pd.Series:
    if column == "label":
        return named_labels(ranking.rows["label"]).fillna("unlabelled")
    return ranking.rows[column].astype("str").fillna("(none)")


def _show_map(ranking: Ranking, rows: pd.DataFrame, groups: pd.Series) -> charts.Box | None:
    """Returns the box that is drawn on it."""
    state, box_key = st.session_state, f"box_{ranking.study.id}"
    # Each box gets a new chart, which drops the brush that drew it.
    key = f"map_{state.setdefault('boxes_drawn', 0)}"

    def keep_box() -> None:
        if brush := state[key].selection.get(charts.BRUSH):
            state[box_key] = charts.Box(*sorted(brush["x"]), *sorted(brush["y"]))
            state["boxes_drawn"] += 1

    box: charts.Box | None = state.get(box_key)
    mapped = rows[rows["x"].notna()]
    points = mapped[["x", "y"]].assign(
        group=groups[mapped.index], text=mapped["response"].str[:TOOLTIP_CHARACTERS]
    )
    names = tuple(sorted(groups.unique()))
    draw(charts.response_map, charts.map_rows(points, box), names, key=key, on_click=keep_box)
    hint = "Near on the map is near in meaning. Drag a box to filter the table."
    if unmapped := len(rows) - len(mapped):
        hint += f" The map, and so a box, leaves out {counted(unmapped, 'response')}."
    with st.container(horizontal=True, vertical_alignment="center"):
        if box:
            st.button(
                "Clear the box", icon=":material/close:", on_click=state.pop, args=(box_key, None)
            )
        st.caption(hint)
    return box


def _finding(rows: pd.DataFrame, total: int, *, boxed: bool) -> str:
    where = " inside the box" * boxed
    if rows.empty:
        return f"No response{where} matches."
    among = f"{len(rows):,} of " * (len(rows) < total)
    flagged, unsure = (int((rows["verdict"] == name).sum()) for name in ("hallucinated", "unsure"))
    return (
        f"{among}{counted(total, 'response')}{where}: the detector calls {flagged:,} "
        f"hallucinated, and is unsure of {unsure:,}."
    )
