"""What a user waits for: commands, a warm check, and pages in a real browser."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, sync_playwright

from benchmarks import servers
from benchmarks.measuring import Row, median_seconds, row, show, time_command
from benchmarks.synthetic import scored_study
from hallu import Workspace
from hallu.detection.claims.sentences import opening, word_count
from hallu.ui.shell.navigation import PAGES

REPEATS = 5
LARGE = 100_000
IDLE = '[data-testid="stApp"][data-test-script-state="notRunning"]'
LARGE_PAGES = ("Overview", "Explore", "Review", "Triage")


def run() -> list[Row]:
    with TemporaryDirectory() as folder:
        workspace = Workspace(folder)
        rows = [
            row(f"hallu {command}", "hallu", time_command(workspace.home, command, REPEATS)[0])
            for command in ("--help", "studies")
        ]
        return [*rows, warm_check(workspace), *pages(workspace)]


def warm_check(workspace: Workspace) -> Row:
    """Every repeat has a new question, response and samples, so nothing is remembered."""
    responses = workspace.study("cutoff").responses()
    study = workspace.study("facts")
    groups = iter(responses.groupby("question", sort=False)["response"])

    def check() -> None:
        question, texts = next(groups)
        response, *samples = (opening(" ".join(texts.iloc[i::6]), 100) for i in range(6))
        assert word_count(response) == 100
        study.check(response, question=str(question), samples=samples)

    check()
    return row("A warm check of 100 words with 5 samples", "combined", median_seconds(check, 9))


def pages(workspace: Workspace) -> Iterator[Row]:
    with dashboard(workspace.home) as tab:
        for title in PAGES:
            yield opening_row(tab, title, "")
        for title in ("Distributions", "Grid"):
            visit(tab, title, "")
            change = partial(pick_next, tab, cycle(["9", "8", "7"]))
            yield row(f"Change n on {title}", "Chromium", median_seconds(change, 9))
        scored_study(workspace._db, "large", LARGE)
        for title in LARGE_PAGES:
            yield opening_row(tab, title, "large") | {"implementation": f"{LARGE:,} synthetic"}


def opening_row(tab: Page, title: str, study: str) -> Row:
    open_it = partial(visit, tab, title, study)
    first = median_seconds(open_it, 1)
    return row(
        f"Open {title}", "Chromium", median_seconds(open_it, 3), f"first visit {first:.2f} s"
    )


def visit(tab: Page, title: str, study: str) -> None:
    """A full load, until the script has run to its end."""
    tab.goto(f"/{'' if title == 'Overview' else title}{f'?study={study}' if study else ''}")
    tab.get_by_role("heading", name=title, exact=True).wait_for()
    tab.wait_for_function(f"document.querySelector('{IDLE}')")


def pick_next(tab: Page, values: Iterator[str]) -> None:
    n = next(values)
    tab.locator(".st-key-cell_n").get_by_text(n, exact=True).dispatch_event("click")
    shown = f"document.querySelector('[data-testid=stMain]').textContent.includes('n\xa0=\xa0{n},')"
    tab.wait_for_function(
        f"location.search.includes('n={n}') && {shown} && document.querySelector('{IDLE}')"
    )


@contextmanager
def dashboard(home: Path) -> Iterator[Page]:
    with servers.dashboard(home) as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser.new_page(base_url=address)


if __name__ == "__main__":
    show(run())
