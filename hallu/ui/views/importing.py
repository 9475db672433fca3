"""From an uploaded file to a study: preview, mapping, class counts, and only then the import."""

from collections.abc import Callable
from pathlib import PurePath

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from hallu import progress
from hallu.corpus import reading
from hallu.phrases import counted
from hallu.store import archive
from hallu.studies.intake import ingest, transfer
from hallu.ui.shell import choices
from hallu.ui.shell.caching import database, statuses
from hallu.ui.shell.feedback import reporting, worded
from hallu.ui.shell.text import plain
from hallu.ui.widgets import table_form
from hallu.ui.widgets.settings_form import settings_form


def import_upload() -> None:
    upload = st.file_uploader(
        "A table of responses, a log, or an exported study",
        type=[*reading.SUFFIXES, transfer.SUFFIX, "zip"],
        # A new key empties the uploader once its file is in.
        key=f"upload_{st.session_state.get('imports_done', 0)}",
    )
    if upload is None:
        table_form.forget_upload()
        st.caption(
            "Logs from OpenAI, Langfuse, OpenInference, Phoenix, DeepEval, promptfoo and Ragas are "
            "read as they are exported. A table needs only a column of responses. Nothing is "
            "stored until you confirm."
        )
        return
    with reporting(stop=False):
        if archive.is_archive(upload):
            _import_export(upload)
        elif (rows := table_form.read_upload(upload)) is not None:
            _confirm(upload, rows)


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
            st.warning(worded(note), icon=":material/warning:")


def _import_export(upload: UploadedFile) -> None:
    export = table_form.once(
        "export", upload.file_id, lambda: transfer.read_export(upload, upload.name)
    )
    size = len(export.tables["responses"])
    st.text(f"This is the exported study {export.name!r}, with {counted(size, 'response')}.")
    name = _study_name(export.name, upload)
    if st.button("Import", type="primary", icon=":material/upload:"):
        _store(name, lambda: ingest.import_study(database(), name, export))


def _confirm(upload: UploadedFile, rows: pd.DataFrame) -> None:
    counts = {
        "Responses": len(rows),
        "Hallucinated": (rows["label"] == 1).sum(),
        "Genuine": (rows["label"] == 0).sum(),
        "Unlabelled": rows["label"].isna().sum(),
    }
    for place, (label, count) in zip(st.columns(4), counts.items(), strict=True):
        place.metric(label, f"{count:,}")
    name = _study_name(PurePath(upload.name.removesuffix(".gz")).stem, upload)
    settings, new_samples, action = None, False, "Import"
    if any(status.study.name == name for status in statuses()):
        plan = ingest.preview(database(), name, rows)
        st.warning(
            f"{plain(name)} exists. This would add {counted(plan.added, 'response')} to it, and "
            f"change {counted(plan.relabelled, 'label')}. For a new study, give another name.",
            icon=":material/warning:",
        )
        action = f"Add to {plain(name)}"
        new_samples = plan.already_there > 0 and st.checkbox(
            "These are new samples: add every row, even those that read the same as stored ones"
        )
    else:
        with st.expander("Settings of the new study"):
            settings = settings_form(key="import_settings")
    if st.button(action, type="primary", icon=":material/upload:"):
        db = database()
        _store(
            name,
            lambda: ingest.add_rows(db, name, rows, settings=settings, new_samples=new_samples),
        )


def _study_name(proposal: str, upload: UploadedFile) -> str:
    return st.text_input(
        "Into the study",
        table_form.free_name(proposal),
        help="A new name makes a new study. The name of a study adds to it.",
        key=f"name_{upload.file_id}",
        width=400,
    ).strip()


def _store(name: str, add: Callable[[], ingest.ImportSummary]) -> None:
    notes: list[str] = []
    with st.spinner("Importing"), progress.listen(on_warning=notes.append):
        summary = add()
    st.session_state["imports_done"] = st.session_state.get("imports_done", 0) + 1
    announce(name, str(summary), *notes)
