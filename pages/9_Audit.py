"""Is the result real? Sentences first, with the numbers under them."""

import streamlit as st

from hallu.studies.fitting.audit_results import stored_audit
from hallu.ui.shell import scaffold
from hallu.ui.shell.caching import cached
from hallu.ui.shell.navigation import page_button
from hallu.ui.shell.text import plain
from hallu.ui.views import audit as view
from hallu.ui.widgets import jobs

status = scaffold.setup("Audit", opens_on="facts")
view.require_labels(status)
jobs.result_ready(status, "audit")
audit = cached(stored_audit, status.study)
if audit is None:
    st.stop()

scaffold.lead(plain(audit.findings[0].text))
view.show_findings(audit.findings[1:])

tabs = st.tabs(
    [f"On {name} questions" for name in audit.protocols], key="protocol", on_change="rerun"
)
for tab, protocol in zip(tabs, audit.protocols, strict=True):
    if tab.open:
        with tab:
            view.show_protocol(audit, protocol)

scaffold.lead("The paper's grid")
view.show_findings(audit.paper)
page_button("Grid", "See the grid")
