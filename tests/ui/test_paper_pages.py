import re

import pandas as pd
import pytest

from hallu.charts.distributions import box_rows, stars
from hallu.studies.analysis.grid import published_figures, selection
from hallu.ui.widgets.analysis import PUBLISHED
from hallu.ui.widgets.findings import spread_finding

CELL = {"r": 8, "n": 3, "p": 2}


@pytest.fixture
def cells(bundled):
    return bundled.study("cutoff").grid().set_index(["r", "n", "p"])


@pytest.mark.parametrize("title", ["Distributions", "Grid"])
def test_an_unanalysed_study_has_the_button_that_analyses_it(
    unanalysed, open_page, launched, title
):
    page = open_page(title)
    assert "not been analysed" in page.info[0].value
    next(button for button in page.button if button.label == "Analyse the study").click().run()
    assert launched == [("raw", "analyze")]


def test_new_labels_take_the_old_results_off_the_page(bundled, open_page):
    page = open_page("Grid")
    assert page.dataframe
    bundled.import_table("cutoff", pd.DataFrame({"response": ["A new one."], "label": [1]}))
    assert "Labels have changed" in page.run().info[0].value
    assert not page.dataframe


def test_distributions_show_the_chosen_r_beside_the_permutation_test(bundled, cells, open_page):
    page = open_page("Distributions", **CELL)
    assert page.subheader[0].value == spread_finding(cells.loc[8, 3, 2])
    kl, difference = (table.value.set_index("p") for table in page.dataframe)
    assert kl.loc[0.5, "n = 7"] == cells.loc[(8, 7, 0.5), "kl"]
    assert difference.loc[1, "n = 10"] == cells.loc[(8, 10, 1), "median_difference"]
    permutation_p = selection(bundled.study("cutoff")._record).permutation_p
    assert f"p = {permutation_p:.3f}" in page.info[0].value


def test_the_grid_lists_a_cells_mistakes_under_the_honest_accuracy(bundled, cells, open_page):
    page = open_page("Grid", **CELL)
    found = selection(bundled.study("cutoff")._record)
    figures = (found.test_accuracy, found.best_accuracy, found.luck_accuracy)
    assert [metric.value for metric in page.metric] == [f"{figure:.1%}" for figure in figures]
    wrong = page.dataframe[0].value
    assert (wrong["label"] != wrong["verdict"]).all()
    assert (wrong["label"] == "genuine").sum() == cells.loc[(8, 3, 2), "false_positives"]
    assert (wrong["label"] == "hallucinated").sum() == cells.loc[(8, 3, 2), "false_negatives"]

    page.button(key="show_best").click().run()
    assert page.button_group(key="cell_n").value == str(found.best_cell.n)


def test_the_papers_figures_are_marked_as_the_papers(bundled, open_page):
    page = open_page("Grid", **CELL)
    assert PUBLISHED not in [caption.value for caption in page.caption]
    page.toggle(key="with_paper").set_value(True).run()
    assert PUBLISHED in [caption.value for caption in page.caption]
    published = published_figures().set_index(["r", "n", "p"])
    table = page.dataframe[-1].value.set_index("r")
    assert table.loc[8, "n = 3"] == published.loc[(8, 3, 2), "accuracy"]

    page.button_group(key="metric").set_value("auroc").run()
    assert any("publishes no AUROC" in caption.value for caption in page.caption)


@pytest.mark.parametrize("title", ["Distributions", "Grid"])
def test_a_cell_of_constant_distances_says_so_and_shows_no_nan(bundled, db, open_page, title):
    with db.write() as tx:
        tx.run("DELETE FROM densities WHERE n = 3")
        tx.run(
            "UPDATE cells SET kl = NULL, wilcoxon_p = NULL, accuracy = NULL, f1 = NULL, "
            "auroc = NULL WHERE n = 3"
        )
    page = open_page(title, **CELL)
    assert any("constant" in alert.value for alert in [*page.info, *page.error])
    shown = " ".join(text.value for text in [*page.caption, *page.subheader, *page.markdown])
    assert not re.search(r"\bnan\b|<NA>", shown)


def test_any_r_and_p_can_be_added(bundled, open_page, launched):
    page = open_page("Grid")
    r, p = page.number_input
    r.set_value(5)
    p.set_value(0.25)
    page.button(key="extend_grid").click().run()
    assert launched == [("cutoff", "analyze", "--add-r=5", "--add-p=0.25")]


def test_boxes_take_each_class_from_its_own_columns(cells):
    row = cells.loc[[(8, 3, 2)]].reset_index()
    boxes = box_rows(row).set_index("class").to_dict("index")
    assert boxes["genuine"]["q3"] == row.loc[0, "q3_genuine"]
    assert boxes["hallucinated"]["median"] == row.loc[0, "median_hallucinated"]


def test_stars_follow_the_papers_limits():
    p_values = (0.0, 0.01, 0.05, 0.1, pd.NA)
    assert [stars(p_value) for p_value in p_values] == ["***", "**", "*", "", ""]


@pytest.mark.parametrize(
    ("hallucinated", "genuine", "words"),
    [(11, 10, "10.0% further apart"), (9, 10, "10.0% closer together"), (3, 0, "same keywords")],
)
def test_the_finding_says_which_class_is_more_spread(hallucinated, genuine, words):
    figures = pd.Series({"median_hallucinated": hallucinated, "median_genuine": genuine})
    assert words in spread_finding(figures)
