"""The Audit page."""

from collections.abc import Sequence

import streamlit as st

from hallu.audit.findings import Finding
from hallu.charts import audit as charts
from hallu.detection.protocol import MIN_AUDITED_PER_CLASS
from hallu.studies.fitting.audit_results import Audit
from hallu.studies.labelling.review import can_audit
from hallu.studies.status import Status
from hallu.ui.shell.navigation import page_button
from hallu.ui.shell.text import plain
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


def require_labels(status: Status) -> None:
    counts = status.counts
    if can_audit(status):
        return
    st.info(
        f"An audit needs {MIN_AUDITED_PER_CLASS} labelled responses of each class. This study has "
        f"{counts.hallucinated:,} hallucinated and {counts.genuine:,} genuine"
        + ("." if counts.unlabelled else ", and none is left to label.")
    )
    if counts.unlabelled:
        page_button("Review", "Label responses", primary=True)
    else:
        page_button("Data", "Import more responses", primary=True)
    st.stop()


def show_findings(findings: Sequence[Finding]) -> None:
    st.markdown("  \n".join(f"{ICONS[each.tone]} {plain(each.text)}" for each in findings))


def show_protocol(audit: Audit, protocol: str) -> None:
    own = audit.under(protocol)
    st.caption(
        f"{PROTOCOLS[protocol]} Everything is refitted in each of five folds, and intervals "
        "come from resampling questions."
    )
    columns = st.columns(3 if len(own.calibration) else 2)
    with columns[0]:
        draw(charts.intervals, own.table, name=f"auroc-{protocol}")
    with columns[1]:
        draw(charts.roc, *charts.drawn_curves(own.roc), name=f"roc-{protocol}")
    if len(own.calibration):
        with columns[2]:
            draw(charts.calibration, own.calibration, name=f"calibration-{protocol}")
    every_interval = st.toggle("Show every interval", key="every_interval")
    hidden = dict.fromkeys(["protocol", *([] if every_interval else ENDS)])
    caption = f"Detectors and controls on {protocol} questions."
    show_table(own.table, f"audit-{protocol}", columns=hidden, latex=caption)
    if len(own.per_model):
        st.markdown("**Within each model's responses**, where recognising the model is no help")
        show_table(own.per_model, f"audit-per-model-{protocol}", columns=hidden)
