import json

import pytest

from hallu import HalluError, Workspace
from hallu.jobs import tracking
from hallu.settings import Settings
from hallu.store import studies
from hallu.studies.intake.generate import tally
from hallu.studies.status import status
from tests.generation.hosted import error, prompt_of


@pytest.fixture
def stopped(fake, generate):
    """A study that has its first batch, and a server that works again."""
    fake.behave = lambda request: error(429, "slow") if len(fake.requests) > 4 else None
    with pytest.raises(HalluError, match="limiting the rate"):
        generate()
    fake.behave = lambda request: None
    return Workspace().study("served")


def test_a_failed_run_resumes_where_it_stopped(stopped, generate):
    assert len(stopped.responses()) == 4
    assert Workspace().generate("served").responses().equals(generate("undisturbed"))


def test_it_stays_unfinished_after_another_job_and_in_an_export(stopped, db, tmp_path):
    with tracking.running(studies.get(db, "served"), "analyze"):
        pass
    stopped.export(tmp_path / "served.hallu")
    Workspace().import_table("back", tmp_path / "served.hallu")
    for name in ("served", "back"):
        assert str(tally(studies.get(db, name))) == "has 4 of its 12 responses"
        assert not tally(studies.get(db, name)).finished
    assert len(Workspace().generate("back").responses()) == 12


def test_skipped_samples_are_part_of_a_clone(fake, generate, db):
    fake.behave = lambda request: error(400, "Filtered.") if "One" in prompt_of(request) else None
    generate()
    Workspace().study("served").clone("copy", Settings())
    found = tally(studies.get(db, "copy"))
    assert (found.finished, found.skipped) == (True, [("One?", 6, "Filtered.")])


def test_only_a_question_without_responses_can_be_removed(stopped, generate):
    with pytest.raises(HalluError, match="other questions"):
        generate(questions=["Two?"])
    assert list(generate(questions=["One?"])["sample"]) == list(range(6))


def test_only_a_model_without_responses_can_be_corrected(fake, generate):
    fake.behave = lambda request: error(404, "No model.") if request["model"] == "nwe" else None
    design = {"model": None, "hallucinated_model": "old", "samples": 2}
    with pytest.raises(HalluError, match="No model"):
        generate(**design, genuine_model="nwe")
    with pytest.raises(HalluError, match="other models"):
        generate(**design | {"hallucinated_model": "older"}, genuine_model="new")
    assert list(generate(**design, genuine_model="new")["model"]) == ["old"] * 4 + ["new"] * 4


def test_responses_stored_without_their_writer_are_not_made_again(fake, generate, db):
    design = {"model": None, "hallucinated_model": "m", "genuine_model": "m", "samples": 3}
    seeds = list(generate(**design)["seed"])
    with db.write() as tx:
        tx.run("DELETE FROM responses WHERE response_id >= 10")
        tx.run("DELETE FROM labels WHERE response_id >= 10")
        patch = json.dumps({"writer": None})
        tx.run("UPDATE responses SET generation = json_merge_patch(generation, ?)", patch)
    assert list(generate(**design)["seed"]) == seeds


def test_a_failed_analysis_is_not_put_down_to_generation(generate, db):
    with pytest.raises(HalluError, match="responses are stored, but cannot be analysed"):
        generate(questions={"One?": "never this"}, analyze=True)
    study = studies.get(db, "served")
    job = status(study).job
    assert (job.command, job.state, tally(study).finished) == ("analyze", "failed", True)
