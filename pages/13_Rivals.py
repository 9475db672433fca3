"""The paper's Table 4, with every method run on the same responses."""

import streamlit as st

from hallu.charts import rivals as charts
from hallu.detection.protocol import MIN_AUDITED_PER_CLASS
from hallu.studies.rivals.results import stored_comparison
from hallu.ui.shell import scaffold
from hallu.ui.shell.caching import cached
from hallu.ui.shell.navigation import page_button
from hallu.ui.shell.text import plain
from hallu.ui.views import rivals as view
from hallu.ui.widgets.drawing import draw

status = scaffold.setup("Rivals", opens_on="facts")
if min(status.counts.hallucinated, status.counts.genuine) < MIN_AUDITED_PER_CLASS:
    st.info(f"A comparison needs {MIN_AUDITED_PER_CLASS} labelled responses of each class.")
    page_button("Review", "Label responses", primary=True)
    st.stop()
comparison = cached(stored_comparison, status.study)
view.offer_to_run(status, comparison)
if comparison is None:
    st.stop()

scaffold.lead(comparison.findings[0])
for finding in comparison.findings[1:]:
    st.markdown(finding)
draw(charts.quality_against_cost, charts.points(comparison.table))
view.show_methods(comparison)
st.caption(plain(" ".join(comparison.notes)))
view.offer_another_run(status, comparison)
