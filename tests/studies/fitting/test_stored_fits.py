"""A study as a client of the detector, with stand-ins for the models."""

import pytest

from hallu import Detector, HalluError, Reading, Workspace, progress
from hallu.detection import scorers
from hallu.detection.scorers.grounding import Grounding
from hallu.detection.tables import labels_name_the_model
from hallu.studies.checker import checker_for
from hallu.studies.status import status
from tests.overlap import orders
from tests.quiz import quiz

pytestmark = pytest.mark.usefixtures("no_models")


def states(study):
    found = status(study._record)
    return [found.state(kind) for kind in ("fit", "scores")]


@pytest.mark.parametrize("table", [orders(), quiz()])
def test_a_study_its_saved_file_and_a_plain_fit_give_the_same(empty, tmp_path, table):
    study = empty.import_table("s", table)
    study.fit()
    study.detector().save(tmp_path / "s.detector")
    asked = table[::7]
    expected = Detector().fit(table).check_table(asked)
    for checker in (study, study.detector(), checker_for(str(tmp_path / "s.detector"))):
        assert checker.check_table(asked).equals(expected)


@pytest.mark.parametrize("models", ["ab", "aab", "a", "abcdef", ["a", None, "b"]])
def test_a_study_and_a_table_agree_on_whether_labels_name_the_model(empty, models):
    rows = quiz().assign(model=list(models) * (60 // len(models)))
    named = status(empty.import_table("s", rows)._record).counts.labels_name_the_model
    assert labels_name_the_model(rows.assign(label_origin=None)) == named
    assert named == (models in ("aab", "abcdef"))


def test_text_that_is_only_checked_or_scored_for_another_is_not_kept(empty):
    study = empty.import_table("s", orders())
    study.fit()
    private = orders(150).assign(response=lambda rows: "Secret. " + rows["response"])
    study.check_table(private)
    empty.import_table("other", private).score(using=study)
    with empty._db.read() as tx:
        holders = tx.rows("SELECT DISTINCT study_id FROM embeddings WHERE text LIKE 'Secret%'")
    assert holders == [(empty.study("other")._record.id,)]


def test_a_fit_of_other_scorers_is_out_of_date_and_is_refitted_on_first_use(empty, monkeypatch):
    study = empty.import_table("s", orders())
    study.fit(score=True)
    assert states(study) == ["current", "current"]
    monkeypatch.setattr(Grounding, "version", 999)
    assert states(study) == ["out of date", "out of date"]
    notices = []
    with progress.listen(on_warning=notices.append):
        for _ in range(2):
            found = study.check("Parcel 5 arrives in 9 days.", context="Parcel 5 takes 2 days.")
    assert (found.verdict, found.detector, found.warnings) == ("hallucinated", "combined", [])
    assert ["Refitting" in notice and "grounding" in notice for notice in notices] == [True]
    assert states(study) == ["current", "out of date"]


def test_a_fit_that_can_no_longer_be_redone_gives_way_to_the_ready_made_one(empty, monkeypatch):
    study = empty.import_table("s", orders(15))
    study.fit()
    study.label(0, 0)
    monkeypatch.setattr(Grounding, "version", 999)
    found = study.check("Parcel 5 arrives in 9 days.", context="Parcel 5 takes 2 days.")
    assert (found.verdict, found.detector) == ("hallucinated", "evidence")


def test_scores_from_another_studys_detector_go_out_of_date_with_its_refit(empty):
    judge, judged = (empty.import_table(name, orders()) for name in ("a", "b"))
    judge.fit()
    before = judged.score(using=judge)
    judge.label(1, 1)
    judge.fit()
    assert states(judged) == ["missing", "out of date"]
    assert not judged.score()["score"].equals(before["score"])


def test_a_studys_name_wins_over_a_files(empty, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    orders().to_csv("orders.csv")
    with pytest.raises(HalluError, match="not a saved detector"):
        checker_for("orders.csv")
    empty.import_table("orders.csv", "orders.csv")
    assert checker_for("orders.csv").name == "orders.csv"


def test_a_saved_detector_scores_a_study(empty, tmp_path):
    Detector().fit(orders()).save(tmp_path / "d.detector")
    ranked = empty.import_table("s", orders(12)).score(using=tmp_path / "d.detector")
    assert list(ranked["label"]) == [1] * 4 + [0] * 8


def test_evidence_given_to_a_study_with_no_fit_goes_to_the_ready_made_detector(empty):
    study = empty.import_table("s", quiz())
    for _ in ("before", "after the analysis"):
        found = study.check("It is Lyon.", reference="Paris")
        assert (found.verdict, found.detector) == ("hallucinated", "evidence")
        study.analyze()
    assert found.paper is not None
    assert study.check("It is Lyon.", reference="Paris", paper=False).paper is None
    assert study.check("It is Lyon.").detector == "paper"
    with pytest.raises(HalluError, match="no fitted detector"):
        study.detector()


class Sevens:
    name, version, evidence = "sevens", 1, ()

    def read(self, cases, tools):
        return [Reading(2.0 * (int(case.response.split()[-2]) >= 7) - 1) for case in cases]


@pytest.fixture
def installed(tmp_path, monkeypatch):
    package = tmp_path / "plugins" / "sevens-1.0.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Name: sevens\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text(f"[hallu.scorers]\nsevens = {__name__}:Sevens\n")

    def install():
        monkeypatch.syspath_prepend(package.parent)
        scorers.installed.cache_clear()

    yield install
    scorers.installed.cache_clear()


def test_an_installed_scorer_is_fitted_stored_audited_and_shown(empty, installed, open_page):
    study = empty.import_table("s", orders().drop(columns="context"))
    study.fit()
    installed()
    assert states(study)[0] == "out of date"
    found = Workspace().study("s").check("Parcel 200 arrives in 9 days.")
    assert (found.verdict, found.scores["sevens"]) == ("hallucinated", 1)
    unseen_number = study.check("Parcel 1 arrives in 25 days.")
    assert "What weighed most: the scorer 'sevens'" in unseen_number.reason
    study.score()
    assert any("sevens" in table.value for table in open_page("Triage", study="s").dataframe)
    audited = study.audit().set_index("detector").loc["sevens"]
    assert (audited["kind"], audited["auroc"]) == ("detector", 1)
