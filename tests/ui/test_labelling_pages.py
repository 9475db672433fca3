"""Explore, Review and Triage."""

import pytest

from hallu import Workspace
from hallu.charts.responses import Box
from hallu.studies.labelling import triage
from tests.quiz import quiz
from tests.scored import store_scores, tickets


def button(page, label):
    return next(each for each in page.button if each.label == label)


def html(page):
    return " ".join(element.proto.body for element in page.get("html"))


def labels(study):
    return study.responses()["label"].dropna().to_dict()


def test_explore_has_questions_and_keywords(fitted, open_page):
    page = open_page("Explore")
    page.text_input[0].set_value("norway").run()
    assert page.subheader[0].value.startswith("6 of 60 responses")
    for view, expected in (("Questions", "tightness_genuine"), ("Keywords", "keyword")):
        page.session_state["explore_view"] = view
        assert expected in page.run().dataframe[0].value


def test_a_box_that_filters_is_named_and_can_be_cleared(empty, open_page):
    study = tickets(empty)
    x, y = triage.ranking(study._record).rows.loc[0, ["x", "y"]]
    page = open_page("Explore")
    page.session_state[f"box_{study._record.id}"] = Box(x - 1e-3, x + 1e-3, y - 1e-3, y + 1e-3)
    page.text_input[0].set_value("T-00").run()
    assert page.subheader[0].value.startswith("1 of 6 responses inside the box")
    button(page, "Clear the box").click().run()
    assert page.subheader[0].value.startswith("6 responses:")


def test_triage_shows_an_unlabelled_study_with_its_ids_spans_and_scorers(empty, open_page):
    tickets(empty)
    page = open_page("Triage")
    assert page.subheader[0].value.startswith("The detector expects")
    assert any("ready-made detector" in caption.value for caption in page.caption)
    [top] = page.dataframe[0].value.to_dict("records")
    assert (top["id"], top["doubted"], top["shouting"], top["input_score"]) == (
        *("T-000", "at 3", -0.5, "a"),
    )
    assert ">at 3</mark> &lt;b&gt;sharp" in html(page)
    assert "Against it, in passage 2" in html(page)


def test_a_label_is_set_and_removed_where_the_response_is_shown(empty, open_page):
    study = tickets(empty)
    page = open_page("Triage")
    key = f"label_{study._record.id}_0_read-first"
    page.button_group(key=key).set_value("Genuine").run()
    assert labels(study) == {0: 0}
    study.label(0, 1)
    page.button_group(key=key).set_value("No label").run()
    assert "labelled hallucinated elsewhere" in page.toast[0].value
    page.button_group(key=key).set_value("No label").run()
    assert labels(study) == {}


def test_triage_is_exact_where_every_response_has_a_label(fitted, open_page):
    page = open_page("Triage")
    page.slider(key="percent").set_value(50).run()
    assert "top 50% (30 responses) catches 100% of" in page.subheader[0].value
    assert len(page.dataframe[0].value) == 30


def test_triage_lets_the_user_choose_a_files_columns(fitted, open_page, launched):
    page = open_page("Triage")
    table = b"id,question,response,background\nk1,Who?,Ada,Ada wrote it.\n"
    page.file_uploader[0].set_value(("quiz.csv", table, "text/csv")).run()
    next(box for box in page.selectbox if box.label == "Context").set_value("background").run()
    button(page, "Score the file").click().run()
    [(name, *command)] = launched
    assert command == ["score", "--using", "quiz"]
    [row] = Workspace().study(name).responses().to_dict("records")
    assert (row["id"], row["context"]) == ("k1", "Ada wrote it.")


@pytest.mark.parametrize("marks", [True, False])
def test_review_marks_the_doubted_words_unless_told_not_to(empty, open_page, marks):
    study = tickets(empty)
    for response_id in range(1, 6):
        study.label(response_id, 0)
    page = open_page("Review")
    page.toggle(key="review_marks").set_value(marks).run()
    assert ("<mark" in html(page)) == marks


def test_review_warns_of_a_label_from_another_tab(empty, open_page):
    study = tickets(empty)
    one, other = open_page("Review"), open_page("Review")
    button(one, "Hallucinated").click().run()
    button(other, "Genuine").click().run()
    assert "labelled hallucinated elsewhere" in other.warning[0].value
    assert list(labels(study).values()) == [1]
    button(other, "Genuine").click().run()
    assert list(labels(study).values()) == [0]


def test_review_refits_in_one_click(empty, open_page, launched):
    store_scores(empty.import_table("quiz", quiz()), range(60))
    button(open_page("Review"), "Refit").click().run()
    assert launched == [("quiz", "fit", "--score")]
