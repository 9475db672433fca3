"""What the user has chosen, kept across pages and mirrored in the URL.

A page's default is shown in the URL too, so that a copied link opens the same view, but it is not
a choice: the next page is free to open on its own default.
"""

import streamlit as st

NAMES = ("study", "r", "n", "p")


def chosen() -> dict[str, str]:
    """The choices as the URL spells them. Any of them may name something that does not exist."""
    choices: dict[str, str] = st.session_state.setdefault("choices", {})
    return choices


def choose_study(name: str) -> None:
    """Make `name` the current study from the next run on, at its default cell."""
    st.session_state["choices"] = {"study": name}


def choose_cell(study: str, r: int, n: int, p: float) -> None:
    st.session_state["choices"] = {"study": study, "r": str(r), "n": str(n), "p": spell(p)}


def spell(number: float) -> str:
    return str(float(number)).removesuffix(".0")


def adopt_url(page: str) -> None:
    """Take the choices from a URL that is not our own writing: a deep link, or the Back button.

    Only on arriving at a page: later, the browser's URL may lag behind quick clicks.
    """
    arrived = st.session_state.get("last_page") != page
    st.session_state["last_page"] = page
    given = _in_url()
    if arrived and given and given != st.session_state.get("url_as_written"):
        st.session_state["choices"] = given


def show_study_in_url(name: str) -> None:
    # A cell that is there already stays, or the address would flicker until the picker is drawn.
    same_study = st.query_params.get("study") == name
    show_in_url((_in_url() if same_study else {}) | chosen() | {"study": name})


def show_in_url(values: dict[str, str]) -> None:
    for name in _in_url().keys() - values.keys():
        del st.query_params[name]
    if _in_url() != values:
        st.query_params.update(values)
    st.session_state["url_as_written"] = values


def _in_url() -> dict[str, str]:
    return {name: st.query_params[name] for name in NAMES if name in st.query_params}
