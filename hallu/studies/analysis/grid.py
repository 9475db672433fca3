"""Reading an analysis. Pages call these, so nothing here loads a model or a compiled kernel."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hallu import progress
from hallu.errors import HalluError
from hallu.paper.mixture import Mixture
from hallu.paths import DATA_FOLDER
from hallu.phrases import CLASS_NAMES, counted
from hallu.store import grid as stored
from hallu.store import results
from hallu.store.database import Transaction
from hallu.store.grid import CellKey, Density
from hallu.store.studies import StudyRecord

CURVE_POINTS = 400
OUT_OF_DATE = (
    "Responses or labels have changed since these results were computed. Analyse the study again."
)
SPOILED = f"These results may be wrong: {results.WHY_SPOILED}. Analyse the study again."
SAMPLED = (
    "A class has too many training responses for every pair to be measured, so the larger r use "
    "a seeded sample of pairs, and score against a sample of the training responses."
)


@dataclass(frozen=True, kw_only=True)
class Summary:
    """What an analysis covered.

    Attributes:
        train_hallucinated: With the next three, the responses that the largest r uses.
        unscorable: Labelled responses without keywords, which are left out.
        beyond_caps: Other labelled responses that no r reaches.
        cut: Responses whose keywords were ranked against only their beginning.
        unsuited: Responses in a language or script that the study is not set up for.
        constant_cells: Cells without a classifier, because a class's distances are all the same.
        default_cell: The one chosen by cross-validation, or failing that the largest.
        current: False once responses or labels have changed, or if `spoiled`.
    """

    train_hallucinated: int
    train_genuine: int
    test_hallucinated: int
    test_genuine: int
    unscorable: int
    beyond_caps: int
    cut: int
    unsuited: int
    unsuited_example: str | None
    sampled: bool
    constant_cells: int
    r_values: list[int]
    n_values: list[int]
    p_values: list[float]
    default_cell: CellKey
    current: bool
    spoiled: bool

    @property
    def doubts(self) -> list[str]:
        """Why the study should be analysed again, if it should."""
        return [] if self.current else [SPOILED if self.spoiled else OUT_OF_DATE]

    @property
    def notes(self) -> list[str]:
        """Sentences on whatever a reader of the results should know."""
        left_out = {
            "Left out for having no keywords": self.unscorable,
            "Left out for lying beyond the largest r and t": self.beyond_caps,
            "Cut to the keyword model's window when ranking keywords": self.cut,
        }
        notes = [
            f"{what}: {counted(count, 'response')}." for what, count in left_out.items() if count
        ]
        if self.unsuited:
            notes.append(
                f"The study's settings do not suit {counted(self.unsuited, 'response')}. "
                f"The first: {self.unsuited_example}"
            )
        if self.constant_cells:
            notes.append(
                f"In {counted(self.constant_cells, 'cell')} a class's distances are constant, with "
                "no density and no accuracy. Its responses share their first keywords."
            )
        if not self.test_hallucinated + self.test_genuine:
            notes.append(
                "The study has no test responses with keywords, so there is no accuracy. "
                "Import some with `test` in a `split` column."
            )
        elif not self.test_hallucinated or not self.test_genuine:
            notes.append("The test responses are all of one class, so there is no AUROC.")
        return [*notes, *[SAMPLED] * self.sampled, *self.doubts]


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The cell chosen without looking at the test data, beside the one chosen by looking.

    Attributes:
        unseen_questions: The test, and so each fold, holds out whole questions.
        majority_accuracy: What always answering the test's larger class would score.
        wilcoxon_p: Treats distances as independent, and so is far too small.
        permutation_p: On the same training distances, with labels permuted by `permutation_scheme`.
        test_permutation_p: On the cell's test responses, which had no part in choosing it.
        best_accuracy: The highest of `tested_cells` test accuracies, at `best_cell`.
        luck_accuracy: The mean of that figure when test labels are shuffled.
        luck_accuracy_high: What it then exceeds one time in twenty.
        luck_p: How often it then reaches `best_accuracy`.
    """

    r: int
    n: int
    p: float
    folds: int
    unseen_questions: bool
    cv_accuracy: float
    test_responses: int
    test_accuracy: float | None
    test_f1: float | None
    test_auroc: float | None
    majority_accuracy: float | None
    wilcoxon_p: float | None
    permutation_p: float | None
    permutation_scheme: str
    test_permutation_p: float | None
    tested_cells: int = 0
    best_cell: CellKey | None = None
    best_accuracy: float | None = None
    luck_accuracy: float | None = None
    luck_accuracy_high: float | None = None
    luck_p: float | None = None
    current: bool


def summary(study: StudyRecord) -> Summary | None:
    """None if the study has not been analysed."""
    with study.db.read() as tx:
        return _summary(tx, study)


def selection(study: StudyRecord) -> Selection | None:
    """None if the study has not been analysed, or is too small to cross-validate."""
    with study.db.read() as tx:
        result = results.load(tx, study.id, "selection")
    if result is None:
        return None
    fields = {name: value for name, value in result.body.items() if name != "tallies"}
    if best := fields.get("best_cell"):
        fields["best_cell"] = CellKey(*best)
    return Selection(**fields, current=result.current)


def grid(study: StudyRecord) -> pd.DataFrame:
    """One row a cell, by r, n and p. A figure that does not exist is `pd.NA`."""
    with study.db.read() as tx:
        found = required_summary(tx, study)
        cells = stored.cells(tx, study.id)
    for note in (*found.doubts, *[SAMPLED] * found.sampled):
        progress.warn(note)
    # An r or p that is still being added has only some of its cells.
    cells = cells[cells["r"].isin(found.r_values) & cells["p"].isin(found.p_values)]
    nullable = dict.fromkeys(["kl", "wilcoxon_p", "accuracy", "f1", "auroc"], "Float64")
    return cells.astype(nullable).reset_index(drop=True)


def density_curves(study: StudyRecord, r: int, n: int, p: float) -> pd.DataFrame:
    """A cell's two KDEs, as columns `label` (the class's name), `distance` and `density`."""
    with study.db.read() as tx:
        key = cell_key(required_summary(tx, study), r, n, p)
        mixtures = [Mixture(*density[:3]) for density in required_densities(tx, study, key)]
    curves = []
    low = max(0.0, min(float(m.points[0]) - 3 * m.bandwidth for m in mixtures))
    high = max(float(m.points[-1]) + 3 * m.bandwidth for m in mixtures)
    for name, mixture in zip(CLASS_NAMES.values(), mixtures, strict=True):
        at = np.linspace(low, high, CURVE_POINTS)
        curves.append(pd.DataFrame({"label": name, "distance": at, "density": mixture.density(at)}))
    return pd.concat(curves[::-1], ignore_index=True)


def mistakes(
    study: StudyRecord, r: int, n: int, p: float, *, limit: int | None = None
) -> pd.DataFrame:
    """The test responses that a cell got wrong, the most confident first.

    The columns are `response_id question response model label verdict margin`; `label` is 0 or 1.
    """
    with study.db.read() as tx:
        return stored.mistakes(tx, study.id, cell_key(required_summary(tx, study), r, n, p), limit)


def test_examples(study: StudyRecord, per_class: int = 10) -> pd.DataFrame:  # noqa: PT028
    """Some scorable test responses: `response_id question response model label`."""
    with study.db.read() as tx:
        return stored.tested_responses(tx, study.id, per_class)


def published_figures() -> pd.DataFrame:
    """The paper's Tables 5 to 24, from its own data: `r n p kl median_difference accuracy f1`."""
    return pd.read_csv(DATA_FOLDER / "paper-figures.csv")


def required_summary(tx: Transaction, study: StudyRecord) -> Summary:
    found = _summary(tx, study)
    if found is None:
        raise HalluError(
            f"The study {study.name!r} has not been analysed. Run `hallu analyze` on it, or let "
            "the analysis that is running finish."
        )
    return found


def cell_key(found: Summary, r: int | None, n: int | None, p: float | None) -> CellKey:
    """The cell asked for. What is not given comes from the default cell."""
    default = found.default_cell
    key = CellKey(
        default.r if r is None else r, default.n if n is None else n, default.p if p is None else p
    )
    axes: tuple[Sequence[float], ...] = (found.r_values, found.n_values, found.p_values)
    for name, value, axis in zip(key._fields, key, axes, strict=True):
        if value not in axis:
            add = "" if name == "n" else f", or add it with `hallu analyze --add-{name}`"
            choices = ", ".join(f"{choice:g}" for choice in axis)
            raise HalluError(f"The grid has no {name} = {value:g}. Use one of {choices}{add}.")
    return CellKey(int(key.r), int(key.n), float(key.p))


def required_densities(tx: Transaction, study: StudyRecord, key: CellKey) -> list[Density]:
    densities = stored.densities(tx, study.id, key)
    if not densities:
        raise HalluError(
            f"At r = {key.r}, n = {key.n}, p = {key.p:g} the distances within a class are "
            "constant, so they have no density. Choose a larger n or r."
        )
    return densities


def _summary(tx: Transaction, study: StudyRecord) -> Summary | None:
    result = results.load(tx, study.id, "grid")
    if result is None:
        return None
    fields = {name: value for name, value in result.body.items() if name != "revisions"}
    largest = CellKey(*fields.pop("default_cell"))
    cell = stored.chosen_cell(tx, study.id) or largest
    return Summary(**fields, default_cell=cell, current=result.current, spoiled=result.spoiled)
