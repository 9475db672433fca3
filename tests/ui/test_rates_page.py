import numpy as np
import pytest

from tests.cheap_scorers import two_versions

pytestmark = pytest.mark.usefixtures("cheap_scorers", "no_models")


def leads(page):
    assert not page.exception
    return [heading.value.replace("\\", "") for heading in page.subheader]


def test_two_versions_are_compared_without_a_click(empty, open_page):
    empty.import_table("logs", two_versions())
    page = open_page("Rates")
    headline, comparison, worse, time = leads(page)
    assert "of 80 responses are hallucinated, with 3 refusals" in headline
    assert comparison.startswith("v2 hallucinates more than v1: +25.0 points")
    assert (worse, time) == ("12 answers got worse", "Over time")
    page.selectbox(key="rates_by").select("team").run()
    assert leads(page)[1] == "The rate by team"
    assert not page.toast


def test_a_link_opens_the_same_comparison(empty, open_page):
    empty.import_table("logs", two_versions())
    page = open_page("Rates", study="logs", by="version", against="v2", per="week")
    assert leads(page)[1].startswith("v1 hallucinates less than v2")
    assert page.dataframe[-1].value["responses"].tolist() == [8, 56, 16]


def test_an_unscored_study_offers_scoring_and_then_gives_the_caveat(empty, open_page, launched):
    study = empty.import_table("logs", two_versions().drop(columns="label"))
    page = open_page("Rates")
    assert leads(page) == ["There is no rate yet."]
    next(button for button in page.button if button.label == "Score the responses").click().run()
    assert launched == [("logs", "score")]
    study.score()
    assert leads(page.run())[0].startswith("By the detector's estimate")
    assert any("own bias" in text.value for text in page.markdown)


def test_vouching_for_imported_labels_changes_the_method(empty, open_page):
    rows = two_versions()
    rows.loc[np.random.default_rng(0).permutation(80)[:60], "label"] = np.nan
    empty.import_table("logs", rows).score()
    page = open_page("Rates")
    assert page.dataframe[0].value["method"][0] == "detector"
    page.checkbox[0].check().run()
    assert page.dataframe[0].value["method"][0] == "ppi++"


def test_unclear_dates_spoil_only_their_own_chart(empty, open_page):
    empty.import_table("logs", two_versions().assign(created_at="03/04/2026"))
    page = open_page("Rates")
    assert len(leads(page)) == 4
    assert "day or its month" in page.error[0].value


def test_labels_that_name_a_model_give_no_rate(bundled, open_page):
    page = open_page("Rates", study="cutoff")
    assert leads(page) == []
    assert "which model wrote" in page.info[0].value
