"""What the pages over a scored study share."""

import pandas as pd
import streamlit as st

from hallu.detection.protocol import MIN_PER_CLASS
from hallu.phrases import CLASS_NAMES
from hallu.store.studies import StudyRecord
from hallu.studies.labelling import explore, triage
from hallu.studies.status import Status
from hallu.ui.shell.caching import cached
from hallu.ui.shell.navigation import page_button
from hallu.ui.shell.text import plain
from hallu.ui.widgets import jobs, marking
from hallu.ui.widgets.tables import show_table

SHOWN_COLUMNS = [
    "rank",
    "verdict",
    "probability",
    "score",
    "label",
    "response",
    "question",
    "model",
]
WIDE_TEXT = {"response": st.column_config.TextColumn("Response", width="large")}


def can_fit(status: Status) -> bool:
    return min(status.counts.hallucinated, status.counts.genuine) >= MIN_PER_CLASS


def scores_ready(status: Status) -> bool:
    """Whether the scores are current. If not, offer to make them, after a refit if one is due."""
    refit = can_fit(status) and status.state("fit") != "current"
    recipe = jobs.Recipe(
        "fit" if refit else "score",
        "Fit and score" if refit else "Score the responses",
        "This study's responses have not been scored yet.",
        "Responses, labels or the detector have changed since these scores were computed.",
        ("--score",) if refit else (),
    )
    return jobs.result_ready(status, "scores", recipe)


def open_scores(status: Status) -> pd.DataFrame:
    """The ranked responses. Until there are scores the page ends here, with the way to get them."""
    if not status.counts.responses:
        st.info("This study has no responses yet.")
        page_button("Data", "Import responses", primary=True)
        st.stop()
    if not scores_ready(status) and status.state("scores") == "missing":
        st.stop()
    return cached(triage.scored, status.study)


def show_source_of_scores(study: StudyRecord) -> None:
    name = cached(triage.scored_by, study)
    if name is None:
        st.caption(
            ":material/info: These scores come from each response's evidence alone: they rank, but "
            "give no verdict. Label some responses on the Review page to fit a detector."
        )
    elif name != study.name:
        st.caption(
            f":material/info: Scored by the detector of {plain(name)}, and calibrated on its data."
        )


def named_labels(labels: pd.Series) -> pd.Series:
    return labels.map(CLASS_NAMES).astype("str")


def show_responses(study: StudyRecord, rows: pd.DataFrame, name: str) -> None:
    """A table in which a click opens the response."""
    table = triage.for_reading(rows).assign(label=named_labels(rows["label"]))
    hidden = dict.fromkeys(set(table.columns) - set(SHOWN_COLUMNS))
    ordered = table[[*SHOWN_COLUMNS, *table.columns.difference(SHOWN_COLUMNS)]]
    picked = show_table(ordered, name, columns=WIDE_TEXT | hidden, selectable=True)
    if picked is None:
        st.caption("Tick a row to open it.")
    else:
        show_detail(cached(explore.detail, study, int(rows["response_id"].iloc[picked])))


def show_detail(detail: explore.Detail) -> None:
    fields = detail.fields
    with st.container(border=True):
        marking.show_field("Question", fields["question"])
        with st.container(gap=None):
            st.caption("Response, with its keywords marked")
            marking.show_keywords(
                fields["response"],
                list(fields["keywords"] if fields["keywords"] is not None else ()),
            )
        marking.show_field("Reference answer", fields["reference"])
        marking.show_field("Source text", fields["context"])
        with st.container(horizontal=True):
            for name in ("probability", "score", "consistency", "grounding"):
                if fields[name] is not None:
                    st.metric(
                        name.capitalize(),
                        f"{fields[name]:.2f}",
                        help="Higher means more likely hallucinated.",
                    )
        st.caption(plain(fields["reason"] or "It was added after the study was scored."))
        st.markdown("**Nearest responses**")
        nearest = detail.nearest.assign(label=named_labels(detail.nearest["label"]))
        show_table(nearest, "nearest-responses", columns=WIDE_TEXT)
