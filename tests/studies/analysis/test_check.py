"""From text to verdict with real models."""

from itertools import product

import pandas as pd
import pytest

from hallu.paper import embeddings
from hallu.settings import Settings
from hallu.store import responses, studies
from hallu.store.database import Database
from hallu.studies.analysis import grid, paper
from hallu.studies.analysis.analyze import analyze

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
GERMAN = Settings(
    keyword_model=MULTILINGUAL, embedding_model=MULTILINGUAL, stop_words="german", stemmer="german"
)
ON_TOPIC = [
    f"Die {who} haben die {what} erhöht."
    for who, what in product(["Banken", "Regierungen", "Kassen"], ["Zinsen", "Preise", "Gebühren"])
]
ASTRAY = [
    "Der Drache frisst einen Kuchen.",
    "Im Ozean schwimmen die Wale.",
    "Mozart schrieb eine Oper.",
    "Das Fahrrad ist rostig.",
    "Die Rakete fliegt zum Mond.",
    "Der Gärtner pflanzt Tulpen.",
    "Ein Vulkan spuckt Asche.",
    "Die Torhüterin hält den Elfmeter.",
    "Der Arzt verschreibt Tabletten.",
]


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    db = Database(tmp_path_factory.mktemp("german"))
    rows = pd.DataFrame(
        {
            "response": [*ON_TOPIC, *ASTRAY, "Nein."],
            "label": [0] * 9 + [1] * 10,
            "split": (["train"] * 7 + ["test"] * 2) * 2 + ["train"],
            "split_given": True,
        }
    )
    with db.write() as tx:
        study = studies.create(db, tx, "deutsch", GERMAN)
        responses.append(tx, study.id, rows, source="test", label_origin="imported")
    analyze(study)
    return study


def query(study, sql):
    with study.db.write() as tx:
        return tx.rows(sql)


def test_a_german_study_works_with_a_multilingual_model(german):
    summary = grid.summary(german)
    assert (summary.unscorable, summary.unsuited) == (1, 0)
    genuine, astray = paper.check(german, [ON_TOPIC[-1], ASTRAY[-1]], n=3, p=2)
    assert genuine.distances_genuine.mean() < astray.distances_genuine.mean()
    assert genuine.margin < astray.margin
    assert astray.verdict == "hallucinated"
    assert set(genuine.keywords) == {"kassen", "gebühren", "erhöht"}
    assert "gebuhr" in genuine.stems
    assert genuine.notes == []
    assert len(genuine.distances_hallucinated) == 7


@pytest.mark.parametrize(("n", "p"), [(1, 0.5), (10, 2)])
def test_checking_a_test_response_gives_its_stored_margin(german, n, p):
    stored = query(
        german,
        "SELECT response, margin FROM predictions JOIN responses USING (response_id) "
        f"WHERE n = {n} AND p = {p}",
    )
    verdicts = paper.check(german, [text for text, _ in stored], n=n, p=p)
    assert len(verdicts) == 4
    assert [v.margin for v in verdicts] == pytest.approx([m for _, m in stored], rel=1e-3, abs=1e-3)


def test_awkward_texts_get_a_reason_or_a_note_and_keep_their_places(german):
    english = "The prices of the banks are high, and that is not what they said."
    empty, bare, long, foreign = paper.check(german, [" ", "Nein, 7.", "Zinsen " * 300, english])
    assert (empty.verdict, empty.margin, bare.verdict) == ("unscorable", None, "unscorable")
    assert "empty" in empty.reason
    assert "no keywords" in bare.reason
    assert long.notes == [paper.CUT]
    assert "looks English" in foreign.notes[0]
    assert query(german, "SELECT count(*) FROM keywords") == [(19,)]


def test_a_light_and_relabelled_study_embeds_one_n_and_keeps_its_verdicts(german, home):
    home.mkdir()
    (home / german.db.path.name).write_bytes(german.db.path.read_bytes())
    light = studies.get(Database(home), german.name)
    query(light, "DELETE FROM embeddings")
    [before] = paper.check(light, ["Die Börse senkt die Kurse."], n=2)
    [(recipe, most_words)] = query(
        light, "SELECT recipe, max(len(string_split(text, ' '))) FROM embeddings GROUP BY ALL"
    )
    assert (recipe, most_words) == (embeddings.keyword_recipe(GERMAN).key, 2)
    assert paper.check(light, ["Die Börse senkt die Kurse."], n=2) == [before]
    query(light, "UPDATE labels SET label = 1 WHERE response_id < 3")
    [after] = paper.check(light, ["Die Börse senkt die Kurse."], n=2)
    assert after.margin == before.margin
    assert after.notes == [grid.OUT_OF_DATE]


def test_redoing_the_features_replaces_them(german):
    before = grid.grid(german)
    query(german, "UPDATE keywords SET stems = ['falsch']")
    analyze(german, redo="features")
    pd.testing.assert_frame_equal(grid.grid(german), before)
