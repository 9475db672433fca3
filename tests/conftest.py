import os
import shutil
import sys

import pytest

from benchmarks.servers import dashboard
from hallu import Workspace
from hallu.paths import APP_FOLDER
from hallu.store import meta
from hallu.store.database import Database
from hallu.studies.intake import transfer

BROWSERS = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test touches the user's workspace."""
    folder = tmp_path / "home"
    monkeypatch.setenv("HALLU_HOME", str(folder))
    return folder


@pytest.fixture
def db(home):
    return Database(home)


def without_bundled(home):
    """A workspace that acts as if the user had deleted the bundled studies, in any process."""
    with Database(home).write() as tx:
        for name in transfer.bundled():
            meta.note_bundled(tx, name)
    return Workspace(home)


@pytest.fixture
def empty(home):
    return without_bundled(home)


@pytest.fixture
def cli(monkeypatch, capsys):
    """`cli("studies", exit_code=0)` runs a command in this process, and gives `.out` and `.err`."""
    from hallu.cli import main

    def run(*arguments, exit_code=0):
        monkeypatch.setattr(sys, "argv", ["hallu", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        assert ended.value.code == exit_code, printed.err
        return printed

    return run


@pytest.fixture
def cheap_scorers(monkeypatch):
    """Every detector reads sources and samples with stand-ins that need no model."""
    from tests.cheap_scorers import Numbers, Samples

    monkeypatch.setattr("hallu.detection.scorers.installed", lambda: (Numbers(), Samples()))


@pytest.fixture
def no_models(monkeypatch):
    """Shared words stand in for the models, and for the scorers that need no labels."""
    from tests import overlap

    overlap.install(monkeypatch)


@pytest.fixture(scope="session")
def quiz_file(tmp_path_factory):
    from tests.quiz import quiz

    workspace = without_bundled(tmp_path_factory.mktemp("quiz"))
    study = workspace.import_table("quiz", quiz())
    study.fit(score=True)
    study.audit()
    return workspace._db.path


@pytest.fixture
def fitted(home, quiz_file):
    """A copy of a small study of capitals: analysed, fitted, scored and audited."""
    home.mkdir(exist_ok=True)
    shutil.copy(quiz_file, home)
    return Workspace(home).study("quiz")


@pytest.fixture
def open_page(home):
    """`open_page("Grid", study="cutoff")` runs a page as a deep link would, in an AppTest.

    It fails if the page raises. Later runs are the test's to check: `assert not page.exception`.
    """
    import streamlit as st
    from streamlit.testing.v1 import AppTest

    from hallu.ui.shell.navigation import PAGES

    # The cache lasts as long as the process, and may hold a detector with another test's scorers.
    st.cache_resource.clear()

    def open_it(title, **query):
        page = AppTest.from_file(str(APP_FOLDER / "app.py"), default_timeout=60)
        page.switch_page(PAGES[title].script)
        page.query_params.update({name: str(value) for name, value in query.items()})
        page.run()
        assert not page.exception
        return page

    return open_it


@pytest.fixture(scope="session")
def chromium():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        reason = f"The browser tests need one of these on PATH: {', '.join(BROWSERS)}"
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
    return path


@pytest.fixture
def server(chromium, home):
    """The address of a fresh dashboard on the test's workspace."""
    with dashboard(home) as address:
        yield address


@pytest.fixture
def tab(chromium, server):
    """A Playwright page at laptop size, on the dashboard: `tab.goto("/Grid?study=cutoff")`."""
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(base_url=server, viewport={"width": 1366, "height": 768})
        page.set_default_timeout(60_000)
        yield page
        browser.close()
