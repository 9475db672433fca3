"""Label responses one at a time, in the order that teaches the detector most."""

import pandas as pd
import streamlit as st

from hallu.audit.queue import DEFAULT_ORDER, RANDOM_EVERY, Draw
from hallu.detection.protocol import MIN_PER_CLASS
from hallu.phrases import CLASS_NAMES, counted
from hallu.studies.labelling import explore, review
from hallu.ui.shell import scaffold
from hallu.ui.shell.caching import cached
from hallu.ui.shell.feedback import reporting
from hallu.ui.shell.navigation import page_button
from hallu.ui.widgets import jobs, marking, scored
from hallu.ui.widgets.drawing import draw
from hallu.ui.widgets.tables import show_table

ORDERS = {"uncertain": "Least certain first", "random": "At random"}

status = scaffold.setup("Review", opens_on="facts")
study = status.study
skipped: set[int] = st.session_state.setdefault(f"skipped_{study.id}", set())


def answer(shown: Draw, label: int) -> None:
    with reporting(stop=False):
        review.set_label(study, shown.response_id, label, shown.drawn)


def undo() -> None:
    with reporting(stop=False):
        review.undo(study)


work, side = st.columns([2, 1], gap="large")
with side:
    order = st.radio(
        "Order",
        ["uncertain", "random"],
        list(ORDERS).index(DEFAULT_ORDER),
        ORDERS.__getitem__,
        help=f"Either way, one in {RANDOM_EVERY} is drawn at random. Only those measure the "
        "detector and the hallucination rate, so that hard cases do not bias the figures.",
        key="review_order",
        persist_state="session",
    )
with reporting():
    queue = review.queue(study, "random" if order == "random" else "uncertain", skipped)

with work:
    shown = queue.draw
    if shown is None:
        scaffold.lead("Nothing is left to review.")
    elif queue.disputed:
        scaffold.lead(
            f"All are labelled, but the detector disputes {counted(queue.left, 'label')}."
        )
    else:
        scaffold.lead("Is this response hallucinated?")
    with st.container(horizontal=True):
        for label, name in ((1, "Hallucinated"), (0, "Genuine")):
            st.button(
                name, shortcut=name[0], on_click=answer, args=(shown, label), disabled=not shown
            )
        st.button(
            "Skip",
            shortcut="S",
            on_click=skipped.add,
            args=(shown and shown.response_id,),
            disabled=not shown,
        )
        st.button("Undo", shortcut="U", on_click=undo, disabled=not queue.reviewed)
    if shown:
        # Neither the score nor the model is shown, as either would sway the label.
        fields = explore.detail(study, shown.response_id).fields
        with st.container(border=True, key="under_review"):
            marking.show_field("Question", fields["question"])
            marking.show_field("Response", fields["response"])
        if queue.disputed:
            st.caption(f"It is labelled {CLASS_NAMES[fields['label']]} ({fields['label_origin']}).")
        marking.show_field("Reference answer", fields["reference"])
        marking.show_field("Source text", fields["context"])
        for number, sample in enumerate(review.other_samples(study, shown.response_id), 1):
            marking.show_field(f"Other sample {number}", sample)
    elif skipped:
        st.button(f"Bring back {len(skipped):,} skipped", on_click=skipped.clear)
    else:
        page_button("Triage", "See what to distrust", primary=True)

with side:
    counts = status.counts
    st.markdown(
        f"**{queue.reviewed:,} reviewed**, {queue.random:,} of them drawn at random. The study has "
        f"{counts.hallucinated:,} hallucinated, {counts.genuine:,} genuine and "
        f"{counts.unlabelled:,} unlabelled."
    )
    jobs.job_panel(status)
    idle = not (status.job and status.job.active)
    if scored.can_fit(status):
        fresh = status.state("fit") == status.state("scores") == "current"
        if st.button(
            "Refit", type="primary", icon=":material/refresh:", disabled=fresh or not idle
        ):
            jobs.start_job(study, "fit", "--score")
    else:
        st.caption(f"A detector can be fitted once each class has {MIN_PER_CLASS} labels.")
        if status.state("scores") == "missing" and counts.responses:
            tip = "Until then the order is random."
            if st.button("Score on the evidence", help=tip, disabled=not idle):
                jobs.start_job(study, "score")
    if status.state("fit") != "missing":
        curve = cached(review.learning_curve, study)
        st.markdown(f"**Would more labels help?** {review.learning_finding(curve)}")
        if len(curve) > 1:
            from hallu.charts.audit import learning

            draw(learning, pd.DataFrame(curve))
            with st.expander("The curve's figures"):
                show_table(pd.DataFrame(curve), "learning-curve")
