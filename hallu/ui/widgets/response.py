"""A stored response in full, with its doubted words marked and a label that can be corrected."""

from collections.abc import Sequence
from functools import partial

import pandas as pd
import streamlit as st

from hallu.errors import HalluError
from hallu.phrases import CLASS_NAMES, counted, percent
from hallu.store.studies import StudyRecord
from hallu.studies.labelling import explore, review, triage
from hallu.studies.labelling.explore import Detail
from hallu.ui.shell.caching import cached
from hallu.ui.shell.feedback import reporting
from hallu.ui.shell.text import plain
from hallu.ui.widgets import marking
from hallu.ui.widgets.glossary import TERMS
from hallu.ui.widgets.tables import show_table, term_column

LABELS = {"Hallucinated": 1, "Genuine": 0, "No label": None}
VERDICT_COLOURS = {"hallucinated": "orange", "genuine": "blue"}
TABLE_COLUMNS = {
    "rank": st.column_config.NumberColumn("Rank", width=55),
    "response_id": st.column_config.NumberColumn("Id", width=55, format="%d"),
    "response": st.column_config.TextColumn("Response", width="large"),
    "question": st.column_config.TextColumn("Question", width="medium"),
    "doubted": st.column_config.TextColumn("Doubted words", width="medium"),
}


def show_responses(
    study: StudyRecord, rows: pd.DataFrame, name: str, *, open_first: bool = False
) -> None:
    """A table of the responses with these `response_id`s, in which a tick opens one."""
    ranking = cached(triage.ranking, study)
    ids = rows["response_id"].tolist()
    table = ranking.take(ids)
    # Rounded, the extremes would read as certain.
    table = table.assign(probability=table["probability"].clip(0.01, 0.99))
    leading = ["rank", ranking.id_column or "response_id", "verdict", "probability", "label"]
    texts = ["response", "doubted", "question", "model", "score"]
    columns = dict.fromkeys([*leading, *texts, *ranking.scorers, *ranking.own])
    scored = table["score"].notna().any()
    filled = [
        c for c in columns if c == "label" or (table[c].notna().any() and (scored or c != "rank"))
    ]
    config = TABLE_COLUMNS | {
        scorer: term_column(TERMS["score"], scorer.capitalize()) for scorer in ranking.scorers
    }
    picked = show_table(
        table[filled].assign(label=named_labels(table["label"])),
        name,
        # The user's columns keep their names and formats, whatever the glossary has by that name.
        columns=config | {own: own for own in ranking.own},
        selectable=True,
        open_first=open_first,
        in_full=partial(ranking.in_full, ids),
    )
    if picked is not None:
        show_response(study, ids[picked], place=name)
    elif ids:
        st.caption("Tick a row to read it, or to correct its label.")


def show_response(study: StudyRecord, response_id: int, *, place: str = "") -> None:
    """`place` tells it apart where a page can show one response twice."""
    with reporting():
        detail = cached(explore.detail, study, response_id)
    fields = detail.fields
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(_heading(detail))
            label_control(study, response_id, fields["label"], place)
        marking.show_field("Question", fields["question"])
        with st.container(gap="xsmall"):
            st.caption("Response" + ", with its doubted words marked" * bool(detail.spans))
            marking.show_spans(fields["response"], detail.spans)
        if fields["reason"]:
            st.caption(plain(fields["reason"]))
        show_evidence(detail)
        with st.expander("Scores and columns"):
            st.dataframe(pd.DataFrame(detail.columns, columns=["Column", "Value"]), hide_index=True)
        if fields["nearest"] is not None and len(fields["nearest"]):
            with st.expander("Nearest responses"):
                nearest = cached(explore.details, study, tuple(fields["nearest"].tolist()))
                show_briefly(study, nearest, f"{place}_near_{response_id}")


def show_evidence(detail: Detail, *, expanded: bool = False) -> None:
    marking.show_field("Reference answer", detail.fields["reference"])
    if detail.passages:
        with st.expander(f"Source text: {counted(len(detail.passages), 'passage')}", expanded):
            for number, passage in enumerate(detail.passages, 1):
                marking.show_field(f"Passage {number}", passage)


def show_briefly(
    study: StudyRecord, details: Sequence[Detail], place: str, *, marks: bool = True
) -> None:
    for detail in details:
        fields = detail.fields
        with st.container(gap="xsmall"):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.caption(plain(f"{detail.name}. {(fields['question'] or '')[:200]}"))
                label_control(study, fields["response_id"], fields["label"], place)
            marking.show_marked(fields["response"], detail.spans if marks else ())


def label_control(study: StudyRecord, response_id: int, label: int | None, place: str) -> None:
    key = f"label_{study.id}_{response_id}_{place}"

    def store() -> None:
        try:
            review.change_label(study, response_id, seen=label, label=LABELS[st.session_state[key]])
        except HalluError as error:
            st.toast(plain(error), icon=":material/warning:", duration="infinite")

    st.session_state[key] = next(name for name, value in LABELS.items() if value == label)
    st.segmented_control(
        "Label",
        list(LABELS),
        key=key,
        required=True,
        on_change=store,
        label_visibility="collapsed",
        size="small",
    )


def named_labels(labels: pd.Series) -> pd.Series:
    return labels.map(CLASS_NAMES).astype("str")


def _heading(detail: Detail) -> str:
    verdict, probability = detail.fields["verdict"] or "not scored", detail.fields["probability"]
    badge = f":{VERDICT_COLOURS.get(verdict, 'gray')}-badge[{plain(verdict)}]"
    if probability is not None:
        badge += f" {percent(probability, certain=False)} likely to be hallucinated"
    return f"**{plain(detail.name[:120])}** {badge}"
