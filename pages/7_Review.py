"""Label responses one at a time, in the order that teaches the detector most."""

import streamlit as st

from hallu.ui.shell import scaffold
from hallu.ui.shell.feedback import reporting
from hallu.ui.views import review
from hallu.ui.widgets import scored

status = scaffold.setup("Review", opens_on="facts")
scored.require_responses(status)
sitting = review.sitting_at(status.study)

work, side = st.columns([2, 1], gap="large")
with side:
    order, marks = review.pick_options()
with reporting():
    queue = sitting.look(order)
with work:
    review.show_turn(sitting, queue, marks=marks)
with side:
    review.show_progress(status, queue)
    review.show_learning(status)
review.show_own_labels(status.study)
