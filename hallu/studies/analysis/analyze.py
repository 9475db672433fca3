"""Run the paper's method on a study, a batch a commit, computing only what is missing."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import pyarrow as pa

from hallu import progress
from hallu.errors import HalluError
from hallu.jobs import tracking
from hallu.paper import cleaning, distances, embeddings, grid, sampling
from hallu.paper.design import t_for
from hallu.phrases import CLASS_NAMES
from hallu.store import grid as stored
from hallu.store import keywords as stored_keywords
from hallu.store import results
from hallu.store.grid import CellKey
from hallu.store.studies import StudyRecord
from hallu.studies import repair
from hallu.studies.analysis import analysis_inputs
from hallu.studies.analysis.analysis_inputs import N_VALUES, Inputs
from hallu.studies.analysis.choose_cell import choose_cell
from hallu.studies.analysis.features import store_keyword_vectors
from hallu.studies.analysis.grid import summary

Redo = Literal["features", "grid"]

MAX_R = 1_000_000
# Each commit makes DuckDB rewrite some of the distances before it, which costs more than a cell.
N_PER_COMMIT = 5


class _Computed(NamedTuple):
    n: int
    cells: list[grid.Cell]
    triangles: dict[float, list[pa.Table]]


def analyze(
    study: StudyRecord,
    *,
    redo: Redo | None = None,
    add_r: Sequence[int] = (),
    add_p: Sequence[float] = (),
) -> None:
    """Compute keywords, embeddings, distances, the grid and the choice of a cell.

    Args:
        study: Its unlabelled responses are ignored.
        redo: Compute again from the keywords on, or from the distances on.
        add_r: Training responses per question and class, to add to the study's grid for good.
        add_p: Likewise, Minkowski exponents.
    """
    _require_valid(redo, add_r, add_p)
    cleaning.validate(study.settings)
    add_r, add_p = [int(r) for r in add_r], [float(p) for p in add_p]
    # Without --redo, so that resuming goes on rather than starting over.
    flags = [("--add-r", r) for r in add_r] + [("--add-p", p) for p in add_p]
    with tracking.running(study, "analyze", [str(part) for flag in flags for part in flag]):
        if add_r or add_p:
            with study.db.write() as tx:
                stored.add_to_axes(tx, study.id, add_r, add_p)
        if redo == "features":
            _discard_features(study)
        inputs = analysis_inputs.load(study)
        for r in sorted(set(add_r).difference(inputs.rs)):
            progress.warn(
                f"r = {r} is left out: it has too few training responses, or the same as another r."
            )
        _complete_grid(inputs, from_scratch=redo is not None)
        choose_cell(inputs)
        if found := summary(study):
            for note in found.notes:
                progress.warn(note)


def _require_valid(redo: str | None, add_r: Sequence[int], add_p: Sequence[float]) -> None:
    if redo not in (None, "features", "grid"):
        raise HalluError(f"Cannot redo {redo!r}. Use features or grid.")
    for r in add_r:
        if not 1 <= r <= MAX_R or r != int(r):
            raise HalluError(f"r must be a whole number from 1 to {MAX_R:,}, not {r}.")
    for p in add_p:
        distances.require_valid(p)


def _discard_features(study: StudyRecord) -> None:
    recipes = embeddings.sentence_recipe(study.settings), embeddings.keyword_recipe(study.settings)
    keys = [recipe.key for recipe in recipes]
    with study.db.write() as tx:
        stored_keywords.discard(tx, study.id, keys)
        stored.discard(tx, study.id)
        results.discard(tx, study.id, "selection")


def _complete_grid(inputs: Inputs, *, from_scratch: bool) -> None:
    study = inputs.study
    # The old grid stays readable through this long step, and survives a model that fails to load.
    store_keyword_vectors(study, (text for n in N_VALUES for text in inputs.strings(n)))
    unsound = repair.grid_is_unsound(study)
    with study.db.write() as tx:
        done = stored.finished_cells(tx, study.id, inputs.fingerprint)
        # An added r can displace another that has the same training responses.
        if from_scratch or unsound or not done or not done <= inputs.cells:
            stored.discard(tx, study.id)
            done = set()
        selection = results.load(tx, study.id, "selection")
        if selection and (unsound or selection.fingerprint != inputs.fingerprint):
            results.discard(tx, study.id, "selection")
        measured = stored.measured(tx, study.id)
    batch: list[_Computed] = []
    for [n] in progress.in_batches("Measuring distances and training", N_VALUES, 1):
        # A light export comes with cells and without distances.
        unmeasured = [p for p in inputs.ps if (n, p) not in measured]
        if unmeasured or any(inputs.missing(n, done)):
            batch.append(_compute(inputs, n, done, unmeasured))
        if batch and (n % N_PER_COMMIT == 0 or n == N_VALUES[-1]):
            _save(inputs, batch)
            batch = []
    with study.db.read() as tx:
        trained = stored.trained_cells(tx, study.id)
    if not trained:
        raise HalluError(
            f"The distances within a class of {study.name!r} are constant in every cell, so they "
            "have no density: its training responses all have the same keywords. Add responses "
            "that differ, or sample at a higher temperature."
        )
    body = _summary_body(inputs, trained)
    with study.db.write() as tx:
        results.save(tx, study.id, "grid", inputs.fingerprint, body)


def _compute(inputs: Inputs, n: int, done: set[CellKey], unmeasured: list[float]) -> _Computed:
    study, design, largest = inputs.study, inputs.design, max(inputs.rs)
    vectors = inputs.vectors(n)
    cells: list[grid.Cell] = []
    triangles: dict[float, list[pa.Table]] = {}
    for rs, ps in inputs.missing(n, done):
        pairs = grid.class_pairs(vectors, design, rs, ps, study.settings.seed)
        cells += grid.cells(vectors, design, rs, ps, pairs)
        if largest in rs:
            triangles |= _triangles(inputs, n, ps, pairs)
    if ps := [p for p in unmeasured if p not in triangles]:
        pairs = grid.class_pairs(vectors, design, [largest], ps, study.settings.seed)
        triangles |= _triangles(inputs, n, ps, pairs)
    return _Computed(n, cells, triangles)


def _triangles(
    inputs: Inputs, n: int, ps: Sequence[float], pairs: Sequence[sampling.Pairs]
) -> dict[float, list[pa.Table]]:
    ids = [inputs.response_ids[inputs.design.train.of_class(label).rows] for label in (0, 1)]
    return {
        p: [
            stored.triangle_rows(n, p, label, number, ids[label][block.rows], block.distances[at])
            for label in (0, 1)
            for number, block in enumerate(pairs[label].largest)
        ]
        for at, p in enumerate(ps)
    }


def _save(inputs: Inputs, batch: Sequence[_Computed]) -> None:
    figures, densities, predictions = [], [], []
    for n, cell in ((computed.n, cell) for computed in batch for cell in computed.cells):
        key = CellKey(cell.r, n, cell.p)
        marks = {"t": t_for(cell.r), "fingerprint": inputs.fingerprint}
        figures.append(key._asdict() | marks | cell.figures)
        for label, kde in enumerate(cell.kdes):
            scored_by = inputs.response_ids[cell.references[label]]
            density = vars(kde.mixture) | {"label": label, "response_ids": scored_by}
            densities.append(key._asdict() | density)
        tested_ids = inputs.response_ids[cell.tested.rows]
        predictions.append(
            stored.prediction_rows(key, tested_ids, cell.tested.labels, cell.margins)
        )
    triangles = {(each.n, p): parts for each in batch for p, parts in each.triangles.items()}
    with inputs.study.db.write() as tx:
        stored.replace_distances(tx, inputs.study.id, triangles)
        stored.save_cells(tx, inputs.study.id, figures, densities, predictions)


def _summary_body(inputs: Inputs, trained: Sequence[CellKey]) -> dict[str, Any]:
    """The fields of `Summary`."""
    design, labelled, settings = inputs.design, inputs.labelled, inputs.study.settings
    counts = {
        f"{split}_{name}": len(rows.of_class(label))
        for split, rows in (("train", design.train), ("test", design.test))
        for label, name in CLASS_NAMES.items()
    }
    unsuited = list(filter(None, (cleaning.unsuited(settings, t) for t in labelled["response"])))
    return counts | {
        "unscorable": int((~labelled["scorable"]).sum()),
        "beyond_caps": int(labelled["scorable"].sum()) - len(inputs.keywords),
        "cut": int(labelled["cut"].sum()),
        "unsuited": len(unsuited),
        "unsuited_example": unsuited[0] if unsuited else None,
        "sampled": sampling.is_sampled(max(design.sizes(max(inputs.rs)))),
        "constant_cells": len(inputs.cells) - len(trained),
        "revisions": repair.grid_revisions(settings),
        "r_values": inputs.rs,
        "n_values": N_VALUES,
        "p_values": inputs.ps,
        "default_cell": max(trained, key=lambda cell: (cell.r, cell.n, cell.p == 2)),
    }
