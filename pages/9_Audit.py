"""Is the result real? Sentences first, with the numbers under them."""

import streamlit as st

from hallu.audit.findings import Finding
from hallu.charts import audit as charts
from hallu.detection.protocol import MIN_AUDITED_PER_CLASS
from hallu.studies.fitting.audit_results import stored_audit
from hallu.ui.shell import scaffold
from hallu.ui.shell.caching import cached
from hallu.ui.shell.navigation import page_button
from hallu.ui.widgets import jobs
from hallu.ui.widgets.drawing import draw
from hallu.ui.widgets.tables import show_table

ICONS = {
    "good": ":green[:material/check_circle:]",
    "caution": ":yellow[:material/warning:]",
    "neutral": ":gray[:material/info:]",
}
PROTOCOLS = {
    "unseen": "Every question is held out whole, so the detector meets it for the first time.",
    "known": "The detector has seen other labelled responses to each question.",
}
ENDS = [
    f"{name}_{end}"
    for name in ("average_precision", "balanced_accuracy", "f1")
    for end in ("low", "high")
]


def show_findings(findings: list[Finding]) -> None:
    st.markdown("  \n".join(f"{ICONS[finding.tone]} {finding.text}" for finding in findings))


status = scaffold.setup("Audit", opens_on="facts")
if min(status.counts.hallucinated, status.counts.genuine) < MIN_AUDITED_PER_CLASS:
    st.info(f"An audit needs {MIN_AUDITED_PER_CLASS} labelled responses of each class.")
    page_button("Review", "Label responses", primary=True)
    st.stop()
jobs.result_ready(status, "audit")
audit = cached(stored_audit, status.study)
if audit is None:
    st.stop()

scaffold.lead(audit.findings[0].text)
show_findings(audit.findings[1:])

tabs = st.tabs(
    [f"On {name} questions" for name in audit.protocols], key="protocol", on_change="rerun"
)
for tab, protocol in zip(tabs, audit.protocols, strict=True):
    if not tab.open:
        continue
    own = audit.under(protocol)
    with tab:
        st.caption(
            f"{PROTOCOLS[protocol]} Everything is refitted in each of five folds, and intervals "
            "come from resampling questions."
        )
        columns = st.columns(3 if len(own.calibration) else 2)
        with columns[0]:
            draw(charts.intervals, own.table)
        with columns[1]:
            draw(charts.roc, *charts.drawn_curves(own.roc))
        if len(own.calibration):
            with columns[2]:
                draw(charts.calibration, own.calibration)
        every_interval = st.toggle("Show every interval", key="every_interval")
        hidden = dict.fromkeys(["protocol", *([] if every_interval else ENDS)])
        show_table(own.table, f"audit-{protocol}", columns=hidden)
        if len(own.per_model):
            st.markdown("**Within each model's responses**, where recognising the model is no help")
            show_table(own.per_model, f"audit-per-model-{protocol}", columns=hidden)

scaffold.lead("The paper's grid")
show_findings(audit.paper)
page_button("Grid", "See the grid")
