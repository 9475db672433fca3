"""The picker for a cell (r, n, p) of the paper's grid."""

from typing import NamedTuple

import streamlit as st

from hallu.store.studies import StudyRecord
from hallu.ui import choices
from hallu.ui.caching import cached
from hallu.ui.glossary import TERMS


class Cell(NamedTuple):
    r: int
    n: int
    p: float

    def __str__(self) -> str:
        return f"r = {self.r}, n = {self.n}, p = {self.p:g}"


LABELS = {"r": "Training responses, r", "n": "Keywords, n", "p": "Norm, p"}


def pick_cell(study: StudyRecord) -> Cell:
    """Draw the picker for an analysed study. It opens on the cell chosen on training data."""
    from hallu.workflows.grid import grid

    cells = cached(grid, study)
    default = default_cell(study)._asdict()
    picked = {}
    with st.container(horizontal=True, gap="medium"):
        for axis, label in LABELS.items():
            options = [choices.spell(value) for value in sorted(cells[axis].unique())]
            wanted = choices.chosen().get(axis)
            picked[axis] = wanted if wanted and wanted in options else choices.spell(default[axis])
            st.session_state[f"cell_{axis}"] = picked[axis]
            st.segmented_control(
                label,
                options,
                key=f"cell_{axis}",
                required=True,
                help=TERMS[axis].help,
                on_change=_remember,
                args=(study.name,),
            )
    choices.show_in_url({"study": study.name, **picked})
    return _parse(picked)


def default_cell(study: StudyRecord) -> Cell:
    from hallu.workflows.grid import selection

    chosen = cached(selection, study)
    return Cell(chosen.r, chosen.n, chosen.p)


def _remember(study: str) -> None:
    choices.choose_cell(study, *_parse({axis: st.session_state[f"cell_{axis}"] for axis in LABELS}))


def _parse(spelled: dict[str, str]) -> Cell:
    return Cell(int(spelled["r"]), int(spelled["n"]), float(spelled["p"]))
