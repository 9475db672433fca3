"""Bring responses in, take a study out, and look after the workspace."""

import re
from functools import partial

import streamlit as st

from hallu.corpus.datasets import DATASETS
from hallu.phrases import counted
from hallu.store.studies import StudyRecord
from hallu.studies import upkeep
from hallu.studies.intake import ingest, transfer
from hallu.ui.shell import navigation, scaffold
from hallu.ui.shell.caching import database, statuses
from hallu.ui.shell.feedback import reporting
from hallu.ui.shell.text import plain
from hallu.ui.views.importing import announce, import_upload, show_outcome
from hallu.ui.widgets.settings_form import settings_form


def public_data() -> None:
    st.caption("Each is downloaded from a fixed commit on GitHub, into a study of its name.")
    places = [*st.columns(2, border=True), *st.columns(3, border=True)]
    for place, (name, dataset) in zip(places, DATASETS.items(), strict=True):
        place.subheader(name, anchor=False)
        place.write(dataset.about)
        place.caption(plain(dataset.credit))
        if place.button(f"Load {name}", icon=":material/download:"):
            with reporting(stop=False):
                announce(name, str(ingest.add_dataset(database(), name, name)))


def export(study: StudyRecord) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        button = st.container(width="content")
        vectors = st.checkbox("With embeddings and distances", help="Far larger. Saves computing.")
    button.download_button(
        "Export the study",
        partial(transfer.export_bytes, study, vectors=vectors),
        file_name=re.sub(r"[^\w-]+", "_", study.name) + transfer.SUFFIX,
        on_click="ignore",
        type="primary",
        icon=":material/download:",
    )


def look_after(study: StudyRecord) -> None:
    with st.expander("Rename"), reporting(stop=False):
        name = st.text_input("New name", study.name, key=f"rename_{study.id}", width=400).strip()
        if st.button("Rename") and name != study.name:
            upkeep.rename(study, name)
            announce(name, f"Renamed {study.name} to {name}.")
    with st.expander("Copy with other settings"), reporting(stop=False):
        name = st.text_input("Name of the copy", f"{study.name} copy", width=400).strip()
        settings = settings_form(study.settings, key="copy_settings")
        if st.button("Copy"):
            upkeep.clone(study, name, settings)
            announce(name, f"Copied the responses and labels of {study.name} to {name}.")
    with st.expander("Delete"), reporting(stop=False):
        sure = st.checkbox(
            f"Delete {plain(study.name)} for good, with its responses, labels and results",
            key=f"sure_{study.id}",
        )
        if st.button("Delete", icon=":material/delete:", disabled=not sure):
            upkeep.delete(study)
            announce(None, f"Deleted {study.name}. The Workspace tab reclaims its space.")


def workspace() -> None:
    db = database()
    st.text(f"{db.path} takes {db.path.stat().st_size / 1e6:,.1f} MB.")
    present = {status.study.name for status in statuses()}
    with reporting(stop=False), st.container(horizontal=True):
        if st.button("Reclaim space", help="Deleting alone does not shrink the file."):
            saved = upkeep.compact(db)
            announce(status.study.name if status else None, f"Reclaimed {saved / 1e6:,.1f} MB.")
        for name in sorted(transfer.bundled().keys() - present):
            if st.button(f"Restore the bundled study {name}"):
                transfer.restore_bundled(db, name)
                announce(name, f"Restored {name}.")


status = scaffold.setup("Data", needs_study=False)
with st.container():
    show_outcome()
if status:
    counts = status.counts
    scaffold.lead(
        f"{plain(status.study.name)} has {counted(counts.responses, 'response')}: "
        f"{counts.hallucinated:,} hallucinated, {counts.genuine:,} genuine and "
        f"{counts.unlabelled:,} unlabelled."
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        navigation.link("Overview", "Its next step")
        if status.study.credit:
            st.caption(plain(status.study.credit))
else:
    scaffold.lead("Start with a file of responses, or with a public data set.")

tabs = st.tabs(["Import a file", "Public data sets", "This study", "Workspace"], key="data_tab")
with tabs[0]:
    import_upload()
with tabs[1]:
    public_data()
with tabs[2]:
    if status:
        export(status.study)
        look_after(status.study)
    else:
        st.info("There is no study yet to export, rename or delete.")
with tabs[3]:
    workspace()
