"""The Check page's second opinion."""

import streamlit as st

from hallu.detection.scorers.judge import Judge
from hallu.ui.shell.feedback import reporting


def pick_judge() -> Judge | None:
    """None until the user names a server and a model."""
    with st.popover("Second opinion", type="tertiary", icon=":material/gavel:"):
        st.caption(
            "When the detector is unsure, a chat model can decide. The response and its evidence "
            "are then sent to this server, with any key in OPENAI_API_KEY."
        )
        server = _kept("OpenAI-compatible server", "judge_server", "http://localhost:8000/v1")
        model = _kept("Its model", "judge_model", "")
        ask_all = st.toggle("Ask about every response", key="judge_all", persist_state="session")
    if not server:
        return None
    st.badge("Text can leave this machine", color="orange")
    with reporting(stop=False):
        return _judge(server, model, ask_all)
    return None


def _kept(label: str, key: str, placeholder: str) -> str:
    return st.text_input(label, key=key, placeholder=placeholder, persist_state="session").strip()


@st.cache_resource(show_spinner=False, max_entries=4)
def _judge(server: str, model: str, ask_all: bool) -> Judge:
    """Kept, so that drawing the page again does not ask again."""
    return Judge(server, model, ask_all=ask_all)
