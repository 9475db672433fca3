import json
import time
from dataclasses import replace

import pandas as pd
import pytest

from hallu.corpus.questions import Question
from hallu.generation.plan import Plan, Sampling, Writer
from hallu.generation.presets import preset_plan
from hallu.jobs import tracking
from hallu.store import responses
from hallu.studies.intake.generate import prepare, stored_plan
from hallu.ui.shell.navigation import PAGES
from hallu.ui.views.capacity import run_probe


def settled(page):
    """The page once the capacity probe has answered."""
    deadline = time.monotonic() + 30
    while any("Finding the device" in caption.value for caption in page.caption):
        assert time.monotonic() < deadline
        page.run()
    return page


@pytest.mark.parametrize("preset", ["small", "paper", "facts"])
def test_an_untouched_form_starts_exactly_its_preset(empty, db, open_page, launched, preset):
    page = open_page("Generate")
    page.radio(key="preset").set_value(preset).run()
    page.button(key="start").click().run()
    assert launched == [(f"{preset}-1", "generate", "--analyze")]
    assert stored_plan(db, f"{preset}-1") == preset_plan(preset)
    assert page.selectbox(key="study_picker").value == f"{preset}-1"


def test_edits_reach_the_stored_plan_and_settings(empty, db, open_page, launched):
    page = open_page("Generate")
    page.radio(key="small_place").set_value("A server").run()
    assert "address is missing" in page.error[0].value
    page.text_input(key="small_server_1").set_value("http://localhost:8001/v1")
    page.text_input(key="small_server_0").set_value("http://localhost:8002/v1")
    page.text_input(key="small_model_0").set_value("newer")
    page.radio(key="small_api").set_value("completions")
    page.text_area(key="small_questions").set_value("Wer, wie, was?\nWarum?")
    page.number_input(key="small_samples").set_value(6)
    page.number_input(key="small_temperature").set_value(0.7)
    next(field for field in page.text_input if field.label == "Stemmer").set_value("german").run()
    page.text_input(key="new_name").set_value("mine")
    page.button(key="start").click().run()

    plan = stored_plan(db, "mine")
    assert plan.writers[1] == Writer("newer", 0, "http://localhost:8002/v1", "completions")
    assert plan.questions == (Question("Wer, wie, was?"), Question("Warum?"))
    assert (plan.samples, plan.sampling.temperature) == (6, 0.7)
    assert empty.study("mine").settings.stemmer == "german"


def test_questions_and_references_can_come_from_a_file(empty, db, open_page, launched):
    page = open_page("Generate")
    page.radio(key="preset").set_value("facts").run()
    page.file_uploader[0].set_value(("q.csv", b"question,reference\nWho?,Ada\n", "text/csv")).run()
    page.button(key="start").click().run()
    assert stored_plan(db, "facts-1").questions == (Question("Who?", "Ada"),)


def test_a_name_in_use_is_refused_with_the_remedy(unanalysed, open_page, launched):
    page = open_page("Generate")
    page.text_input(key="new_name").set_value("raw")
    page.button(key="start").click().run()
    assert "Choose another name" in page.error[0].value
    assert not launched


def test_an_unknown_stemmer_is_refused_before_any_generation(empty, open_page, launched):
    page = open_page("Generate")
    next(field for field in page.text_input if field.label == "Stemmer").set_value("klingon")
    page.button(key="start").click().run()
    assert "Unknown stemmer" in page.error[0].value
    assert not launched
    assert not empty.studies()


def test_a_model_that_does_not_fit_is_named_before_the_start(empty, open_page, probe_report):
    [fitting] = probe_report["footprints"]
    probe_report["footprints"] = [fitting, fitting | {"model": "huge", "fits": False}]
    page = settled(open_page("Generate"))
    assert any("CPU (2 cores)" in line.value for line in page.markdown)
    assert page.error[0].value.startswith("huge does not fit")
    assert page.button(key="start").label == "Start anyway"


def test_a_fresh_page_finds_the_running_job_and_its_latest_responses(empty, db, open_page):
    study = prepare(db, "live", preset_plan("small"))
    rows = pd.DataFrame({"response": ["First.", "Second."], "label": 1, "split": "train"})
    with tracking.running(study, "generate"):
        with db.write() as tx:
            rows = rows.assign(split_given=False)
            responses.append(tx, study.id, rows, source="generated", label_origin="model identity")
        page = open_page("Generate")
        assert list(page.dataframe[0].value["Response"]) == ["Second.", "First."]
        page.toggle[0].set_value(True).run()
        page.text_input(key="new_name").set_value("live").run()
        assert page.button(key="start").disabled


def test_the_real_probe_sizes_a_local_model_and_explains_a_broken_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model, broken = tmp_path / "model", tmp_path / "broken"
    model.mkdir()
    broken.mkdir()
    (model / "config.json").write_text(json.dumps({"model_type": "gpt2"}))
    plan = replace(preset_plan("small"), writers=(Writer("./model", 1), Writer(str(broken), 0)))
    report = run_probe(json.dumps(plan.to_json()))
    assert report["device"]
    assert [round(f["parameters"] / 1e6) for f in report["footprints"]] == [124]
    assert "cannot be loaded" in report["faults"][0]


def test_uploaded_questions_stay_after_a_visit_to_another_page(empty, db, open_page, launched):
    page = open_page("Generate")
    page.file_uploader[0].set_value(("q.txt", b"Who?\nWhy?\n", "text/plain")).run()
    page.switch_page(PAGES["Data"].script).run()
    page.switch_page(PAGES["Generate"].script).run()
    page.button(key="start").click().run()
    assert stored_plan(db, "small-1").questions == (Question("Who?"), Question("Why?"))


def test_an_unreadable_file_of_questions_starts_nothing(empty, open_page):
    page = open_page("Generate")
    page.file_uploader[0].set_value(("q.txt", b"\n", "text/plain")).run()
    assert page.error
    assert "start" not in [button.key for button in page.button]


def test_a_study_without_a_job_resumes_exactly_its_stored_plan(empty, db, open_page, launched):
    plan = Plan(
        questions=(Question(" Two\nlines? ", "Yes"), Question("Why?")),
        writers=(Writer("old", 1), Writer("new", 0, "http://localhost:8000/v1", "completions")),
        sampling=Sampling(temperature=0, top_p=1),
        seed=-3,
        chat_template=False,
        timeout_seconds=0.5,
    )
    prepare(db, "half", plan)
    page = open_page("Generate", study="half")
    assert page.subheader[0].value == "half is unfinished: it has 0 of its 80 responses."
    page.button(key="resume").click().run()
    assert launched == [("half", "generate", "--analyze")]
    assert stored_plan(db, "half") == plan
