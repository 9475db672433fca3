"""What the pages over a scored study share."""

import streamlit as st

from hallu.studies.labelling import triage
from hallu.studies.labelling.review import can_fit
from hallu.studies.status import Status
from hallu.ui.shell import scaffold
from hallu.ui.shell.caching import cached
from hallu.ui.shell.navigation import page_button
from hallu.ui.shell.text import plain
from hallu.ui.widgets import jobs


def scores_ready(status: Status) -> bool:
    """Whether the scores are current. If not, offer to make them, after a refit if one is due."""
    refit = can_fit(status) and status.state("fit") != "current"
    ready_made = not refit and status.state("fit") == "missing"
    recipe = jobs.Recipe(
        "fit" if refit else "score",
        "Fit and score" if refit else "Score the responses",
        "This study's responses have not been scored yet."
        + " The ready-made detector does that without any labels." * ready_made,
        "Responses, labels or the detector have changed since these scores were computed.",
        ("--score",) if refit else (),
    )
    return jobs.result_ready(status, "scores", recipe)


def require_responses(status: Status) -> None:
    if not status.counts.responses:
        st.info("This study has no responses yet.")
        page_button("Data", "Import responses", primary=True)
        st.stop()


def open_ranking(status: Status) -> triage.Ranking:
    """Until there are scores the page ends here, with the way to get them."""
    require_responses(status)
    usable = status.state("scores") != "missing" and "scores" not in status.spoiled
    if not scores_ready(status) and not usable:
        st.stop()
    return cached(triage.ranking, status.study)


def show_judge(status: Status, ranking: triage.Ranking) -> None:
    st.caption(f":material/info: {plain(ranking.judge)}")
    scaffold.identity_caveat(status)
