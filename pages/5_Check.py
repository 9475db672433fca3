"""One response: its verdict, the wrong words, and the evidence against them."""

import streamlit as st

from hallu.studies.fitting import check
from hallu.ui.shell import scaffold
from hallu.ui.shell.feedback import reporting
from hallu.ui.views import check_detector, check_form, check_judge, check_result
from hallu.ui.widgets import jobs
from hallu.ui.widgets.cells import pick_cell

status = scaffold.setup("Check", opens_on="facts", needs_study=False)
inputs, answer = st.columns((2, 3), gap="medium")
with answer:
    options = st.container(horizontal=True, vertical_alignment="center")
    with options:
        status = check_detector.pick_detector(status)
study = status.study if status else None
fitted = status is not None and status.state("fit") != "missing"
analysed = status is not None and status.state("grid") != "missing"
with options:
    multilingual = status is None and check_detector.pick_multilingual()
    reader = check_detector.pick_reader(status)
    error_rate = check_detector.pick_error_rate()
    judge = check_judge.pick_judge()
with inputs:
    if study and analysed:
        check_form.offer_test_responses(study)
    entry = check_form.check_form(study)
with answer:
    if status and status.counts.hallucinated and status.counts.genuine:
        jobs.result_ready(status, "fit")
    if entry is None:
        check_result.show_invitation()
        st.stop()

details = st.container()
cell = None
if study and analysed:
    st.divider()
    scaffold.lead("The paper's method")
    cell = pick_cell(study)

with answer, reporting(), st.spinner("Checking. The first check loads the models."):
    case = entry.case()
    if study:
        paper_alone = analysed and not (fitted or reader or {*case.evidence} - {"question"})
        choices = check.Choices(
            detector="paper" if paper_alone else "combined",
            error_rate=error_rate,
            paper=analysed,
            reader=reader,
            judge=None if paper_alone else judge,
            **(cell._asdict() if cell else {}),
        )
        [checked] = check.check(study, [case], choices)
    else:
        detector = check_detector.ready_made(multilingual)
        choices = check.Choices(error_rate=error_rate, paper=False, reader=reader, judge=judge)
        [checked] = check.check_without_study(detector, [case], choices)

with answer:
    check_result.show_verdict(checked.explanation, case)
    if study is None and not multilingual:
        check_detector.offer_multilingual(case)
    check_result.show_evidence(checked.explanation, case)
with details, reporting():
    check_result.show_scorers(checked)
    if study and fitted and case.scorable:
        check_result.show_nearest(study, case)
if study and checked.paper:
    check_result.show_paper(study, checked.paper, case.response)
