"""The Check page's answer: the verdict, the response with its wrong words, then the evidence."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd
import streamlit as st

from hallu.charts import marks
from hallu.charts.formatted import formatted
from hallu.charts.shading import shaded
from hallu.detection.quality import describe_evidence
from hallu.detection.verdicts import READY_MADE
from hallu.phrases import CLASS_NAMES, counted, percent
from hallu.studies.analysis import grid
from hallu.ui.shell import scaffold
from hallu.ui.shell.caching import cached
from hallu.ui.shell.feedback import worded
from hallu.ui.shell.text import plain
from hallu.ui.views import check_form
from hallu.ui.widgets import marking
from hallu.ui.widgets.drawing import draw
from hallu.ui.widgets.findings import figure
from hallu.ui.widgets.glossary import TERMS
from hallu.ui.widgets.response import show_responses
from hallu.ui.widgets.tables import show_table

if TYPE_CHECKING:
    from hallu.detection.protocol import Case, Span
    from hallu.detection.verdicts import Explanation
    from hallu.store.studies import StudyRecord
    from hallu.studies.analysis.paper import PaperVerdict
    from hallu.studies.fitting.check import Checked

HEADINGS = {
    "hallucinated": ":orange[:material/warning: Hallucinated]",
    "genuine": ":blue[:material/check_circle: Genuine]",
    "unsure": ":material/help: Unsure",
    "unscorable": ":material/block: Unscorable",
}


def show_invitation() -> None:
    with st.container(border=True):
        scaffold.lead("Paste a response and its source, and see which words are wrong")
        st.markdown(
            "Each claim is compared with the passages that bear on it. What they contradict or do "
            "not support is marked, beside the passage. It needs no labels, and the text stays on "
            "this machine unless you ask a server for a second opinion."
        )
        st.button(
            "Try an example",
            icon=":material/play_arrow:",
            on_click=check_form.fill,
            args=(check_form.EXAMPLE,),
        )


def show_verdict(explanation: Explanation, case: Case) -> None:
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.header(HEADINGS[explanation.verdict], anchor=False, width="content")
            if explanation.probability is not None:
                chance = percent(explanation.probability, certain=False).capitalize()
                st.subheader(f"{chance} likely to be hallucinated", anchor=False, width="content")
        st.markdown(plain(explanation.reason))
        for warning in explanation.warnings:
            st.warning(worded(warning), icon=":material/info:")
        if explanation.score is not None:
            used = describe_evidence(explanation.evidence)
            had = "" if used in explanation.reliability else f"Evidence used: {used}."
            if explanation.detector == READY_MADE and explanation.probability is not None:
                had += " The probability is calibrated on public data, not on yours."
            st.caption(plain(" ".join([had, explanation.reliability, explanation.advice])))
    spans = explanation.spans
    if spans or explanation.findings:
        with st.container(border=True):
            st.html(formatted(case.response, spans))
    if spans:
        st.markdown(f"**{counted(len(spans), 'doubt')}, and the evidence**")
        st.html(marks.beside_evidence(spans))
    if explanation.least_sure:
        st.markdown("**The words that the model was least sure of**")
        marking.show_html(shaded(case.response, explanation.least_sure))
        st.caption(
            "Darker is less likely. A model also hesitates between ways to say the same thing, so "
            "look first at names and numbers."
        )


def show_evidence(explanation: Explanation, case: Case) -> None:
    """What was read as a claim and as a passage, for whoever doubts the verdict."""
    if findings := explanation.findings:
        with st.expander(f"{counted(len(findings), 'claim')} checked"):
            rows = [(each.status, each.sentence.text, each.evidence) for each in findings]
            show_table(pd.DataFrame(rows, columns=["status", "claim", "evidence"]), "claims")
    if case.passages and findings:
        with st.expander(f"The source, read as {counted(len(case.passages), 'passage')}"):
            for number, passage in enumerate(case.passages):
                cited = [span for span in explanation.spans if span.passage == number]
                st.caption(f"Passage {number + 1}")
                marking.show_html(marks.marked(passage, _places(passage, cited)))


def show_scorers(checked: Checked) -> None:
    readings = checked.explanation.readings
    rows = [(name, reading.score, reading.summary) for name, reading in readings.items()]
    if readings and checked.paper and checked.paper.margin is not None:
        rows.append(("paper", checked.paper.margin, "By its keywords' distances, drawn below."))
    if len(rows) > 1:
        st.markdown("**Each scorer on its own**")
        table = pd.DataFrame(rows, columns=["scorer", "score", "why"])
        table.insert(1, "leans", [CLASS_NAMES[score > 0] for _, score, _ in rows])
        show_table(table, "scorers", columns={"why": st.column_config.TextColumn("Why", width=720)})


def show_nearest(study: StudyRecord, case: Case) -> None:
    from hallu.studies.fitting.fitted import load_fitted

    st.markdown("**The nearest labelled responses**")
    nearest = pd.DataFrame({"response_id": load_fitted(study).nearest(case)})
    show_responses(study, nearest, "nearest")


def _places(passage: str, spans: list[Span]) -> list[marks.Mark]:
    found = ((passage.find(span.evidence), len(span.evidence)) for span in spans)
    return [(start, start + length, "keyword") for start, length in found if start >= 0]


def show_paper(study: StudyRecord, paper: PaperVerdict, text: str) -> None:
    from hallu.charts.responses import distance_rows, distances_over_densities

    if paper.margin is None:
        st.info(paper.reason)
        return
    words, chart = st.columns(2, gap="large")
    with words:
        left, right = st.columns(2)
        left.metric("The paper's verdict", paper.verdict, help=TERMS["margin"].help)
        accuracy = figure(paper.test_accuracy, ".0%")
        right.metric("This cell's test accuracy", accuracy, help=TERMS["accuracy"].help)
        tip = "Mean log-density of its distances to that class. The higher one wins."
        left.metric("Score as hallucinated", figure(paper.score_hallucinated), help=tip)
        right.metric("Score as genuine", figure(paper.score_genuine), help=tip)
        marking.show_keywords(text, paper.keywords)
        st.caption(f"Embedded as: {plain(' '.join(paper.stems))}")
    with chart:
        curves = cached(grid.density_curves, study, paper.r, paper.n, paper.p)
        own = {"hallucinated": paper.distances_hallucinated, "genuine": paper.distances_genuine}
        draw(distances_over_densities, distance_rows(curves, own))
        st.caption(
            "Lines: the two trained KDEs. Bars: this response's distances to each class. "
            "The class whose line fits its bars better wins."
        )
