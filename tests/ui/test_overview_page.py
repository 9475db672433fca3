import pandas as pd
import pytest

from hallu.detection.result import MODEL_IDENTITY_CAVEAT
from hallu.studies.analysis.grid import selection
from tests.scored import tickets


def text(page):
    return " ".join(element.value for element in [*page.markdown, *page.caption])


def button(page, label):
    return next(each for each in page.button if each.label == label)


@pytest.mark.parametrize(
    ("label", "title"),
    [("Check an answer", "Check"), ("See the rates", "Rates"), ("See its method", "Distributions")],
)
def test_a_newcomer_learns_what_this_is_and_has_three_starts(empty, open_page, label, title):
    page = open_page("Overview")
    assert "Ricco, Cima and Di Pietro" in text(page)
    assert "**AUROC**: the chance that" in text(page)
    assert button(page, label).click().run().title[0].value == title


def test_each_study_has_a_headline_and_only_model_labels_get_the_caveat(bundled, open_page):
    page = open_page("Overview")
    assert {"cutoff", "facts"} <= {header.value for header in page.subheader}
    accuracy = selection(bundled.study("cutoff")._record).test_accuracy
    assert f"gets {accuracy:.0%} of" in text(page)
    assert text(page).count(MODEL_IDENTITY_CAVEAT) == text(page).count("detector's verdicts") == 1


def test_a_next_step_opens_its_page_on_that_study(bundled, open_page):
    page = open_page("Overview")
    prefix = f"step_{bundled.study('facts')._record.id}_"
    steps = [button for button in page.button if button.key.startswith(prefix)]
    next(step for step in steps if "grid" in step.label).click().run()
    assert page.title[0].value == "Grid"
    assert page.selectbox(key="study_picker").value == "facts"


def test_a_labelled_study_is_one_click_from_its_analysis(unanalysed, open_page, launched):
    page = open_page("Overview")
    assert "12 responses to 1 question: 6 labelled hallucinated, 6 genuine." in text(page)
    button(page, "Analyse it").click().run()
    assert launched == [("raw", "analyze")]


def test_an_unlabelled_study_is_one_click_from_its_verdicts(empty, open_page, launched):
    empty.import_table("bare", pd.DataFrame({"response": ["One."]}))
    tickets(empty)
    page = open_page("Overview")
    assert "1 response: none is labelled." in text(page)
    assert "ready-made detector's verdicts: 1 hallucinated, 2 unsure and 3 genuine." in text(page)
    button(page, "Score the responses").click().run()
    assert launched == [("bare", "score")]
