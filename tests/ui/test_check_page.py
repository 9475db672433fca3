import pytest

from hallu.ui.views.check_form import pasted_passages
from tests.quiz import quiz

pytestmark = pytest.mark.usefixtures("no_models")

PERU = "What is the capital of Peru?"


def button(page, label):
    return next(each for each in page.button if each.label == label)


def fill(page, **fields):
    for name, value in fields.items():
        kind = page.text_input if name in ("question", "reference") else page.text_area
        kind(key=f"check_{name}").set_value(value)


def check(page, **fields):
    fill(page, **fields)
    button(page, "Check").click().run()
    assert not page.exception
    return page


def html(page):
    return "".join(each.proto.body for each in page.get("html"))


def test_an_empty_workspace_marks_the_wrong_words_beside_their_passage(empty, open_page):
    source = "The canal is long.\n\nThe canal opened in 1869."
    page = check(open_page("Check"), response="- It opened in **1956**.", context=source)
    assert "Hallucinated" in page.header[0].value
    assert "likely to be hallucinated" in page.subheader[0].value
    assert "1956</mark></strong>" in html(page)
    assert "Against it, in passage 2" in html(page)


def test_the_example_is_checked_in_one_click(empty, open_page):
    page = button(open_page("Check"), "Try an example").click().run()
    assert "Hallucinated" in page.header[0].value


def test_a_study_checks_only_once_chosen_and_evidence_counts_before_its_fit(empty, open_page):
    study = empty.import_table("quiz", quiz())
    study.analyze()
    page = open_page("Check", study="quiz")
    for city, verdict in (("Lima", "Genuine"), ("Quito", "Hallucinated")):
        check(page, question=PERU, response=f"It is {city}.", reference="Lima")
        assert verdict in page.header[0].value
        assert "likely to be hallucinated" in page.subheader[0].value
    assert not page.warning

    study.fit()
    page = check(open_page("Check"), question=PERU, response="It is Quito.")
    assert "Unscorable" in page.header[0].value
    page = check(open_page("Check", study="quiz"), question=PERU, response="It is Quito.")
    assert "Hallucinated" in page.header[0].value
    assert {"Score as hallucinated", "This cell's test accuracy"} <= {m.label for m in page.metric}
    assert set(page.dataframe[-1].value["question"]) == {PERU}


def test_an_empty_response_is_refused(empty, open_page):
    assert "empty" in check(open_page("Check"), response=" ").error[0].value


def test_samples_are_drawn_for_the_edited_question_and_go_with_it(empty, open_page, monkeypatch):
    asked = []
    monkeypatch.setattr(
        "hallu.studies.intake.generate.draw_samples",
        lambda plan: asked.append(plan) or ["Paris.", "It is\nParis."],
    )
    page = check(open_page("Check"), question="What is the capital of Spain?", response="Paris.")
    fill(page, question="What is the capital of France?")
    button(page, "Draw 5 samples").click().run()
    assert [question.text for question in asked[0].questions] == ["What is the capital of France?"]
    assert page.text_area(key="check_samples").value == "Paris.\nIt is Paris."
    assert "Genuine" in page.header[0].value

    check(page, question=PERU, response="Lima.")
    assert page.text_area(key="check_samples").value == ""
    assert "Unscorable" in page.header[0].value


def test_another_language_offers_the_multilingual_models_and_names_no_flag(empty, open_page):
    german = "Die Brücke wurde {} eröffnet."
    page = check(open_page("Check"), response=german.format(1956), context=german.format(1869))
    assert "Unsure" in page.header[0].value
    assert "-multilingual" not in page.warning[0].value
    button(page, "Check with the multilingual models").click().run()
    assert "Hallucinated" in page.header[0].value


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("One.\nStill one.\n\n \nTwo.", 2),
        ("Fares:\n\n- 14\n- 9\n\nTwo.", 2),
        ("# Plan A\n\nIt is free.\n\nIt has 2 seats.", 1),
        ("One.\n\nStill one.\n\n---\nTwo.", 2),
        ('["One.", "Two.\\n\\nStill two."]', 2),
        ('{\n\n"seats": 2\n}', 1),
        (" ", 0),
    ],
)
def test_pasted_text_is_divided_into_passages(text, count):
    assert len(pasted_passages(text)) == count
