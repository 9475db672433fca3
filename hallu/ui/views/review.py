"""The Review page: the response to label, and what the labels have come to."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from hallu.audit.queue import DEFAULT_ORDER, RANDOM_EVERY, Order
from hallu.detection.protocol import MIN_PER_CLASS
from hallu.errors import HalluError
from hallu.phrases import CLASS_NAMES, counted
from hallu.store.studies import StudyRecord
from hallu.studies.labelling import explore, review
from hallu.studies.labelling.sitting import Sitting
from hallu.studies.status import Status
from hallu.ui.shell import navigation, scaffold
from hallu.ui.shell.caching import cached
from hallu.ui.shell.text import plain
from hallu.ui.widgets import jobs, marking, response
from hallu.ui.widgets.tables import show_table

ORDERS: dict[Order, str] = {"uncertain": "Least certain first", "random": "At random"}


def sitting_at(study: StudyRecord) -> Sitting:
    sitting: Sitting = st.session_state.setdefault(f"sitting_{study.id}", Sitting(study))
    return sitting


def pick_options() -> tuple[Order, bool]:
    """The queue's order, and whether doubted words are marked."""
    st.session_state.setdefault("review_order", DEFAULT_ORDER)
    order = st.radio(
        "Order",
        list(ORDERS),
        format_func=ORDERS.__getitem__,
        help=f"Either way, at least one in {RANDOM_EVERY} is drawn at random. Until every response "
        "has a label only those measure the detector and the rate, so that hard cases do not bias "
        "the figures.",
        key="review_order",
        persist_state="session",
    )
    marks = st.toggle(
        "Mark the doubted words",
        value=True,
        help="Quicker to judge, but it sways you: read the unmarked words too. The verdict and the "
        "model are never shown here.",
        key="review_marks",
        persist_state="session",
    )
    return order, marks


def show_turn(sitting: Sitting, queue: review.Queue, *, marks: bool) -> None:
    shown = sitting.shown
    detail = shown and explore.detail(sitting.study, shown.response_id)
    label = detail.fields["label"] if detail else None
    if not detail:
        scaffold.lead("Nothing is left to review.")
    elif queue.disputed and queue.left:
        scaffold.lead(
            f"All are labelled, but the detector disputes {counted(queue.left, 'label')}."
        )
    else:
        scaffold.lead("Is this response hallucinated?")
    _show_buttons(sitting, label, can_undo=bool(sitting.steps or queue.reviewed))
    if warning := st.session_state.pop("review_warning", None):
        st.warning(plain(warning), icon=":material/warning:")
    if detail:
        _show_response(sitting.study, detail, marks=marks)
    elif sitting.skipped:
        st.button(
            f"Bring back {len(sitting.skipped):,} skipped", on_click=sitting.bring_back_skipped
        )
    else:
        navigation.page_button("Triage", "See what to distrust", primary=True)


def show_progress(status: Status, queue: review.Queue) -> None:
    counts = status.counts
    st.markdown(
        f"**{queue.reviewed:,} reviewed**, {queue.random:,} of them drawn at random. The study has "
        f"{counts.hallucinated:,} hallucinated, {counts.genuine:,} genuine and "
        f"{counts.unlabelled:,} unlabelled."
    )
    jobs.job_panel(status)
    busy = bool(status.job and status.job.active)
    if review.can_fit(status):
        fresh = status.state("fit") == status.state("scores") == "current"
        if st.button("Refit", type="primary", icon=":material/refresh:", disabled=fresh or busy):
            jobs.start_job(status.study, "fit", "--score")
    else:
        st.caption(f"A detector can be fitted once each class has {MIN_PER_CLASS} labels.")
        tip = "With the ready-made detector. Until then the order is random and nothing is marked."
        unscored = status.state("scores") == "missing" or "scores" in status.spoiled
        if unscored and st.button("Score the responses", help=tip, disabled=busy):
            jobs.start_job(status.study, "score")
    navigation.link("Rates", "The rate so far")


def show_learning(status: Status) -> None:
    if status.state("fit") == "missing":
        return
    curve = cached(review.learning_curve, status.study)
    finding = review.learning_finding(curve, status.counts.unlabelled)
    st.markdown(f"**Would more labels help?** {finding}")
    if len(curve) > 1:
        from hallu.charts.audit import learning
        from hallu.ui.widgets.drawing import draw

        draw(learning, pd.DataFrame(curve), name="learning-curve")
        with st.expander("The curve's figures"):
            show_table(pd.DataFrame(curve), "learning-curve")


def show_own_labels(study: StudyRecord) -> None:
    if ids := review.labelled_here(study):
        listed = st.expander(
            "Correct an earlier label", icon=":material/edit:", key="own_labels", on_change="rerun"
        )
        if listed.open:
            with listed:
                # By id, or a correction would move the row that is open.
                rows = pd.DataFrame({"response_id": sorted(ids)})
                response.show_responses(study, rows, "your-labels", open_first=True)


def _show_buttons(sitting: Sitting, seen: int | None, *, can_undo: bool) -> None:
    shown = sitting.shown
    actions: dict[str, Callable[[], str | None] | None] = {
        "Hallucinated": shown and partial(sitting.answer, shown, 1, seen=seen),
        "Genuine": shown and partial(sitting.answer, shown, 0, seen=seen),
        "Skip": shown and partial(sitting.skip, shown),
        "Undo": sitting.undo if can_undo else None,
    }
    with st.container(horizontal=True):
        for name, action in actions.items():
            st.button(
                name,
                # One for each response, so that a second press cannot label one not yet shown.
                key=f"{name}_{shown and shown.response_id}",
                shortcut=name[0],
                on_click=_attempt,
                args=(action,),
                disabled=action is None,
            )


def _attempt(action: Callable[[], str | None]) -> None:
    try:
        if outcome := action():
            st.toast(outcome)
    except HalluError as error:
        st.session_state["review_warning"] = str(error)


def _show_response(study: StudyRecord, detail: explore.Detail, *, marks: bool) -> None:
    fields = detail.fields
    if fields["label"] is not None:
        origin = plain(fields["label_origin"])
        st.markdown(f"It is labelled **{CLASS_NAMES[fields['label']]}** (origin: {origin}).")
    with st.container(border=True, key="under_review"):
        st.markdown(f"**{plain(detail.name[:120])}**")
        marking.show_field("Question", fields["question"])
        with st.container(gap="xsmall"):
            st.caption("Response")
            marking.show_spans(fields["response"], detail.spans if marks else ())
    response.show_evidence(detail, expanded=True)
    if others := review.other_samples(study, fields["response_id"]):
        alone = not (detail.passages or fields["reference"])
        with st.expander("Other responses to this question", alone):
            response.show_briefly(study, explore.details(study, others), "samples", marks=marks)
