"""What every page starts with: `status = setup("Grid", opens_on="cutoff")`."""

from importlib import import_module
from threading import Thread
from typing import Literal, overload

import streamlit as st

from hallu.detection.result import MODEL_IDENTITY_CAVEAT
from hallu.studies.status import Status
from hallu.ui.shell import choices
from hallu.ui.shell.caching import statuses
from hallu.ui.shell.chrome import draw_chrome
from hallu.ui.shell.feedback import reporting
from hallu.ui.shell.navigation import PAGES, draw_navigation, page_button
from hallu.ui.shell.text import plain


@overload
def setup(
    title: str, *, opens_on: str | None = None, needs_study: Literal[True] = True
) -> Status: ...
@overload
def setup(
    title: str, *, opens_on: str | None = None, needs_study: Literal[False]
) -> Status | None: ...
def setup(title: str, *, opens_on: str | None = None, needs_study: bool = True) -> Status | None:
    """Draw the sidebar, the page's title and its question, and return the current study.

    Args:
        title: The page's name in `navigation.WORKFLOW`.
        opens_on: The study to show until the user has chosen one.
        needs_study: Whether an empty workspace ends the page, with buttons to fill it.
    """
    draw_chrome(title)
    choices.adopt_url(title)
    picker = st.sidebar.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title(title, anchor=False, width="content")
        st.caption(PAGES[title].question)
    status = None
    with reporting():
        known = {status.study.name: status for status in statuses()}
    if known:
        with picker:
            status = known[_pick_study(list(known), opens_on)]
    with st.sidebar:
        draw_navigation()
    if status is None and needs_study:
        offer_first_study()
        st.stop()
    return status


def lead(sentence: str) -> None:
    """The page's answer, which comes before its charts. Pass users' text through `plain`."""
    st.subheader(sentence, anchor=False)


def identity_caveat(status: Status) -> None:
    """Say so, if the study's labels only name the model that wrote a text."""
    if status.counts.labels_name_the_model:
        st.caption(f":material/info: {MODEL_IDENTITY_CAVEAT}")


def offer_first_study() -> None:
    st.info("This workspace has no studies yet. Import responses that you have, or generate some.")
    with st.container(horizontal=True):
        page_button("Data", "Import responses", primary=True)
        page_button("Generate", "Generate responses")


def load_charting_meanwhile() -> None:
    """Altair takes over a second to import, which can pass while the user reads."""
    Thread(target=import_module, args=["altair"]).start()


def _pick_study(names: list[str], opens_on: str | None) -> str:
    wanted = choices.chosen().get("study")
    name = next(name for name in (wanted, opens_on, names[0]) if name and name in names)
    if wanted and wanted != name:
        st.toast(f"There is no study named {plain(wanted[:100])}. Showing {plain(name)}.")
        choices.chosen().clear()
    st.session_state["study_picker"] = name
    st.selectbox(
        "Study",
        names,
        key="study_picker",
        on_change=lambda: choices.choose_study(st.session_state["study_picker"]),
    )
    choices.show_study_in_url(name)
    return name
