import pandas as pd
import pytest

from hallu import paths
from hallu.store import studies
from hallu.studies.intake import ingest, transfer
from hallu.studies.status import all_statuses


@pytest.fixture(autouse=True)
def no_bundled_studies(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "DATA_FOLDER", tmp_path / "data")


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label.startswith(label))


def click(page, label):
    labelled(page.button, label).click().run()
    assert not page.exception


def upload(page, name, data):
    page.file_uploader[0].set_value((name, data, "application/octet-stream")).run()
    assert not page.exception


def counts(db):
    return {s.study.name: (s.counts.hallucinated, s.counts.genuine) for s in all_statuses(db)}


def test_an_upload_is_mapped_and_counted_before_it_is_stored(open_page, db):
    page = open_page("Data")
    upload(page, "mine.csv", b"Said;label;model\na;yes;x\nb;yes;x\nc;no;x\n")
    assert list(page.dataframe[0].value["Said"]) == ["a", "b", "c"]
    labelled(page.selectbox, "Model").set_value("")
    labelled(page.selectbox, "Response").set_value("Said").run()
    assert "either class" in page.info[0].value
    labelled(page.radio, "In the label column").set_value("genuine").run()
    assert [metric.value for metric in page.metric] == ["3", "1", "2", "0"]
    assert counts(db) == {}
    labelled(page.text_input, "Stemmer").set_value("german")
    click(page, "Import")
    assert counts(db) == {"mine": (1, 2)}
    assert studies.get(db, "mine").settings.stemmer == "german"
    assert page.subheader[0].value.startswith("mine has 3 responses")
    upload(page, "mine.csv", b"response\na\nd\n")
    assert labelled(page.text_input, "Into the study").value == "mine-2"
    labelled(page.text_input, "Into the study").set_value("mine").run()
    assert "would add 1 response to it" in page.warning[0].value
    click(page, "Add to mine")
    assert page.success[0].value.startswith("Added 1 response:")


def test_the_header_row_and_unknown_labels_are_chosen_on_the_page(open_page, db):
    page = open_page("Data")
    upload(page, "f.csv", b"text,label\nresponse,label\na,Partly\nb,Pass\n")
    labelled(page.number_input, "Header row").set_value(2).run()
    assert "what each of these labels means" in page.info[0].value
    labelled(page.selectbox, "The label “Partly”").set_value("hallucinated").run()
    assert any("Using 'response' as the response" in each.value for each in page.caption)
    click(page, "Import")
    assert counts(db) == {"f": (1, 1)}


def test_unused_evidence_is_pointed_out_without_naming_a_flag(open_page):
    page = open_page("Data")
    upload(page, "f.csv", b"response,kb excerpt\na,The dam is forty metres high.\n")
    assert page.warning[0].value.endswith("You can choose it as the context.")


def test_a_fault_is_shown_as_text_and_the_page_goes_on(open_page):
    page = open_page("Data")
    upload(page, "f.csv", b"response,split\na,**bold**\n")
    assert r"row 2, column 'split': '\*\*bold\*\*'" in page.error[0].value
    assert labelled(page.button, "Load begin")
    assert any("CC BY" in caption.value for caption in page.caption)


def test_a_study_is_renamed_deleted_and_brought_back_from_its_export(open_page, db):
    ingest.import_frame(db, "old", pd.DataFrame({"response": ["a"], "label": [1]}))
    export = transfer.export_bytes(studies.get(db, "old"))
    page = open_page("Data")
    labelled(page.text_input, "New name").set_value("new")
    click(page, "Rename")
    assert counts(db) == {"new": (1, 0)}
    assert labelled(page.button, "Delete").disabled
    labelled(page.checkbox, "Delete new").check().run()
    click(page, "Delete")
    click(page, "Reclaim space")
    assert counts(db) == {}
    upload(page, "x.hallu", export)
    click(page, "Import")
    assert counts(db) == {"old": (1, 0)}
