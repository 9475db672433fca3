"""The responses ranked by risk, what reading the top catches, and each model's rate."""

from pathlib import Path

import streamlit as st

from hallu.charts import responses as charts
from hallu.corpus import reading
from hallu.store import studies
from hallu.studies.intake import ingest
from hallu.studies.labelling import triage
from hallu.ui.shell import scaffold
from hallu.ui.shell.caching import cached
from hallu.ui.shell.feedback import reporting
from hallu.ui.shell.navigation import page_button
from hallu.ui.widgets import jobs, scored
from hallu.ui.widgets.drawing import draw
from hallu.ui.widgets.tables import download_csv, show_table
from hallu.ui.widgets.uploads import as_file

status = scaffold.setup("Triage", opens_on="facts")
study = status.study
rows = scored.open_scores(status)

if rows["score"].isna().all():
    st.info(
        "No response has samples, a reference or a source to be scored by. Label some, and a "
        "detector can be fitted."
    )
    page_button("Review", "Label responses", primary=True)
    st.stop()

answer = st.container()
percent = st.slider(
    "How much can you read?", 1, 100, 10, format="%d%%", key="percent", persist_state="session"
)
curve = triage.catch_curve(rows)
at = curve.iloc[percent]
with answer:
    scaffold.lead(triage.catch_finding(curve, percent))
    scored.show_source_of_scores(study)
    scaffold.identity_caveat(status)

catching, rating = st.columns(2, gap="large")
with catching:
    st.markdown("**What reading from the top catches**")
    if curve["caught"].notna().all():
        draw(charts.catch, curve, percent / 100)
        st.caption(
            f"Measured on {at['measured_on']:,.0f} labelled hallucinations, each scored without "
            "its own label. The diagonal is reading at random."
        )
    else:
        page_button("Review", "Label responses", key="label_for_curve")
with rating:
    st.markdown("**How often each model hallucinates**")
    rates = cached(triage.model_rates, study)
    if rates["rate"].notna().any():
        draw(charts.rates, rates.dropna().nlargest(12, "responses"))
    show_table(rates, "hallucination-rates", columns={"responses": None})
    if rates["rate"].isna().any():
        st.caption("A rate needs labels drawn at random, which the Review page collects.")

scaffold.lead("Read these first")
with st.container(horizontal=True, vertical_alignment="center"):
    st.caption(f"Down to a score of {at['threshold']:.2f}. The whole ranking:", width="content")
    download_csv(lambda: triage.for_reading(rows), "ranked")
scored.show_responses(study, rows[: int(at["responses"])], "read-first")

if status.state("fit") != "missing":
    with st.expander(
        "Score another file with this study's detector", icon=":material/upload_file:"
    ):
        upload = st.file_uploader("A table of responses", type=list(reading.SUFFIXES))
        if upload:
            name = st.text_input(
                "As the new study", Path(upload.name).stem[: studies.MAX_NAME_LENGTH]
            )
            if st.button("Score the file", type="primary"):
                with reporting(), as_file(upload.name, upload.getvalue(), "upload") as path:
                    added = ingest.import_for_scoring(study, name, path)
                jobs.start_job(added, "score", "--using", study.name)
