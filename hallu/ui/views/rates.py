"""The Rates page's groups, comparison and periods."""

import pandas as pd
import streamlit as st

from hallu.charts import rates as charts
from hallu.phrases import counted
from hallu.rates.breakdown import Breakdown
from hallu.rates.estimate import Rate
from hallu.rates.grouping import PERIODS, Period
from hallu.store.studies import StudyRecord
from hallu.studies.rates import MOST_VALUES_OFFERED, StudyRates
from hallu.ui.shell import choices, scaffold
from hallu.ui.shell.caching import cached
from hallu.ui.shell.feedback import reporting
from hallu.ui.shell.navigation import PAGES
from hallu.ui.shell.text import plain
from hallu.ui.widgets import response
from hallu.ui.widgets.drawing import draw
from hallu.ui.widgets.glossary import Term
from hallu.ui.widgets.tables import show_table, term_column

NO_BASELINE = "(no comparison)"
MOST_GROUPS_DRAWN = 20
_GAP = "This group's rate minus the baseline's. Lower is better."
_RISK = "The label, or else the detector's probability, averaged over the question's answers."
RATE_COLUMNS = {
    "group": "Group",
    "responses": term_column(Term("Responses", "Refusals included.", "localized")),
    "labelled": term_column(Term("Labelled", "However the labels were picked.", "localized")),
    "rate": term_column(Term("Rate", "The share hallucinated. Lower is better.", "percent")),
    "rate_low": term_column(Term("From", "The low end of its 95% interval.", "percent")),
    "rate_high": term_column(Term("To", "The high end of its 95% interval.", "percent")),
    "method": st.column_config.TextColumn(
        "Method",
        help="exact: all are labelled. ppi++: random labels and the detector. labels: random "
        "labels alone. detector: no random label, so its own bias is left out.",
    ),
    "difference": term_column(Term("Difference", _GAP, "percent")),
    "difference_low": term_column(Term("From", "Above 0, the group is clearly worse.", "percent")),
    "difference_high": term_column(Term("To", "Below 0, the group is clearly better.", "percent")),
    "refusals": term_column(Term("Refusals", "Responses that assert nothing.", "localized")),
    "unchecked": None,
    "labels_to_halve": None,
}
WORSE_COLUMNS = {
    "response": st.column_config.TextColumn("Now", width="medium"),
    "response_before": st.column_config.TextColumn("Before", width="medium"),
    "risk": term_column(Term("Risk now", _RISK, "%.2f")),
    "risk_before": term_column(Term("Risk before", _RISK, "%.2f")),
} | dict.fromkeys(("response_id", "response_id_before", "group"))


def vouching_key(study: StudyRecord) -> str:
    """Of the tick that says that the imported labels are a random sample."""
    return f"random_labels_{study.id}"


def breakdown(
    study: StudyRecord,
    vouched: bool,
    by: str | None = None,
    against: str | None = None,
    per: Period | None = None,
) -> Breakdown:
    data = cached(StudyRates.load, study)
    return (data.with_random_labels() if vouched else data).breakdown(by, against, per)


def offer_labelling(rate: Rate) -> None:
    count = f"{rate.labels_to_halve:,} more " if rate.labels_to_halve else ""
    if st.button(f"Label {count}at random", icon=f":material/{PAGES['Review'].icon}:"):
        st.session_state["review_order"] = "random"
        st.switch_page(PAGES["Review"].script, query_params=choices.chosen())


def show_groups(study: StudyRecord, data: StudyRates, vouched: bool) -> None:
    columns = cached(_grouping_columns, study)
    if not columns:
        st.caption(
            "To compare versions, import their responses into this study with a column that tells "
            "them apart, such as `model` or `version`."
        )
        return
    st.divider()
    answer, controls = st.container(), st.columns(3)
    with controls[0]:
        by = _pick(study, "by", "Break down by", columns, columns[0])
        st.caption(f"These have up to {MOST_VALUES_OFFERED} values. `hallu rate` takes any column.")
    rows = cached(breakdown, study, vouched, by).rows
    names = list(rows)
    with controls[1]:
        # Of two, the one that was imported first is taken for the older.
        usual = min(names, key=lambda name: rows[name][0]) if len(names) == 2 else NO_BASELINE
        options = [NO_BASELINE, *names] if len(names) > 1 else [NO_BASELINE]
        against = _pick(study, "against", "Baseline", options, usual)
    found = cached(breakdown, study, vouched, by, None if against == NO_BASELINE else against)
    group = None
    if found.compared:
        with controls[2]:
            group = _pick(study, "version", "Compared with it", found.compared, found.compared[-1])
    with answer:
        scaffold.lead(plain(found.comparison(group) if group else f"The rate by {by}"))
        notes = [*(found.comparison_notes(group) if group else ()), *found.group_notes()]
        if notes:
            st.markdown(plain(" ".join(notes)))
    table = found.table()
    drawn = table[1:].dropna(subset="rate").nlargest(MOST_GROUPS_DRAWN, "responses").sort_index()
    draw(charts.by_group, drawn)
    if len(names) > MOST_GROUPS_DRAWN:
        st.caption(f"The chart has the {MOST_GROUPS_DRAWN} largest groups.")
    show_table(table, "rates", columns=RATE_COLUMNS)
    if group and group in found.differences and found.differences[group].shared:
        _show_worse(study, data.worse(found, group), str(found.against), group)


def show_periods(study: StudyRecord, column: str, vouched: bool) -> None:
    st.divider()
    scaffold.lead("Over time")
    with reporting():
        usual = cached(_usual_period, study)
        with st.columns(3)[0]:
            chosen = _pick(study, "per", "Per", list(PERIODS), usual)
        period = next(period for period in PERIODS if period == chosen)
        found = cached(breakdown, study, vouched, column, None, period)
    table = found.table()[1:]
    starts = pd.to_datetime(table["group"], errors="coerce", format="ISO8601", utc=True)
    draw(charts.over_time, table.assign(start=starts).dropna(subset=["start", "rate"]))
    st.caption(plain(" ".join([f"By {column}, in UTC.", *found.group_notes()])))
    with st.expander("The figures"):
        show_table(table, "rates-over-time", columns=RATE_COLUMNS | {"group": "Starting"})


def _show_worse(study: StudyRecord, worse: pd.DataFrame, old: str, new: str) -> None:
    scaffold.lead(
        f"{counted(len(worse), 'answer')} got worse" if len(worse) else "No answer got worse"
    )
    if worse.empty:
        return
    worse = worse.set_index(worse["response_id"].rename(None))
    picked = show_table(worse, "got-worse", columns=WORSE_COLUMNS, selectable=True, open_first=True)
    if picked is not None:
        sides = ((old, "response_id_before"), (new, "response_id"))
        for column, (name, key) in zip(st.columns(2), sides, strict=True):
            with column:
                st.caption(plain(name))
                response.show_response(study, int(worse[key].iloc[picked]), place=key)


def _pick(study: StudyRecord, name: str, label: str, options: list[str], usual: str) -> str:
    """A choice that is kept in the URL. Making one gives up those that depend on it."""
    key = f"rates_{name}"

    def choose() -> None:
        for dependent in {"by": ("against", "version"), "against": ("version",)}.get(name, ()):
            choices.chosen().pop(dependent, None)
        choices.choose(study.name, **{name: st.session_state[key]})

    st.session_state[key] = choices.current(name, options, usual)
    return st.selectbox(label, options, key=key, on_change=choose)


def _grouping_columns(study: StudyRecord) -> list[str]:
    return cached(StudyRates.load, study).grouping_columns()


def _usual_period(study: StudyRecord) -> Period:
    return cached(StudyRates.load, study).usual_period()
