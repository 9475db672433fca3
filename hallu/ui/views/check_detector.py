"""The Check page's choice of detector: the ready-made one, in either language, or a study's."""

import streamlit as st

from hallu.detection.detector import Detector
from hallu.detection.language import unreadable_part
from hallu.detection.protocol import Case
from hallu.detection.reader import STAND_IN
from hallu.detection.result import DEFAULT_ERROR_RATE
from hallu.studies.readers import default_reader
from hallu.studies.status import Status
from hallu.ui.shell import choices
from hallu.ui.shell.text import plain

READY_MADE, STUDY = "ready-made", "study"


def pick_detector(status: Status | None) -> Status | None:
    """The study to check with, or None for the ready-made detector.

    That is the default until the user has chosen a study that has a detector of its own.
    """
    if status is None:
        return None
    name = status.study.name
    has_own = any(status.state(kind) != "missing" for kind in ("fit", "grid"))
    if not has_own and not (status.counts.hallucinated and status.counts.genuine):
        return None
    default = STUDY if has_own and choices.chosen().get("study") == name else READY_MADE
    st.session_state["check_detector"] = choices.current("detector", (READY_MADE, STUDY), default)
    picked = st.segmented_control(
        "Detector",
        (READY_MADE, STUDY),
        required=True,
        format_func={READY_MADE: "Ready-made", STUDY: f"Study: {plain(name)}"}.__getitem__,
        key="check_detector",
        label_visibility="collapsed",
        on_change=lambda: choices.choose(name, detector=st.session_state["check_detector"]),
    )
    return status if picked == STUDY else None


def pick_multilingual() -> bool:
    return st.toggle(
        "Multilingual",
        key="multilingual",
        persist_state="session",
        help="For other languages than English. Its models are larger, and downloaded once.",
    )


def pick_reader(status: Status | None) -> str | None:
    """None unless the user asks for one, since it is a large download."""
    with st.popover("Reader", type="tertiary", icon=":material/psychology:"):
        wanted = st.toggle(
            "Shade the words that a language model is least sure of",
            key="use_reader",
            persist_state="session",
        )
        model = st.text_input(
            "The model",
            default_reader(status.study) if status else STAND_IN,
            key=f"reader_{status and status.study.id}",
            persist_state="session",
            help="A Hugging Face name or a folder: best the model that wrote the response. It is "
            "downloaded once. A detector that was fitted with a reader uses that one by itself.",
        )
    if not (wanted and model.strip()):
        return None
    st.badge("Reader on", color="gray")
    return model.strip()


def pick_error_rate() -> float:
    with st.popover("Strictness", type="tertiary", icon=":material/tune:"):
        error_rate = st.select_slider(
            "Verdicts that may be wrong",
            (0.01, 0.02, 0.05, 0.1, 0.2, 0.3),
            DEFAULT_ERROR_RATE,
            "{:.0%}".format,
            help="The lower this is, the more often the answer is unsure.",
            key="error_rate",
            persist_state="session",
        )
    if error_rate != DEFAULT_ERROR_RATE:
        st.badge(f"{error_rate:.0%} may be wrong", color="gray")
    return error_rate


def offer_multilingual(case: Case) -> None:
    if unreadable_part(case):
        st.button(
            "Check with the multilingual models",
            type="primary",
            icon=":material/translate:",
            on_click=lambda: st.session_state.update(multilingual=True),
        )


@st.cache_resource(show_spinner=False)
def ready_made(multilingual: bool) -> Detector:
    """Kept, so that drawing the page again finds the models' outputs in its memory."""
    return Detector(multilingual=multilingual)
