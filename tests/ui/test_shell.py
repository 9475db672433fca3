import subprocess
import sys

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from streamlit.testing.v1 import AppTest

from hallu.jobs import tracking
from hallu.paths import APP_FOLDER
from hallu.store import jobs, studies
from hallu.studies.analysis.grid import summary
from hallu.studies.intake.listing import flat_responses
from hallu.ui.shell import caching
from hallu.ui.shell.text import duration, plain

PAGES = ("Overview", "Generate", "Distributions", "Grid")
MARKDOWN_NAME = "**bold** ![pic](x.png) <b>$x$</b>"


def url(page):
    return {
        name: value if isinstance(value, str) else value[0]
        for name, value in page.query_params.items()
    }


@pytest.mark.parametrize("title", ["Overview", "Distributions", "Grid"])
def test_an_empty_workspace_offers_the_way_to_a_first_study(empty, open_page, title):
    page = open_page(title)
    assert "no studies yet" in page.info[0].value
    next(b for b in page.button if b.label == "Generate responses").click().run()
    assert page.title[0].value == "Generate"


@pytest.mark.parametrize("title", PAGES)
def test_a_name_that_is_markdown_never_reaches_the_page_as_markdown(bundled, open_page, title):
    study = bundled.study("cutoff")
    study.rename(MARKDOWN_NAME)
    with study._record.db.write() as tx:
        jobs.begin(tx, study._record.id, "generate", [])
        jobs.set_state(tx, study._record.id, "failed", f"No model for {MARKDOWN_NAME}")
    page = open_page(title, study=MARKDOWN_NAME)
    assert page.selectbox(key="study_picker").value == MARKDOWN_NAME
    kinds = (page.markdown, page.caption, page.header, page.subheader, page.error, page.info)
    shown = " ".join(element.value for kind in kinds for element in kind)
    assert "![pic]" not in shown
    assert (plain(MARKDOWN_NAME) in shown) == (title in ("Overview", "Generate"))


@pytest.mark.parametrize(
    "text",
    [MARKDOWN_NAME, "# title", "- item", "1. item", "a_b_ `c` \\* &amp; ~~d~~", "[a](http://b.c)`"],
)
def test_plain_text_renders_as_itself(text):
    [opening, inline, _] = MarkdownIt("commonmark").enable("strikethrough").parse(plain(text))
    assert opening.type == "paragraph_open"
    assert {token.type for token in inline.children} <= {"text", "code_inline"}
    assert "".join(token.content for token in inline.children) == text


def test_durations_read_naturally():
    assert [duration(s) for s in (0.2, 45, 150.1, 3599, 7500)] == [
        *("1 s", "45 s", "3 min", "1 h 0 min", "2 h 5 min")
    ]


def test_a_page_opens_on_its_own_study_at_the_cell_chosen_on_training_data(bundled, open_page):
    r, n, p = summary(bundled.study("cutoff")._record).default_cell
    assert url(open_page("Grid")) == {
        "study": "cutoff", "r": f"{r}", "n": f"{n}", "p": f"{p:g}", "metric": "accuracy"
    }  # fmt: skip


def test_a_link_opens_the_same_view_however_it_spells_a_value(bundled, open_page):
    page = open_page("Grid", study="cutoff", r="06", n=3, p="1.0", metric="F1")
    assert url(page) == {"study": "cutoff", "r": "6", "n": "3", "p": "1", "metric": "f1"}
    page.button_group(key="metric").set_value("auroc").run()
    page.button_group(key="cell_n").set_value("7").run()
    assert (url(page)["metric"], url(page)["p"], len(page.toast)) == ("auroc", "1", 0)


def test_choices_carry_across_pages_until_the_study_changes(bundled, open_page):
    page = open_page("Distributions", study="facts", r=6, n=2, p=1)
    page.button_group(key="cell_n").set_value("7").run()
    page.switch_page("app.py").run()
    page.switch_page("pages/4_Grid.py").run()
    assert url(page) == {"study": "facts", "r": "6", "n": "7", "p": "1", "metric": "accuracy"}

    page.selectbox(key="study_picker").select("cutoff").run()
    default = summary(bundled.study("cutoff")._record).default_cell
    assert (url(page)["study"], url(page)["n"]) == ("cutoff", str(default.n))


def test_a_stale_link_falls_back_and_keeps_what_is_valid(bundled, open_page):
    default = summary(bundled.study("cutoff")._record).default_cell
    page = open_page("Distributions", study="cutoff", r="banana", n=3, p=-1)
    assert url(page) == {"study": "cutoff", "r": f"{default.r}", "n": "3", "p": f"{default.p:g}"}
    assert "banana" in page.toast[0].value
    page = open_page("Grid", study="gone")
    assert url(page)["study"] == "cutoff"
    assert "no study named gone" in page.toast[0].value


def test_a_cached_read_lasts_until_the_next_write(unanalysed, empty):
    study = studies.get(caching.database(), "raw")
    first = caching.cached(flat_responses, study)
    assert caching.cached(flat_responses, study) is first
    empty.import_table("raw", pd.DataFrame({"response": ["One more."]}))
    assert len(caching.cached(flat_responses, study)) == len(first) + 1


def test_a_running_job_shows_its_pace_and_can_be_cancelled(unanalysed, open_page):
    study = unanalysed._record
    with tracking.running(study, "analyze"):
        with study.db.write() as tx:
            jobs.advance(tx, study.id, "Embedding", 100, 400, 2.5)
        page = open_page("Grid")
        assert page.get("progress")[0].proto.text == "Embedding: 100 of 400"
        assert any("2.5 a second, about 2 min left" in caption.value for caption in page.caption)
        next(button for button in page.button if button.label == "Cancel").click().run()
        with study.db.read() as tx:
            assert tracking.latest(study, tx).state == "cancelling"


def test_a_dead_job_shows_as_interrupted_and_resumes_as_it_was_run(unanalysed, open_page, launched):
    study = unanalysed._record
    with study.db.write() as tx:
        jobs.begin(tx, study.id, "analyze", ["--add-p", "3.0"])
    page = open_page("Overview")
    assert "Analysis was interrupted" in page.warning[0].value
    next(button for button in page.button if button.label == "Resume").click().run()
    assert launched == [("raw", "analyze", "--add-p", "3.0")]


def test_errors_and_warnings_become_messages():
    def script():
        import streamlit as st

        from hallu import HalluError, progress
        from hallu.ui.shell.feedback import reporting

        with reporting():
            progress.warn("Cut short.")
            progress.warn("Cut short.")
            raise HalluError("No *such* model.")
        st.text("unreached")

    page = AppTest.from_function(script, default_timeout=60).run()
    assert [warning.value for warning in page.warning] == ["Cut short."]
    assert page.error[0].value == r"No \*such\* model."
    assert not page.text
    assert not page.exception


def test_a_long_table_is_sent_a_page_at_a_time():
    def script():
        import pandas as pd

        from hallu.ui.widgets.tables import show_table

        show_table(pd.DataFrame({"auroc": range(1200)}), "long")

    page = AppTest.from_function(script, default_timeout=60).run()
    assert "Higher is better" in page.dataframe[0].proto.columns
    assert len(page.dataframe[0].value) == 500
    page.session_state["page_long_1200"] = 3
    assert list(page.run().dataframe[0].value["auroc"]) == list(range(1000, 1200))


def test_drawing_the_pages_loads_no_heavy_library(bundled):
    script = """
import sys
from streamlit.testing.v1 import AppTest
from hallu.ui.views import capacity
from hallu.ui.shell.navigation import PAGES

capacity.run_probe = lambda plan: {"device": "CPU", "footprints": [], "faults": []}
page = AppTest.from_file(sys.argv[1], default_timeout=60)
for each in PAGES.values():
    assert not page.switch_page(each.script).run().exception
print(sorted({"torch", "transformers", "numba", "scipy", "sklearn"} & sys.modules.keys()))
"""
    command = [sys.executable, "-c", script, str(APP_FOLDER / "app.py")]
    assert subprocess.check_output(command, text=True).strip() == "[]"
