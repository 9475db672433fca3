"""The picker for a cell (r, n, p) of the paper's grid."""

from collections.abc import Sequence

import streamlit as st

from hallu.charts.theme import SETTING_TITLES
from hallu.store.grid import CellKey
from hallu.store.studies import StudyRecord
from hallu.studies.analysis.grid import summary
from hallu.ui.shell import choices
from hallu.ui.shell.caching import cached
from hallu.ui.widgets.glossary import TERMS


def pick_cell(study: StudyRecord) -> CellKey:
    """Draw the picker for an analysed study. It opens on the cell chosen on training data."""
    found = cached(summary, study)
    if found is None:
        # An analysis that began a moment ago has discarded the grid.
        st.rerun()
    default = found.default_cell._asdict()
    values: dict[str, Sequence[float]] = {
        "r": found.r_values,
        "n": found.n_values,
        "p": found.p_values,
    }
    picked = {}
    with st.container(horizontal=True, gap="medium"):
        for axis, label in SETTING_TITLES.items():
            options = [choices.spell(value) for value in values[axis]]
            picked[axis] = choices.current(axis, options, choices.spell(default[axis]))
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
    return _parse(picked)


def describe(cell: CellKey) -> str:
    """With spaces that keep each setting on one line."""
    return ", ".join(f"{axis}\xa0=\xa0{value:g}" for axis, value in cell._asdict().items())


def _remember(study: str) -> None:
    spelled = {axis: st.session_state[f"cell_{axis}"] for axis in CellKey._fields}
    choices.choose_cell(study, *_parse(spelled))


def _parse(spelled: dict[str, str]) -> CellKey:
    return CellKey(int(spelled["r"]), int(spelled["n"]), float(spelled["p"]))
