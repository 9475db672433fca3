"""The pages, grouped by what the user came to do."""

from dataclasses import dataclass
from typing import Literal

import streamlit as st

from hallu.ui.shell import choices


@dataclass(frozen=True)
class Page:
    script: str
    icon: str
    question: str


WORKFLOW = {
    "": {"Overview": Page("app.py", "home", "What did you come to do?")},
    "Check answers": {
        "Check": Page("pages/5_Check.py", "fact_check", "Is this response hallucinated?"),
        "Data": Page("pages/1_Data.py", "upload_file", "Which responses do you have already?"),
        "Triage": Page("pages/8_Triage.py", "sort", "Which responses should be read first?"),
        "Explore": Page("pages/6_Explore.py", "scatter_plot", "What is in these responses?"),
    },
    "Measure a system": {
        "Rates": Page("pages/12_Rates.py", "percent", "How often does it hallucinate?"),
        "Review": Page("pages/7_Review.py", "rate_review", "Which labels would teach the most?"),
        "Audit": Page("pages/9_Audit.py", "verified", "Is the detector's result real?"),
        "Report": Page("pages/11_Report.py", "description", "What can you send on?"),
    },
    "Study the paper": {
        "Generate": Page("pages/2_Generate.py", "edit_note", "What do the models answer?"),
        "Distributions": Page(
            "pages/3_Distributions.py",
            "candlestick_chart",
            "Do hallucinated responses lie further apart than genuine ones?",
        ),
        "Grid": Page("pages/4_Grid.py", "grid_on", "How well do those distances classify?"),
        "Rivals": Page("pages/13_Rivals.py", "leaderboard", "Does it beat the other methods?"),
        "Compare": Page("pages/10_Compare.py", "compare_arrows", "How do two studies differ?"),
    },
}
PAGES = {title: page for group in WORKFLOW.values() for title, page in group.items()}


def draw_navigation() -> None:
    for heading, group in WORKFLOW.items():
        with st.container(gap="xsmall"):
            if heading:
                st.caption(heading)
            for title in group:
                link(title)


def link(title: str, label: str | None = None) -> None:
    """A link to a page. It carries the user's choices, so that it also works in a new tab."""
    page = PAGES[title]
    icon = f":material/{page.icon}:"
    st.page_link(page.script, label=label or title, icon=icon, query_params=choices.chosen())


def page_button(
    title: str,
    label: str,
    *,
    study: str | None = None,
    primary: bool = False,
    key: str | None = None,
) -> None:
    """A button that opens a page, on `study` if one is given."""
    page = PAGES[title]
    kind: Literal["primary", "secondary"] = "primary" if primary else "secondary"
    if st.button(label, icon=f":material/{page.icon}:", type=kind, key=key):
        if study:
            choices.choose_study(study)
        st.switch_page(page.script, query_params=choices.chosen())
