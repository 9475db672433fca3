"""A plan's questions, typed, edited or uploaded. They stay when the user leaves the page."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
import streamlit as st

from hallu.corpus.questions import Question, parse_questions, read_questions
from hallu.ui.shell.feedback import reporting
from hallu.ui.widgets.uploads import as_file

LIST_HEIGHT = 200

Questions = tuple[Question, ...]


@dataclass
class _Draft:
    """Streamlit forgets a table's edits and an upload with their page, so they are kept here.

    The table holds `edited` as changes to `shown`, which must not move while it is on the page.
    """

    shown: Questions
    edited: Questions
    uploads: int = 0


def question_list(given: Questions, key: str, *, as_text: bool) -> Callable[[], Questions]:
    """Draw the list. The returned function gives its questions, or raises what is wrong."""
    draft: _Draft = st.session_state.setdefault(f"{key}_draft", _Draft(given, given))
    editor = st.container()
    upload = st.file_uploader(
        "Or take them from a file",
        help="One question a line, or a table with the columns `question` and `reference`.",
        key=f"{key}_file_{draft.uploads}",
    )
    if upload:

        def from_file() -> Questions:
            with as_file(upload.name, upload.getvalue(), "questions") as path:
                return read_questions(path)

        with reporting(stop=False):
            draft.edited = from_file()
            draft.uploads += 1
            st.rerun()
        # A file that cannot be read must not leave the old questions to be used in its place.
        return from_file
    if as_text and not draft.uploads:
        text = editor.text_area(
            "One a line",
            "\n".join(question.text for question in given),
            height=LIST_HEIGHT,
            key=f"{key}_questions",
            persist_state="session",
        )
        return lambda: parse_questions(text or "")
    with editor:
        _edit_table(draft, f"{key}_references_{draft.uploads}")
    return lambda: draft.edited


def _edit_table(draft: _Draft, key: str) -> None:
    if key not in st.session_state:
        draft.shown = draft.edited
    shown = pd.DataFrame(
        [(question.text, question.reference or "") for question in draft.shown],
        columns=["question", "reference"],
        dtype="str",
    )
    rows = st.data_editor(
        shown,
        num_rows="dynamic",
        hide_index=True,
        height=LIST_HEIGHT,
        column_config={
            "question": st.column_config.TextColumn("Question"),
            "reference": st.column_config.TextColumn(
                "Reference answer",
                help="Put ; between alternatives. It labels a single model's answers.",
            ),
        },
        key=key,
    )
    typed = tuple(
        Question(text.strip(), reference.strip() or None)
        for text, reference in rows.fillna("").itertuples(index=False)
        if text.strip()
    )
    draft.edited = draft.shown if rows.equals(shown) else typed
