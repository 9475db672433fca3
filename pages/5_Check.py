"""One response: its verdict, the reasons, and what the verdict is worth."""

import streamlit as st

from hallu.detection.result import DEFAULT_ERROR_RATE
from hallu.ui.shell import scaffold
from hallu.ui.shell.feedback import reporting
from hallu.ui.views import check_result
from hallu.ui.views.check_form import check_form
from hallu.ui.widgets import jobs
from hallu.ui.widgets.cells import pick_cell

status = scaffold.setup("Check", opens_on="facts")
study = status.study
fitted, analysed = (status.state(kind) != "missing" for kind in ("fit", "grid"))
if status.counts.hallucinated and status.counts.genuine:
    jobs.result_ready(status, "fit")
elif not fitted:
    st.info("This study has no detector, so a response is scored on the evidence that you give.")

inputs, answer = st.columns(2, gap="large")
with inputs:
    entry = check_form(status)
    error_rate = DEFAULT_ERROR_RATE
    if fitted:
        error_rate = st.select_slider(
            "Verdicts that may be wrong",
            (0.01, 0.02, 0.05, 0.1, 0.2, 0.3),
            DEFAULT_ERROR_RATE,
            "{:.0%}".format,
            help="The lower this is, the more often the answer is unsure.",
            key="error_rate",
            persist_state="session",
        )
if entry is None:
    answer.info(
        "Paste a response or try an example. The question, and any evidence, make the verdict "
        "worth more. The first check loads the models, which takes a while."
    )
    st.stop()

reasons = st.container()
cell = None
if analysed:
    st.divider()
    scaffold.lead("The paper's method")
    cell = pick_cell(study)

with answer, reporting(), st.spinner("Checking"):
    # Imported only now, because they take longer to load than the empty page to draw.
    from hallu.detection.cases import typed_case
    from hallu.studies.fitting import check

    case = typed_case(
        entry.response, entry.question, entry.reference, entry.context, entry.sample_list
    )
    choices = check.Choices(
        detector="combined",
        error_rate=error_rate,
        **(cell._asdict() if cell else {}),
    )
    [checked] = check.check(study, [case], choices)
    explained = checked.explanation

with answer:
    check_result.show_verdict(explained, case.response)
with reasons:
    check_result.show_says(explained)
if checked.paper:
    check_result.show_paper(study, checked.paper, case.response)
