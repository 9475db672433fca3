"""The Check page's answer: the verdict first, then the reasons."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

import pandas as pd
import streamlit as st

from hallu.phrases import CLASS_NAMES
from hallu.studies.analysis import grid
from hallu.studies.fitting.quality import describe_evidence
from hallu.ui.shell import scaffold
from hallu.ui.shell.caching import cached
from hallu.ui.shell.text import plain
from hallu.ui.widgets import marking
from hallu.ui.widgets.drawing import draw
from hallu.ui.widgets.findings import figure
from hallu.ui.widgets.glossary import TERMS
from hallu.ui.widgets.tables import show_table

if TYPE_CHECKING:
    from hallu.detection.verdicts import Explanation
    from hallu.store.studies import StudyRecord
    from hallu.studies.analysis.paper import PaperVerdict

HEADINGS = {
    "hallucinated": ":orange[:material/warning: Hallucinated]",
    "genuine": ":blue[:material/check_circle: Genuine]",
    "unsure": ":material/help: Unsure",
    "unscorable": ":material/block: Unscorable",
}
MAX_SHOWN_FINDINGS = 12


def show_verdict(explained: Explanation, text: str) -> None:
    with st.container(border=True):
        st.header(HEADINGS[explained.verdict], anchor=False)
        if explained.probability is not None:
            chance = min(max(explained.probability, 0.01), 0.99)
            bound = "" if chance == explained.probability else "Under " if chance < 0.5 else "Over "
            scaffold.lead(f"{bound}{chance:.0%} likely to be hallucinated")
        st.markdown(plain(explained.reason))
        if explained.score is not None:
            used = describe_evidence(explained.evidence)
            had = "" if used in explained.reliability else f"Evidence used: {used}."
            st.caption(plain(" ".join([had, explained.reliability, explained.advice])))
        for warning in explained.warnings:
            st.warning(plain(warning), icon=":material/info:")
    flagged = [finding for finding in explained.findings if finding.status != "supported"]
    if flagged:
        marking.show_findings(text, flagged)
        for finding in flagged[:MAX_SHOWN_FINDINGS]:
            sentence = plain(textwrap.shorten(finding.sentence.text, 70, placeholder="…"))
            caption = f"**{finding.status.capitalize()}**: “{sentence}” The nearest evidence"
            lacks = f", which lacks {plain(', '.join(finding.missing))}" if finding.missing else ""
            marking.show_field(f"{caption}{lacks}:", finding.evidence)
        if len(flagged) > MAX_SHOWN_FINDINGS:
            st.caption("`hallu check --format jsonl` gives the evidence for the other sentences.")


def show_says(explained: Explanation) -> None:
    says = [(name, reading.score, reading.summary) for name, reading in explained.readings.items()]
    if explained.readings:
        st.markdown("**Each detector's say**")
        rows = pd.DataFrame(says, columns=["detector", "score", "why"])
        rows.insert(1, "leans", [CLASS_NAMES[score > 0] for _, score, _ in says])
        show_table(
            rows, "detectors", columns={"why": st.column_config.TextColumn("Why", width=720)}
        )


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
