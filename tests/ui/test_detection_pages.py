import pytest

from hallu import Workspace
from hallu.ui.shell.navigation import PAGES
from hallu.ui.widgets.marking import marked
from tests.quiz import quiz

LATER_PAGES = list(PAGES)[5:]


def button(page, label):
    return next(each for each in page.button if each.label == label)


def check(page, **fields):
    for name, value in fields.items():
        kind = page.text_input if name in ("question", "reference") else page.text_area
        kind(key=f"check_{name}").set_value(value)
    button(page, "Check").click().run()
    assert not page.exception


@pytest.mark.parametrize("title", LATER_PAGES)
def test_a_page_without_results_says_what_to_do(unanalysed, open_page, title):
    assert open_page(title).button


def test_check_leads_with_the_verdict_and_keeps_the_paper_on_show(fitted, open_page):
    page = open_page("Check")
    check(page, question="What is the capital of Peru?", response="It is Quito.", reference="Lima")
    assert "Hallucinated" in page.header[0].value
    assert "likely to be hallucinated" in page.subheader[0].value
    assert any("The nearest evidence" in caption.value for caption in page.caption)
    assert {"Score as hallucinated", "This cell's test accuracy"} <= {m.label for m in page.metric}


def test_check_refuses_an_empty_response(fitted, open_page):
    page = open_page("Check")
    check(page, response=" ")
    assert "empty" in page.error[0].value


def test_check_draws_samples_when_there_are_none(fitted, open_page, monkeypatch):
    asked = []
    monkeypatch.setattr(
        "hallu.studies.intake.generate.draw_samples",
        lambda plan: asked.append(plan) or ["Quito.", "It is\nQuito."],
    )
    page = open_page("Check")
    check(page, question="What is the capital of Ecuador?", response="Quito")
    button(page, "Draw 5 samples").click().run()
    assert [question.text for question in asked[0].questions] == ["What is the capital of Ecuador?"]
    assert page.text_area(key="check_samples").value == "Quito.\nIt is Quito."
    assert any(c.value.startswith("With the question and other samples") for c in page.caption)


def test_marked_text_stays_text():
    html = marked("<b>bold</b> & more", [(0, 3, "keyword"), (1, 5, "unsupported")])
    assert "<b>" not in html
    assert html.count("<mark") == 1
    assert "&lt;/b&gt; &amp; more" in html


def test_explore_searches_and_has_questions_and_keywords(fitted, open_page):
    page = open_page("Explore")
    page.text_input[0].set_value("norway").run()
    assert page.subheader[0].value.startswith("6 responses")
    for view, expected in (("Questions", "tightness_genuine"), ("Keywords", "keyword")):
        page.session_state["explore_view"] = view
        assert expected in page.run().dataframe[0].value


def test_review_stores_a_label_at_once_and_undoes_it(empty, open_page):
    study = empty.import_table("bare", quiz().drop(columns="label"))
    page = open_page("Review")
    button(page, "Hallucinated").click().run()
    assert list(study.responses()["label"].dropna()) == [1]
    button(page, "Undo").click().run()
    assert study.responses()["label"].isna().all()


def test_review_refits_in_one_click(fitted, open_page, launched):
    fitted.label(0, 1)
    button(open_page("Review"), "Refit").click().run()
    assert launched == [("quiz", "fit", "--score")]


def test_triage_says_what_reading_catches(fitted, open_page):
    page = open_page("Triage")
    page.slider(key="percent").set_value(50).run()
    assert "top 50% (30 responses) catches 100%" in page.subheader[0].value
    assert len(page.dataframe[-1].value) == 30


def test_triage_scores_a_file_as_a_job(fitted, open_page, launched):
    page = open_page("Triage")
    page.file_uploader[0].set_value(
        ("more.csv", b"question,response\nWho?,Ada\n", "text/csv")
    ).run()
    button(page, "Score the file").click().run()
    assert launched == [("more", "score", "--using", "quiz")]


def test_the_audit_answers_in_a_sentence(fitted, open_page):
    page = open_page("Audit")
    assert page.subheader[0].value.startswith("On unseen questions, the combined detector scores")
    assert "shuffled_labels" in set(page.dataframe[0].value["detector"])


def test_compare_clones_with_other_settings_and_shows_the_difference(fitted, open_page, launched):
    page = open_page("Compare")
    next(box for box in page.selectbox if box.label == "Pooling").set_value("cls")
    button(page, "Clone and analyse").click().run()
    assert launched == [("quiz-clone", "analyze")]
    assert Workspace().study("quiz-clone").responses().equals(fitted.responses())
    assert ["Pooling", "cls", "mean"] in page.dataframe[0].value.to_numpy().tolist()


def test_the_report_is_offered(fitted, open_page):
    page = open_page("Report")
    assert not page.info
    assert [each.label for each in page.download_button] == ["Download the report"]
