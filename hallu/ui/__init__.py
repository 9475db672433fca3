"""Shared Streamlit pieces. A page is put together from them like this:

    status = scaffold.setup("Grid", opens_on="cutoff")
    if not jobs.result_ready(status, "grid"):
        st.stop()
    cell = cells.pick_cell(status.study)
    with feedback.reporting():
        rows = caching.cached(mistakes, status.study, *cell)
    scaffold.lead(f"{text.plain(status.study.name)} has {len(rows)} mistakes.")
    tables.show_table(rows, "mistakes")

`drawing.draw` shows a chart; `choices.choose_study` switches the current study;
`navigation.page_button` opens another page.
"""
