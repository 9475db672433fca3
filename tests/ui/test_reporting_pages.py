"""Audit, Compare and Report."""

import pytest

from hallu import Settings, Workspace
from tests.quiz import quiz


def button(page, label):
    return next(each for each in page.button if each.label == label)


@pytest.mark.parametrize(
    ("title", "label"),
    [
        ("Explore", "Fit and score"),
        ("Triage", "Fit and score"),
        ("Review", "Refit"),
        ("Audit", "Import more responses"),
        ("Compare", "Clone and analyse"),
        ("Report", "Fit and score"),
    ],
)
def test_a_page_without_results_has_the_button_that_helps(unanalysed, open_page, title, label):
    assert not button(open_page(title), label).disabled


def test_the_audit_answers_in_a_sentence(fitted, open_page):
    page = open_page("Audit")
    assert page.subheader[0].value.startswith("On unseen questions, the combined detector scores")
    assert "shuffled_labels" in set(page.dataframe[0].value["detector"])


def test_compare_opens_a_clone_beside_its_original(empty, open_page, launched):
    original = empty.import_table("quiz", quiz())
    empty.import_table("newer", quiz()[::-1])
    page = open_page("Compare")
    next(box for box in page.selectbox if box.label == "Pooling").set_value("cls")
    button(page, "Clone and analyse").click().run()
    assert launched == [("quiz-clone", "analyze")]
    assert Workspace().study("quiz-clone").responses().equals(original.responses())
    assert ["Pooling", "cls", "mean"] in page.dataframe[0].value.to_numpy().tolist()

    original.clone("other name", Settings())
    assert open_page("Compare", study="other name").selectbox(key="beside").value == "quiz"


def test_the_report_is_offered(fitted, open_page):
    page = open_page("Report")
    assert not page.info
    assert [each.label for each in page.download_button] == ["Download the report"]
