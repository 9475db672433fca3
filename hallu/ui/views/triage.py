"""The Triage page: what reading catches, each model's rate, and scoring another file."""

from pathlib import Path

import streamlit as st

from hallu.charts import rates as rate_charts
from hallu.charts import responses as charts
from hallu.corpus import reading
from hallu.studies.intake import ingest
from hallu.studies.labelling.catching import Catch
from hallu.studies.labelling.triage import Ranking, names_a_model
from hallu.studies.rates import rates
from hallu.studies.status import Status
from hallu.ui.shell import navigation
from hallu.ui.shell.caching import cached
from hallu.ui.shell.feedback import reporting
from hallu.ui.shell.text import plain
from hallu.ui.widgets import jobs
from hallu.ui.widgets.drawing import draw
from hallu.ui.widgets.table_form import free_name, read_upload

MAX_MODELS = 6


def show_catch(status: Status, catch: Catch, read: int) -> None:
    st.markdown("**What reading from the top catches**", help="The diagonal is reading at random.")
    if catch.basis != "nothing":
        draw(charts.catch, catch.curve, read / 100, status.counts.labels_name_the_model)
    st.caption(catch.method)
    if status.counts.unlabelled:
        navigation.link("Review", "Label responses")


def show_verdicts(ranking: Ranking) -> None:
    st.markdown("**Verdicts**")
    with st.container(horizontal=True, gap="medium"):
        for verdict, count in ranking.judge.verdicts.items():
            st.metric(verdict.capitalize(), f"{count:,}", width="content")


def show_rates(status: Status, ranking: Ranking) -> None:
    if names_a_model(status, ranking):
        return
    found = cached(rates, status.study, "model")
    st.markdown(f"**How often it hallucinates.** {plain(found.headline())}")
    models = found.table()[1:].dropna(subset="rate")
    if len(models) > 1:
        draw(rate_charts.by_group, models.nlargest(MAX_MODELS, "responses"), name="rate-by-model")
    st.caption(plain(found.notes()[0]))
    navigation.link("Rates", "The rates in full")


def score_another_file(status: Status) -> None:
    study, fitted = status.study, status.state("fit") != "missing"
    detector = "this study's detector" if fitted else "the ready-made detector"
    with st.expander(f"Score another file with {detector}", icon=":material/upload_file:"):
        upload = st.file_uploader("A table or a log of responses", type=list(reading.SUFFIXES))
        if upload is None:
            return
        with reporting(stop=False):
            rows = read_upload(upload)
            if rows is None:
                return
            name = st.text_input("As the new study", free_name(Path(upload.name).stem)).strip()
            if st.button("Score the file", type="primary"):
                added = ingest.import_for_scoring(study, name, rows)
                jobs.start_job(added, "score", *["--using", study.name] * fitted)
