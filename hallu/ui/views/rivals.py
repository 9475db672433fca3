"""The Rivals page's table, and the form that starts a comparison."""

import streamlit as st

from hallu.audit.methods import METHODS
from hallu.studies.readers import default_reader
from hallu.studies.rivals.results import Comparison
from hallu.studies.status import Status
from hallu.ui.widgets import jobs
from hallu.ui.widgets.glossary import Term
from hallu.ui.widgets.tables import show_table, term_column

TERMS = {
    "accuracy": Term(
        "Accuracy",
        "Verdicts that are right, at a threshold set on other folds. Higher is better.",
        "%.3f",
    ),
    "seconds": Term(
        "Seconds",
        "Processor time that the method would take on its own, from nothing. Model passes are "
        "priced by a timed sample. Lower is better.",
        "%.0f",
    ),
    "published": Term(
        "Published, other data",
        "The figure in the paper's Table 4. It is from other data, so it cannot be set against "
        "the figures beside it.",
        "%.3f",
    ),
}


def offer_to_run(status: Status, comparison: Comparison | None) -> None:
    """The job, if there is one; else the form, if the result is missing or out of date."""
    job = status.job
    if job and (job.active or (job.command == "rivals" and job.state in jobs.ENDINGS)):
        jobs.job_panel(status, key="rivals")
    if status.state("rivals") == "current" or (job and job.active):
        return
    st.info(
        "This comparison is out of date: responses, labels or scorers have changed since."
        if comparison
        else "The paper's method has not been compared with its ten rivals on this study yet."
    )
    _form(status, comparison)


def offer_another_run(status: Status, comparison: Comparison) -> None:
    if status.state("rivals") == "current" and not (status.job and status.job.active):
        with st.expander("Compare again, with another reader or more responses"):
            _form(status, comparison)


def show_methods(comparison: Comparison) -> None:
    table = comparison.table
    titles = {name: method.title for name, method in METHODS.items()}
    columns = {name: term_column(term) for name, term in TERMS.items()} | {
        "method": None,
        "title": "Method",
        "kind": None,
        "needs": "Needs",
        "scores": "Scores each",
        "missing": "Not run" if table["missing"].notna().any() else None,
    }
    shown = table.assign(title=table["method"].map(titles))[["title", *table.columns]]
    show_table(shown, "rivals", columns=columns, latex=" ".join(comparison.notes))


def _form(status: Status, comparison: Comparison | None) -> None:
    usual = default_reader(status.study)
    with st.form(f"rivals_{status.study.id}", border=False):
        left, right = st.columns([2, 1])
        reader = left.text_input(
            "Reader",
            (comparison.reader or "none") if comparison else usual,
            help="The language model that reads the responses: a Hugging Face name or a folder. "
            "It is downloaded when first used. With none, the methods that need it are left out.",
        ).strip()
        responses = right.number_input(
            "Responses, at most",
            min_value=20,
            value=None,
            placeholder="What a CPU reads in minutes",
            help="A larger study is sampled by question.",
        )
        if st.form_submit_button(
            "Run the comparison", type="primary", icon=":material/play_arrow:"
        ):
            arguments = [f"--reader={reader}"] * (reader not in ("", usual))
            arguments += [f"--responses={responses}"] * bool(responses)
            jobs.start_job(status.study, "rivals", "--redo", *arguments)
