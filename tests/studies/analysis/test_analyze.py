"""The analysis on made-up features, so that no model is needed."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.spatial.distance import minkowski

from benchmarks.synthetic import synthetic_study
from hallu import progress
from hallu.errors import HalluError
from hallu.paper import embeddings, keywords, sampling
from hallu.paper import grid as geometry
from hallu.settings import Settings
from hallu.store import keywords as stored_keywords
from hallu.store import responses, studies, vectors
from hallu.store.database import Database
from hallu.studies.analysis import grid
from hallu.studies.analysis.analyze import analyze
from hallu.studies.analysis.features import keyword_vectors

FIRST_COLUMNS = (
    "r t n p median_hallucinated median_genuine median_difference kl wilcoxon_p accuracy f1 auroc"
)


@pytest.fixture(scope="module")
def analysed(tmp_path_factory):
    db = Database(tmp_path_factory.mktemp("analysed"))
    study = synthetic_study(db, "made-up", questions=4, width=16)
    analyze(study)
    return study


@pytest.fixture
def study(analysed, home):
    """A copy of the analysed study, to change."""
    home.mkdir()
    (home / analysed.db.path.name).write_bytes(analysed.db.path.read_bytes())
    return studies.get(Database(home), analysed.name)


@pytest.fixture
def computed(monkeypatch):
    """Each (r, p) that is computed for the grid, once for every n."""
    calls, real = [], geometry.cells

    def spy(vectors, design, rs, ps, pairs, *, compare=True):
        calls.extend((r, p) for r in rs for p in ps if compare)
        return real(vectors, design, rs, ps, pairs, compare=compare)

    monkeypatch.setattr(geometry, "cells", spy)
    return calls


def query(study, sql):
    with study.db.write() as tx:
        return tx.rows(sql)


def study_of(db, rows):
    """From (text, label, split). A text's words are its keywords, with random vectors."""
    table = pd.DataFrame(rows, columns=["response", "label", "split"]).astype({"label": "Int8"})
    found = {text: (tuple(text.split()),) * 2 + (False,) for text in table["response"]}
    strings = sorted({" ".join(text.split()[:n]) for text in found for n in range(1, 11)})
    with db.write() as tx:
        study = studies.create(db, tx, "small", Settings())
        table = table.assign(split_given=True)
        responses.append(tx, study.id, table, source="test", label_origin="imported")
        stored_keywords.save(tx, study.id, keywords.recipe(study.settings), found)
    matrix = np.random.default_rng(0).normal(size=(len(strings), 8)).astype(np.float32)
    recipe = embeddings.keyword_recipe(study.settings)
    vectors.StudyCache(study).save(recipe, dict(zip(strings, matrix, strict=True)))
    return study


def test_the_grid_has_the_papers_cells_and_agrees_with_what_lies_behind_them(analysed):
    cells = grid.grid(analysed)
    assert " ".join(cells.columns[:12]) == FIRST_COLUMNS
    published = grid.published_figures()
    assert len(cells.merge(published, on=["r", "n", "p"])) == len(cells) == len(published) == 210
    cell = cells.set_index(["r", "n", "p"]).loc[8, 3, 1.0]
    assert (cell["t"], cell["pairs_genuine"]) == (2, 32 * 31 // 2)
    wrong = grid.mistakes(analysed, 8, 3, 1)
    assert len(wrong) == round(16 * (1 - cell["accuracy"])) > 0
    assert (wrong["label"] == 0).sum() == cell["false_positives"]
    curves = grid.density_curves(analysed, 8, 3, 1)
    for name, curve in curves.groupby("label"):
        assert np.trapezoid(curve["density"], curve["distance"]) == pytest.approx(1, abs=0.01)
        below = curve[curve["distance"] <= cell[f"median_{name}"]]
        assert np.trapezoid(below["density"], below["distance"]) == pytest.approx(0.5, abs=0.03)
    examples = grid.test_examples(analysed, 3)
    assert examples["label"].tolist() == [1, 0] * 3
    assert (examples["response_id"] % 20 >= 16).all()


def test_the_view_of_pairs_holds_every_distance(analysed):
    pairs = query(
        analysed,
        "SELECT response_a, response_b, distance FROM distance_pairs WHERE n = 1 AND p = 0.5",
    )
    assert len({(a, b) for a, b, _ in pairs}) == len(pairs) == 2 * (64 * 63 // 2)
    found = keyword_vectors(analysed, [f"r{row}k0" for row in range(160)])
    for a, b, distance in pairs[::37]:
        assert distance == pytest.approx(minkowski(found[a], found[b], 0.5), rel=1e-5)


def test_the_default_cell_is_chosen_without_the_test_labels(study):
    before = grid.selection(study)
    assert grid.summary(study).default_cell == (before.r, before.n, before.p)
    assert before.best_accuracy == grid.grid(study)["accuracy"].max()
    query(study, "UPDATE labels SET label = 1 - label WHERE response_id % 20 >= 16")
    warnings = []
    with progress.listen(on_warning=warnings.append):
        grid.grid(study)
    assert warnings == [grid.OUT_OF_DATE]
    assert not grid.selection(study).current
    analyze(study)
    after = grid.selection(study)
    assert after.current
    assert (after.r, after.n, after.p) == (before.r, before.n, before.p)
    assert after.cv_accuracy == before.cv_accuracy
    assert after.test_accuracy == pytest.approx(1 - before.test_accuracy)


def test_added_values_persist_and_only_their_cells_are_computed(study, computed):
    before = grid.grid(study)
    analyze(study, add_r=[5, 99], add_p=[3])
    assert len(computed) == 10 * (8 * 4 - 7 * 3)
    assert all(r == 5 or p == 3 for r, p in computed)
    added = grid.grid(study)
    assert_frame_equal(added.query("r != 5 and p != 3").reset_index(drop=True), before)
    assert grid.selection(study).tested_cells == 320
    computed.clear()
    analyze(study)
    assert computed == []
    analyze(study, redo="grid")
    assert len(computed) == 320
    assert_frame_equal(grid.grid(study), added)


def test_a_stopped_analysis_goes_on_from_its_last_commit(study, computed):
    before = grid.grid(study)

    def stop(stage, done, total):
        if stage.startswith("Measuring") and done == 7:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), progress.listen(stop):
        analyze(study, redo="grid")
    with pytest.raises(HalluError, match="hallu analyze"):
        grid.grid(study)
    computed.clear()
    analyze(study)
    assert len(computed) == 105
    assert_frame_equal(grid.grid(study), before)


def test_missing_distances_come_back_without_any_cell_being_computed(study, computed):
    everything = "SELECT * FROM distances ORDER BY ALL"
    before = query(study, everything)
    query(study, "DELETE FROM distances")
    analyze(study)
    assert computed == []
    assert query(study, everything) == before


def test_sampling_is_flagged_cell_by_cell_and_said(study, monkeypatch):
    monkeypatch.setattr(sampling, "MAX_EXACT_RESPONSES", 40)
    monkeypatch.setattr(sampling, "SAMPLED_REFERENCES", 20)
    analyze(study, redo="grid")
    cells = grid.grid(study)
    assert cells["sampled"].equals(cells["r"] > 10)
    assert grid.SAMPLED in grid.summary(study).notes
    [(stored,)] = query(study, "SELECT count(*) FROM distance_pairs WHERE n = 1 AND p = 1")
    assert stored == cells.iloc[-1][["pairs_genuine", "pairs_hallucinated"]].sum() < 64 * 63 / 2


def test_reading_needs_no_embeddings_and_redoing_the_grid_no_model(study):
    script = f"""
import sys
from pathlib import Path
from hallu.store import studies
from hallu.store.database import Database
from hallu.studies.analysis import grid
study = studies.get(Database(Path({str(study.db.home)!r})), "made-up")
grid.grid(study), grid.selection(study), grid.density_curves(study, 4, 1, 2)
grid.mistakes(study, 4, 1, 2), grid.test_examples(study)
assert not sys.modules.keys() & {{"numba", "scipy", "sklearn", "torch"}}
from hallu.studies.analysis.features import keyword_vectors
from hallu.paper import gpu
from hallu.studies.analysis.analyze import analyze
analyze(study, redo="grid")
assert gpu.available() or not sys.modules.keys() & {{"sklearn", "torch", "keybert", "nltk"}}
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    for table in ("embeddings", "distances"):
        query(study, f"DELETE FROM {table}")
    assert len(grid.grid(study)) == 210
    assert len(grid.density_curves(study, 4, 1, 2))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"add_r": [0]}, "whole number"), ({"add_p": [-1]}, "above 0"), ({"redo": "all"}, "redo")],
)
def test_bad_options_are_refused(analysed, options, message):
    with pytest.raises(HalluError, match=message):
        analyze(analysed, **options)


def test_a_cell_outside_the_grid_names_the_choices(analysed):
    with pytest.raises(HalluError, match=r"no p = 3\. Use one of 0\.5, 1, 2, or add it"):
        grid.density_curves(analysed, 4, 1, 3)


def test_too_few_responses_are_counted_after_those_without_keywords(db):
    rows = [(f"w{i}", 0, "train") for i in range(5)] + [(t, 1, "train") for t in ("x", "y", "")]
    with pytest.raises(HalluError, match="2 hallucinated and 5 genuine training responses with"):
        analyze(study_of(db, rows))


def test_a_study_without_labels_says_so(db):
    with pytest.raises(HalluError, match="0 hallucinated and 0 genuine"):
        analyze(study_of(db, [("some words", None, "train")]))


def test_distances_that_are_constant_everywhere_are_refused(db):
    rows = [("same", 0, "train")] * 4 + [(f"w{i}", 1, "train") for i in range(4)]
    with pytest.raises(HalluError, match="constant in every cell"):
        analyze(study_of(db, rows))


def test_distances_that_are_constant_in_some_cells_leave_those_null(db):
    rows = [(f"same w{i}", i % 2, "train" if i < 20 else "test") for i in range(26)]
    study = study_of(db, [*rows, ("", 1, "train"), ("unlabelled", None, "train")])
    analyze(study)
    cells, summary = grid.grid(study), grid.summary(study)
    assert cells["accuracy"].isna().equals(cells["n"] == 1)
    assert cells["kl"][0] is pd.NA
    assert (summary.r_values, summary.constant_cells, summary.unscorable) == ([4], 3, 1)
    assert (summary.train_hallucinated, summary.test_genuine) == (10, 3)
    assert summary.default_cell.n > 1
    with pytest.raises(HalluError, match="Choose a larger n"):
        grid.density_curves(study, 4, 1, 2)


@pytest.mark.parametrize("size", [6, 20])
def test_without_test_responses_there_are_distributions_and_no_accuracy(db, size):
    study = study_of(db, [(f"w{i}", i % 2, "train") for i in range(size)])
    warnings = []
    with progress.listen(on_warning=warnings.append):
        analyze(study)
    cells = grid.grid(study)
    assert cells["kl"].notna().all()
    assert cells[["accuracy", "f1", "auroc"]].isna().all(axis=None)
    assert any("no test responses" in warning for warning in warnings)
    assert grid.mistakes(study, 4, 1, 2).empty


def test_published_figures_are_the_papers():
    published = grid.published_figures().set_index(["r", "n", "p"])
    assert published["accuracy"].idxmax() == (8, 1, 0.5)
    assert (published["accuracy"].min(), published["accuracy"].max()) == (0.41, 0.66)
    assert published.loc[(16, 10, 2.0), ["kl", "median_difference"]].tolist() == [0.138, 0.645]
