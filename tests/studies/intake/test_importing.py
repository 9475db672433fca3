import json
import sys

import pandas as pd
import pytest

from hallu import cli, paths, progress
from hallu.corpus.layout import Layout
from hallu.errors import HalluError
from hallu.settings import Settings
from hallu.store import logprobs, responses, results, studies
from hallu.studies.intake import ingest
from hallu.studies.intake.ingest import ImportSummary
from hallu.studies.intake.listing import flat_responses, with_own_columns

HEADER = "question,response,label\n"


@pytest.fixture
def add(db, tmp_path):
    def add_text(text, **options):
        (tmp_path / "f.csv").write_text(text)
        return ingest.import_file(db, "s", tmp_path / "f.csv", **options)

    return add_text


@pytest.fixture
def hallu(monkeypatch, capsys, tmp_path):
    """Run the command line in this process, and return its exit status and output."""
    monkeypatch.setattr(paths, "DATA_FOLDER", tmp_path)
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["hallu", *arguments])
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        return stopped.value.code, *capsys.readouterr()

    return run


def stored(db, column):
    return flat_responses(studies.get(db, "s"))[column].tolist()


def test_repeats_stay_and_the_same_content_adds_nothing(db, add):
    assert add(HEADER + "q,a,1\nq,a,1\nq,b,0\nq,7,\n") == ImportSummary(4, 2, 1, 1, 0)
    again = pd.DataFrame({"Prompt": "q", "Answer": [7, "b ", "a", "a"], "label": [None, 0, 1, 1]})
    assert ingest.import_frame(db, "s", again) == ImportSummary(0, 0, 0, 0, 4)


def test_a_grown_file_adds_its_new_rows_and_labels_without_moving_a_split(db, add):
    add(HEADER + "".join(f"q{i},a,\n" for i in range(10)))
    before = stored(db, "split")
    grown = HEADER + "".join(f"q{i},a,{i % 2}\n" for i in range(10)) + "q0,a,1\n"
    assert add(grown) == ImportSummary(1, 1, 0, 0, 10, relabelled=10)
    assert stored(db, "label") == [0, 1] * 5 + [1]
    assert stored(db, "split") == [*before, before[0]]


def test_reordered_repeats_keep_their_labels(add):
    add(HEADER + "q,a,0\nq,a,1\n")
    assert add(HEADER + "q,a,1\nq,a,0\n").relabelled == 0


def test_a_file_never_overrules_the_dashboard(db, add):
    add(HEADER + "q,a,0\nq,a,1\n")
    study = studies.get(db, "s")
    with db.write() as tx:
        responses.relabel(tx, study.id, {0: 1}, "dashboard")
    assert add(HEADER + "q,a,0\nq,a,1\n").relabelled == 0
    assert stored(db, "label") == [1, 1]
    assert stored(db, "label_origin") == ["dashboard", "imported"]


def test_another_model_or_a_declared_new_sample_is_added(add):
    add("response,model\na,small\n")
    assert add("response,model\na,large\n").added == 1
    assert add("response\na\n").added == 0
    assert add("response,model\na,large\n", new_samples=True).added == 1


def test_a_file_read_again_with_other_columns_is_not_added_twice(add):
    text = "prompt,asked,response\nBe brief.,Why?,a\nBe brief.,How?,b\n"
    add(text)
    notes = []
    with progress.listen(on_warning=notes.append):
        assert add(text, layout=Layout(columns={"question": "asked"})).added == 0
    assert "another choice of columns" in notes[0]


def test_requests_with_ids_of_their_own_both_count_but_row_numbers_tell_nothing(add):
    add("id,response\nmon-1,a\n")
    assert add("id,response\nmon-1,a\ntue-1,a\n").added == 1
    assert add("id,response\nwed-1,a\n").added == 1
    assert add("id,response\n1,a\n").added == 0


def test_passages_token_probabilities_and_the_users_ids_come_back(db):
    tokens = [{"token": "Ye", "logprob": -0.5}, {"token": "s", "logprob": -1.0}]
    passages = ["One 😀.\n\nStill one.", "Two."]
    row = {"response_id": "r-9", "response": "Yes", "context": passages, "logprobs": tokens}
    ingest.import_frame(db, "s", pd.DataFrame([row]))
    study = studies.get(db, "s")
    with db.read() as tx:
        assert list(responses.load(tx, study.id)["passages"][0]) == passages
        assert logprobs.load(tx, study.id)[0].logprobs == (-0.5, -1.0)
    assert stored(db, "context") == ["One 😀.\n\nStill one.\n\nTwo."]
    assert stored(db, "input_response_id") == ["r-9"]
    ranked = with_own_columns(study, pd.DataFrame({"response_id": [0]}, index=[4]))
    assert ranked.loc[4].to_dict() == {"response_id": 0, "input_response_id": "r-9"}


def test_only_a_real_change_puts_results_out_of_date(db, add):
    add(HEADER + "q,a,0\n")
    study = studies.get(db, "s")
    with db.write() as tx:
        results.save(tx, study.id, "grid", results.fingerprint(tx, study.id, "grid"), {})
    for label, state in ((0, "current"), (1, "out of date")):
        add(HEADER + f"q,a,{label}\n")
        with db.read() as tx:
            assert results.states(tx, study.id) == {"grid": state}


def test_only_the_users_own_split_counts_as_given(db, add):
    add("question,response,split\nq,a,test\nq,b,\nr,c,\n")
    study = studies.get(db, "s")
    with db.read() as tx:
        rows = responses.load(tx, study.id)
    assert list(rows["split"]) == ["test", "test", "train"]
    assert list(rows["split_given"]) == [True, False, False]


def test_a_failed_import_leaves_no_study(db, add, monkeypatch):
    def fail(*_, **__):
        raise HalluError("stopped")

    monkeypatch.setattr(responses, "append", fail)
    with pytest.raises(HalluError, match="stopped"):
        add(HEADER + "q,a,1\n")
    with db.read() as tx:
        assert studies.all_studies(db, tx) == []


def test_other_settings_are_refused(add):
    add(HEADER + "q,a,1\n")
    with pytest.raises(HalluError, match="other settings"):
        add(HEADER + "q,b,1\n", settings=Settings(stemmer="german"))


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_printed_responses_import_back_as_they_were(hallu, tmp_path, form):
    rows = [
        {"question": "q", "response": text, "label": label, "model": "m", "cost": "-0.5"}
        for text, label in (("=1+1", 1), (" a\r\nb\r", 0), ("", 0), ("'-x", None))
    ]
    (tmp_path / "in.json").write_text(json.dumps(rows))
    hallu("import", "a", "in.json")
    _, printed, _ = hallu("responses", "a", "--format", form)
    (tmp_path / f"out.{form}").write_text(printed, newline="")
    assert "Added 4 responses" in hallu("import", "b", f"out.{form}")[1]
    assert hallu("responses", "b", "--format", form)[1] == printed


def test_the_command_line_asks_for_direction_and_takes_the_mapping(hallu, tmp_path):
    (tmp_path / "f.csv").write_text("Text A,ok\nx,yes\ny,yes\nz,no\n")
    command = ("import", "s", "f.csv", "--response-column", "text a", "--label-column", "ok")
    status, _, error = hallu(*command)
    assert (status, "--label-means" in error) == (2, True)
    status, out, _ = hallu(*command, "--label-means", "genuine", "--format", "jsonl")
    assert (status, json.loads(out)["genuine"]) == (0, 2)


def test_the_command_line_takes_a_header_row_and_label_values(hallu, tmp_path):
    (tmp_path / "f.csv").write_text("x,a=b\n")
    flags = ("--header-row", "0", "--response-column", "column 1", "--label-column", "column 2")
    _, out, error = hallu("import", "s", "f.csv", *flags, "--label-value", "a=b=hallucinated")
    assert out.startswith("Added 1 response: 1 hallucinated")
    assert "Using 'column 1' as the response and 'column 2' as the label." in error


def test_the_command_line_looks_after_a_study(hallu, tmp_path, db):
    (tmp_path / "f.csv").write_text("response\na\n")
    hallu("import", "a", "f.csv", "--pooling", "cls")
    for command in (
        "rename a b",
        "clone b c --stemmer german",
        "export c kept.hallu",
        "delete kept --yes",
        "restore kept --as d",
        "compact",
    ):
        assert hallu(*command.split())[0] == 0, command
    assert hallu("delete", "b")[0] == 2
    with db.read() as tx:
        found = {study.name: study.settings for study in studies.all_studies(db, tx)}
    assert list(found) == ["b", "c", "d"]
    assert found["d"] == Settings(pooling="cls", stemmer="german")
