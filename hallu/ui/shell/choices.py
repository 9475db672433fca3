"""What the user has chosen, kept across pages and mirrored in the URL.

A page's default is shown in the URL too, so that a copied link opens the same view, but it is not
a choice: the next page is free to open on its own default.
"""

from collections.abc import Sequence

import streamlit as st

from hallu.ui.shell.text import plain

NAMES = ("study", "r", "n", "p", "metric", "beside", "by", "against", "version", "per", "detector")


def chosen() -> dict[str, str]:
    """The choices as the URL spells them. Any of them may name something that does not exist."""
    choices: dict[str, str] = st.session_state.setdefault("choices", {})
    return choices


def choose_study(name: str) -> None:
    """Make `name` the current study from the next run on, at its default cell."""
    st.session_state["choices"] = {"study": name}


def choose_cell(study: str, r: int, n: int, p: float) -> None:
    choose(study, r=str(r), n=str(n), p=spell(p))


def choose(study: str, **values: str) -> None:
    """A choice belongs to its study, so it chooses the study too."""
    chosen().update(values, study=study)


def current(name: str, options: Sequence[str], default: str) -> str:
    """The chosen option, in any spelling, else `default`. It is put in the URL.

    A choice that is not among the options is given up with a message.
    """
    wanted = chosen().get(name)
    found = next((option for option in options if option == wanted), None) or next(
        (option for option in options if wanted and _usual(option) == _usual(wanted)), None
    )
    if wanted and not found:
        st.toast(plain(f"There is no {name} = {wanted[:100]} here. Showing {name} = {default}."))
        del chosen()[name]
    _show_in_url(_in_url() | {name: found or default})
    return found or default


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
    _show_in_url((_in_url() if same_study else {}) | chosen() | {"study": name})


def _show_in_url(values: dict[str, str]) -> None:
    for name in _in_url().keys() - values.keys():
        del st.query_params[name]
    if _in_url() != values:
        st.query_params.update(values)
    st.session_state["url_as_written"] = values


def _in_url() -> dict[str, str]:
    return {name: st.query_params[name] for name in NAMES if name in st.query_params}


def _usual(spelling: str) -> str:
    try:
        return spell(float(spelling))
    except ValueError:
        return spelling.strip().casefold()
