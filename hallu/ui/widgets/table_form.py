"""From an upload to responses: a preview, then which column is what, and what the labels mean."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from itertools import count
from typing import TypeVar, get_args

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from hallu import progress
from hallu.corpus import labels, reading, records, roles, workbooks
from hallu.corpus.columns import PAIR
from hallu.corpus.inputs import InputFile
from hallu.corpus.layout import Layout, Meaning
from hallu.corpus.table import Table, as_text
from hallu.store.studies import MAX_NAME_LENGTH
from hallu.ui.shell.caching import statuses
from hallu.ui.shell.text import plain

T = TypeVar("T")

PREVIEW_ROWS = 50
PREVIEW_CHARACTERS = 2_000
MOST_LABELS_TO_MAP = 12
LAYOUTS = {
    "One response": ("response", "question", "label"),
    "A right and a hallucinated answer": (*PAIR, "question"),
}
OPTIONAL_ROLES = ("model", "reference", "context", "split")
ROLES = {
    "response": ("Response", "The text to judge. Required."),
    "genuine_response": ("Right answer", "Stored as genuine. Required."),
    "hallucinated_response": ("Hallucinated answer", "Stored as hallucinated. Required."),
    "question": ("Question", "Groups the responses."),
    "label": ("Label", "Hallucinated or genuine. Rows without one are kept, to be scored."),
    "model": ("Model", "Who wrote it. For slices and audits, never a detector's input."),
    "reference": ("Reference", "A known right answer."),
    "context": ("Context", "The source text or passages that the response should follow."),
    "split": ("Split", "Train or test. Without one, a seeded fifth is held out."),
}


def read_upload(upload: UploadedFile) -> pd.DataFrame | None:
    """A canonical frame, or None until the user has said enough. Call it inside `reporting`."""
    file = InputFile(upload.name, upload.getvalue())
    layout = _choose_place(file, upload.file_id)
    key = f"{upload.file_id}_{layout.sheet}_{layout.header_row}"
    table = once("table", key, lambda: reading.read_table(file, layout))
    survey = once("survey", key, lambda: roles.Survey(table.name, layout, [table]))
    opened = once("opened", key, lambda: roles.opened(table, layout))
    _preview(opened)
    proposed = survey.proposal()
    chosen = _choose_columns(list(opened.columns), proposed, key)
    if missing := [ROLES[role][0] for role in ("response", *PAIR) if chosen.get(role) == ""]:
        st.info(f"Choose the column for: {', '.join(missing)}.")
        return None
    # A role that is still unfilled is left unsaid, so that a column that may fit is pointed out.
    said = {r: h for r, h in chosen.items() if h or r in proposed or survey.has_candidates(r)}
    layout = replace(layout, columns=said)
    if header := chosen.get("label"):
        if (meanings := _choose_meanings(opened, header, key)) is None:
            return None
        means = _choose_direction(opened, header, key)
        layout = replace(layout, label_values=meanings, label_means=means)
    try:
        return once("rows", (key, repr(layout)), lambda: records.for_import(table, layout))
    except labels.UnclearDirectionError:
        st.info("These labels could mean either class. Say above what 1, true and yes mean.")
        return None


def once(step: str, inputs: Hashable, compute: Callable[[], T]) -> T:
    """Remember a step's latest result and messages, as every click runs the page again."""
    memory = st.session_state.setdefault("upload_memory", {})
    if step not in memory or memory[step][0] != inputs:
        warnings: list[str] = []
        notes: list[str] = []
        with st.spinner("Reading"), progress.listen(None, warnings.append, notes.append):
            memory[step] = (inputs, compute(), warnings, notes)
    result: T = memory[step][1]
    for tell, messages in zip((progress.warn, progress.note), memory[step][2:], strict=True):
        for message in messages:
            tell(message)
    return result


def free_name(proposal: str) -> str:
    """The proposal, numbered if a study has that name already."""
    taken = {"none", *(status.study.name for status in statuses())}
    stem = proposal.strip()[: MAX_NAME_LENGTH - 4] or "responses"
    return next(name for n in count(1) if (name := f"{stem}-{n}" if n > 1 else stem) not in taken)


def forget_upload() -> None:
    st.session_state.pop("upload_memory", None)


def _choose_place(file: InputFile, key: str) -> Layout:
    if not reading.has_header_row(file):
        return Layout()
    titles = once("sheets", key, lambda: workbooks.sheet_names(file))
    with st.container(horizontal=True):
        sheet = None
        if len(titles) > 1:
            sheet = st.selectbox("Sheet", titles, None, placeholder="The best fit", width=260)
        header_row = st.number_input(
            "Header row",
            min_value=0,
            value=None,
            placeholder="Found by its names",
            help="Its number, as a spreadsheet shows it. 0 if the file has no header.",
            key=f"header_row_{key}",
            width=260,
        )
    return Layout(sheet=sheet, header_row=header_row)


def _preview(table: Table) -> None:
    first = {
        header: [as_text(cell)[:PREVIEW_CHARACTERS] for cell in cells[:PREVIEW_ROWS]]
        for header, cells in table.columns.items()
        if header != records.LOGPROBS
    }
    shown = pd.DataFrame(first, index=list(table.row_numbers[:PREVIEW_ROWS]))
    st.dataframe(shown, height=min(212, 37 + 35 * len(shown)))


def _choose_columns(headers: list[str], proposed: dict[str, str], key: str) -> dict[str, str]:
    options = ["", *headers]
    kind = st.radio(
        "Each row has", list(LAYOUTS), int(PAIR[0] in proposed), horizontal=True, key=f"rows_{key}"
    )
    places = [*st.columns(4)[:3], *st.columns(4)]
    return {
        role: place.selectbox(
            ROLES[role][0],
            options,
            options.index(proposed.get(role, "")),
            format_func=lambda header: header or "(no column)",
            help=ROLES[role][1],
            key=f"{role}_{key}",
        )
        for role, place in zip((*LAYOUTS[kind], *OPTIONAL_ROLES), places, strict=True)
    }


def _choose_meanings(table: Table, header: str, key: str) -> dict[str, str] | None:
    unknown = once("labels", (key, header), lambda: labels.unknown_values(table, header))
    if len(unknown) > MOST_LABELS_TO_MAP:
        st.info(
            f"{plain(repr(header))} has {len(unknown):,} different values, which is too many for "
            "labels. Choose another column, or none."
        )
        return None
    with st.container(horizontal=True):
        meanings = {
            value: st.selectbox(
                f"The label “{plain(value[:40])}” means",
                list(labels.MAPPED_TO),
                None,
                key=f"meaning_{value}_{header}_{key}",
                width=260,
            )
            for value in unknown
        }
    if None in meanings.values():
        st.info("Say above what each of these labels means.")
        return None
    return {value: meaning for value, meaning in meanings.items() if meaning}


def _choose_direction(table: Table, header: str, key: str) -> Meaning | None:
    if not labels.has_direction(table, header):
        return None
    meanings: tuple[Meaning, ...] = get_args(Meaning)
    implied = labels.implied_meaning(table, header)
    return st.radio(
        "In the label column, 1, true and yes mean",
        meanings,
        meanings.index(implied) if implied else None,
        horizontal=True,
        key=f"means_{header}_{key}",
    )
