"""The last step of an analysis: choose a cell on the training data, and test it."""

from typing import Any

import pandas as pd

from hallu import progress
from hallu.audit import selection
from hallu.audit.selection import Tally
from hallu.paper.design import Rows
from hallu.store import grid as stored
from hallu.store import results
from hallu.store.grid import CellKey
from hallu.studies.analysis.analysis_inputs import N_VALUES, Inputs


def choose_cell(inputs: Inputs) -> None:
    """Store the "selection" result, unless it already covers the grid."""
    study = inputs.study
    with study.db.read() as tx:
        before = results.load(tx, study.id, "selection")
    rows = before.body["tallies"] if before else []
    tallies = {CellKey(*row[:3]): Tally(*row[3:]) for row in rows}
    if tallies.keys() == inputs.cells:
        return
    tallies = {key: tally for key, tally in tallies.items() if key in inputs.cells}
    splits = selection.folds(inputs.design, study.settings.seed)
    for [n] in progress.in_batches("Choosing a cell by cross-validation", N_VALUES, 1):
        for rs, ps in inputs.missing(n, tallies):
            new = selection.cross_validate(inputs.vectors(n), splits, rs, ps, study.settings.seed)
            tallies |= {CellKey(r, n, p): tally for (r, p), tally in new.items()}

    with study.db.read() as tx:
        trained = stored.trained_cells(tx, study.id)
        cells = stored.cells(tx, study.id).set_index(["r", "n", "p"])
        predictions = stored.predictions(tx, study.id)
    # By count, so that a cell that some fold could not train does not win on the rest.
    chosen = max(trained, key=lambda key: (tallies[key].correct, key.r, -key.n, key.p))
    if not tallies[chosen].scored:
        progress.warn("There are too few training responses to choose a cell by cross-validation.")
        return
    body = (
        _chosen(inputs, chosen, tallies[chosen], cells)
        | _best_of_grid(cells, predictions, study.settings.seed)
        | _permutation_tests(inputs, chosen)
        | {"tallies": [[*key, *tally] for key, tally in sorted(tallies.items())]}
    )
    with study.db.write() as tx:
        results.save(tx, study.id, "selection", inputs.fingerprint, body)


def _chosen(inputs: Inputs, key: CellKey, tally: Tally, cells: pd.DataFrame) -> dict[str, Any]:
    [row] = cells.loc[[key]].to_dict("records")
    figures = {name: None if pd.isna(value) else value for name, value in row.items()}
    test = inputs.design.up_to(key.r).test
    largest_class = max(len(test.of_class(0)), len(test.of_class(1)))
    return key._asdict() | {
        "folds": selection.FOLDS,
        "unseen_questions": selection.tests_unseen_questions(inputs.design),
        "cv_accuracy": tally.correct / tally.scored,
        "test_responses": len(test),
        "test_accuracy": figures["accuracy"],
        "test_f1": figures["f1"],
        "test_auroc": figures["auroc"],
        "majority_accuracy": largest_class / len(test) if len(test) else None,
        "wilcoxon_p": figures["wilcoxon_p"],
    }


def _best_of_grid(cells: pd.DataFrame, predictions: pd.DataFrame, seed: int) -> dict[str, Any]:
    accuracies = cells["accuracy"].dropna()
    if accuracies.empty:
        return {}
    r, n, p = accuracies.index[int(accuracies.argmax())]
    luck = selection.best_by_luck(predictions, seed)
    return {
        "tested_cells": len(accuracies),
        "best_cell": [int(r), int(n), float(p)],
        "best_accuracy": float(accuracies.max()),
        "luck_accuracy": luck.mean,
        "luck_accuracy_high": luck.high,
        "luck_p": luck.p_value,
    }


def _permutation_tests(inputs: Inputs, key: CellKey) -> dict[str, Any]:
    # SciPy takes a second to import, which an analysis that only redoes the grid is spared.
    from hallu.audit.permutation import PermutationTest, permutation_test

    progress.report("Permuting labels")
    vectors = inputs.vectors(key.n)

    def test(rows: Rows) -> PermutationTest:
        seed = inputs.study.settings.seed
        return permutation_test(vectors[rows.rows], rows.labels, rows.questions, key.p, seed)

    design = inputs.design.up_to(key.r)
    on_training = test(design.train)
    return {
        "permutation_p": on_training.p_value,
        "permutation_scheme": on_training.scheme,
        "test_permutation_p": test(design.test).p_value,
    }
