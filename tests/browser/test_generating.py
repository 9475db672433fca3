"""The Generate page in a real browser, with real jobs and a fake server."""

import pytest
from playwright.sync_api import expect

from tests.generation import hosted


@pytest.fixture
def fake():
    def behave(request):
        if request["model"] != "right":
            return hosted.error(404, "There is no such model.")
        return hosted.error(400, "Filtered.") if "Rude" in hosted.prompt_of(request) else None

    with hosted.serving() as running:
        running.behave = behave
        yield running


def enter(tab, label, value, role="textbox"):
    field = tab.get_by_role(role, name=label, exact=True)
    field.fill(value)
    field.press("Enter")


def go(tab, title):
    tab.get_by_test_id("stSidebar").get_by_role("link", name=title).click()
    expect(tab.get_by_role("heading", name=title, exact=True)).to_be_visible()


def test_a_failed_generation_is_corrected_and_resumed(empty, fake, tab, tmp_path):
    (tmp_path / "questions.csv").write_text("question,reference\nRude?,No\nCapital?,Paris\n")
    tab.goto("/Generate")
    tab.get_by_text("One model, with reference answers").click()
    expect(tab.get_by_text("120 questions")).to_be_visible()
    tab.get_by_text("A server", exact=True).click()
    enter(tab, "Model's server", fake.url)
    enter(tab, "Samples", "3", "spinbutton")
    tab.locator("input[type=file]").set_input_files(tmp_path / "questions.csv")
    expect(tab.get_by_text("2 questions × 3 samples")).to_be_visible()

    # The table is a canvas: this is its second row's question.
    tab.get_by_test_id("stDataFrame").dblclick(position={"x": 120, "y": 88})
    tab.locator("#portal textarea").fill("Edited?")
    tab.keyboard.press("Enter")
    expect(tab.get_by_test_id("stDataFrame").locator("td", has_text="Edited?")).to_be_attached()
    tab.wait_for_timeout(1500)
    go(tab, "Data")
    go(tab, "Generate")
    expect(tab.get_by_text("2 questions × 3 samples")).to_be_visible()

    start = tab.get_by_role("button", name="Start", exact=False).last
    start.click()
    tab.wait_for_timeout(600)
    tab.mouse.down()
    tab.mouse.up()
    expect(tab.get_by_text("There is no such model.")).to_be_visible()
    assert [study.name for study in empty.studies()] == ["facts-1"]

    tab.reload()
    expect(tab.get_by_role("textbox", name="Model's server")).to_have_value(fake.url)
    enter(tab, "Model", "right")
    tab.get_by_role("button", name="Resume").click()
    expect(tab.get_by_text("Analysis failed.")).to_be_visible()
    expect(tab.get_by_text("facts-1 has 3 of its 6 responses; 3 skipped.")).to_be_visible()
    expect(tab.get_by_role("button", name="Ask for them again")).to_be_visible()
    assert list(empty.study("facts-1").responses()["question"]) == ["Edited?"] * 3
