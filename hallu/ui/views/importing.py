"""From an uploaded file to a study: preview, mapping, class counts, and only then the import."""

from collections.abc import Callable, Hashable
from pathlib import PurePath
from typing import TypeVar, get_args

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from hallu import progress
from hallu.corpus import columns, labels, reading, records, workbooks
from hallu.corpus.columns import PAIR
from hallu.corpus.table import Table, as_text
from hallu.store import archive
from hallu.store.studies import MAX_NAME_LENGTH
from hallu.studies.intake import ingest, transfer
from hallu.ui.shell import choices
from hallu.ui.shell.caching import database, statuses
from hallu.ui.shell.feedback import reporting
from hallu.ui.shell.text import plain
from hallu.ui.widgets.settings_form import settings_form

T = TypeVar("T")

PREVIEW_ROWS = 50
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
    "context": ("Context", "The source text that the response should follow."),
    "split": ("Split", "Train or test. Without one, a seeded fifth is held out."),
}


def import_upload() -> None:
    upload = st.file_uploader(
        "A table of responses, or an exported study",
        type=[*reading.SUFFIXES, transfer.SUFFIX, "zip"],
        # A new key empties the uploader once its file is in.
        key=f"upload_{st.session_state.get('imports_done', 0)}",
    )
    if upload is None:
        st.session_state.pop("upload_memory", None)
        st.caption(
            "Only a column of responses is needed. Questions, labels, models, reference answers "
            "and source texts are used if they are there. Nothing is stored until you confirm."
        )
        return
    with reporting(stop=False):
        if archive.is_archive(upload):
            _import_export(upload)
        else:
            _import_table(upload)


def announce(study: str | None, message: str, *notes: str) -> None:
    """Redraw the page on `study`, with the outcome of what was just done."""
    st.session_state["outcome"] = (message, notes)
    if study:
        choices.choose_study(study)
    else:
        choices.chosen().clear()
    st.rerun()


def show_outcome() -> None:
    if outcome := st.session_state.pop("outcome", None):
        st.success(plain(outcome[0]), icon=":material/check_circle:")
        for note in outcome[1]:
            st.warning(plain(note), icon=":material/warning:")


def _import_export(upload: UploadedFile) -> None:
    export = _once("export", upload.file_id, lambda: transfer.read_export(upload, upload.name))
    size = len(export.tables["responses"])
    st.text(f"This is the exported study {export.name!r}, with {size:,} responses.")
    name = _study_name(export.name, upload)
    if st.button("Import", type="primary", icon=":material/upload:"):
        _store(name, lambda: ingest.import_study(database(), name, export))


def _import_table(upload: UploadedFile) -> None:
    data = upload.getvalue()
    sheet = None
    if data.startswith(b"PK") and len(titles := workbooks.sheet_names(data)) > 1:
        sheet = st.selectbox("Sheet", titles, None, placeholder="The best fit", width=300)
    source = (upload.file_id, sheet)
    table = _once("table", source, lambda: reading.parse_table(upload.name, data, (), sheet))
    first = {h: list(map(as_text, cells[:PREVIEW_ROWS])) for h, cells in table.columns.items()}
    shown = pd.DataFrame(first, index=list(table.row_numbers[:PREVIEW_ROWS]))
    st.dataframe(shown, height=min(212, 37 + 35 * len(shown)))

    mapping = _choose_columns(table, key=str(source))
    if missing := [ROLES[r][0] for r in ("response", *PAIR) if mapping.get(r) == ""]:
        st.info(f"Choose the column for: {', '.join(missing)}.")
        return
    means = _choose_direction(table, mapping.get("label", ""), key=str(source))
    try:
        rows = _once(
            "rows",
            (source, means, *mapping.items()),
            lambda: records.for_import(table, mapping, means),
        )
    except labels.UnclearDirectionError:
        st.info("These labels could mean either class. Say above what 1, true and yes mean.")
        return
    _confirm(upload, rows)


def _choose_columns(table: Table, key: str) -> dict[str, str]:
    options = ["", *table.columns]
    proposed = columns.propose(table.columns)
    layout = st.radio(
        "Each row has", list(LAYOUTS), int(PAIR[0] in proposed), horizontal=True, key=f"rows_{key}"
    )
    roles = (*LAYOUTS[layout], *OPTIONAL_ROLES)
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
        for role, place in zip(roles, places, strict=True)
    }


def _choose_direction(table: Table, header: str, key: str) -> labels.Meaning | None:
    if not header or not labels.has_direction(table, header):
        return None
    meanings: tuple[labels.Meaning, ...] = get_args(labels.Meaning)
    implied = labels.implied_meaning(table, header)
    return st.radio(
        "In the label column, 1, true and yes mean",
        meanings,
        meanings.index(implied) if implied else None,
        horizontal=True,
        key=f"means_{header}_{key}",
    )


def _confirm(upload: UploadedFile, rows: pd.DataFrame) -> None:
    counts = {
        "Responses": len(rows),
        "Hallucinated": (rows["label"] == 1).sum(),
        "Genuine": (rows["label"] == 0).sum(),
        "Unlabelled": rows["label"].isna().sum(),
    }
    for place, (label, count) in zip(st.columns(4), counts.items(), strict=True):
        place.metric(label, f"{count:,}")
    name = _study_name(PurePath(upload.name).stem, upload)
    settings, new_samples = None, False
    if any(status.study.name == name for status in statuses()):
        plan = ingest.preview(database(), name, rows)
        st.text(
            f"This study exists. It lacks {plan.added:,} of these rows, and "
            f"{plan.relabelled:,} that it has would take the file's label."
        )
        new_samples = plan.already_there > 0 and st.checkbox(
            "These are new samples: add every row, even those that read the same as stored ones"
        )
    else:
        with st.expander("Settings of the new study"):
            settings = settings_form(key="import_settings")
    if st.button("Import", type="primary", icon=":material/upload:"):
        db = database()
        _store(
            name,
            lambda: ingest.add_rows(db, name, rows, settings=settings, new_samples=new_samples),
        )


def _study_name(proposal: str, upload: UploadedFile) -> str:
    return st.text_input(
        "Into the study",
        proposal[:MAX_NAME_LENGTH],
        help="A new name makes a new study.",
        key=f"name_{upload.file_id}",
        width=400,
    ).strip()


def _store(name: str, add: Callable[[], ingest.ImportSummary]) -> None:
    notes: list[str] = []
    with st.spinner("Importing"), progress.listen(on_warning=notes.append):
        summary = add()
    st.session_state["imports_done"] = st.session_state.get("imports_done", 0) + 1
    announce(name, str(summary), *notes)


def _once(step: str, inputs: Hashable, compute: Callable[[], T]) -> T:
    """Remember a step's latest result and warnings, as every click runs the page again."""
    memory = st.session_state.setdefault("upload_memory", {})
    if step not in memory or memory[step][0] != inputs:
        heard: list[str] = []
        with st.spinner("Reading"), progress.listen(on_warning=heard.append):
            memory[step] = (inputs, compute(), heard)
    result: T = memory[step][1]
    for warning in memory[step][2]:
        progress.warn(warning)
    return result
