import pandas as pd

from hallu.studies.analysis.grid import selection
from hallu.studies.status import MODEL_IDENTITY_CAVEAT


def test_each_study_has_a_headline_and_only_model_labels_get_the_caveat(bundled, open_page):
    page = open_page("Overview")
    assert {header.value for header in page.header} == {"cutoff", "facts"}
    accuracy = selection(bundled.study("cutoff")._record).test_accuracy
    assert any(f"gets {accuracy:.0%} of" in headline.value for headline in page.subheader)
    assert sum(MODEL_IDENTITY_CAVEAT in caption.value for caption in page.caption) == 1


def test_a_next_step_opens_its_page_on_that_study(bundled, open_page):
    page = open_page("Overview")
    prefix = f"step_{bundled.study('facts')._record.id}_"
    steps = [button for button in page.button if button.key.startswith(prefix)]
    next(step for step in steps if "grid" in step.label).click().run()
    assert page.title[0].value == "Grid"
    assert page.selectbox(key="study_picker").value == "facts"


def test_a_labelled_study_is_one_click_from_its_analysis(unanalysed, open_page, launched):
    page = open_page("Overview")
    assert "12 responses to 1 question: 6 hallucinated, 6 genuine." in [
        m.value for m in page.markdown
    ]
    next(button for button in page.button if button.label == "Analyse it").click().run()
    assert launched == [("raw", "analyze")]


def test_an_unlabelled_study_asks_for_labels(empty, open_page):
    empty.import_table("bare", pd.DataFrame({"response": ["One.", "Two."]}))
    assert "needs labels" in open_page("Overview").subheader[0].value
    assert "needs labelled responses" in open_page("Grid").info[0].value
