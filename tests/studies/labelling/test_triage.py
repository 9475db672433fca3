import pandas as pd

from hallu.studies.labelling import explore, triage
from tests.scored import store_scores, tickets


def test_the_ranking_has_the_users_columns_their_scorers_and_the_spans(empty):
    ranked = tickets(empty).score()
    assert list(ranked["id"][:2]) == ["T-000", "T-001"]
    assert list(ranked["input_score"][:2]) == ["a", "b"]
    assert list(ranked["shouting"][:2]) == [-0.5, 0.5]
    assert ranked["consistency"].isna().all()
    assert [[span["text"] for span in spans] for spans in ranked["spans"][:2]] == [["at 3"], []]


def test_a_response_goes_by_the_users_id_whatever_its_column_is_called(empty):
    rows = pd.DataFrame({"response": ["Yes."], "paid": ["no"], "Ticket ID": ["K-7"]})
    assert explore.detail(empty.import_table("one", rows)._record, 0).name == "Ticket ID K-7"


def test_search_finds_ids_and_the_users_columns(empty):
    ranking = triage.ranking(tickets(empty, team=["north"] * 4 + ["South"] * 2)._record)

    def found(search, shown="All"):
        return list(explore.filtered(ranking, search, shown)["response_id"])

    assert (found("t-002"), found("south"), found("DEPOT 3")) == ([2], [4, 5], [3])
    assert found("", "Doubted words") == [0]
    assert found("", "Disagreements") == [0, 3, 4, 5]


def test_the_scores_say_whose_they_are(empty):
    study = tickets(empty)
    assert "ready-made detector" in str(triage.ranking(study._record).judge)
    store_scores(study, range(6), scored_by="cutoff", identity=True)
    assert "says nothing about truth" in str(triage.ranking(study._record).judge)
    assert triage.catch(study._record).basis == "nothing"
