"""What only a browser shows: key presses, dragging, downloads, layout and colours."""

import re

from playwright.sync_api import expect

from tests.scored import tickets

CONTRAST = """button => {
  const luminance = colour => colour.match(/[\\d.]+/g).slice(0, 3)
    .map(value => value / 255)
    .map(value => value <= 0.03928 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4)
    .reduce((sum, value, at) => sum + value * [0.2126, 0.7152, 0.0722][at], 0.05);
  const style = getComputedStyle(button);
  return luminance(style.color) / luminance(style.backgroundColor);
}"""


def settle(tab):
    expect(tab.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def downloaded(tab, label):
    with tab.expect_download() as download:
        tab.get_by_test_id("stDownloadButton").get_by_text(label).first.click()
    return download.value.path().read_bytes()


def test_undo_takes_back_a_skip_and_an_older_label_can_be_corrected(empty, tab):
    study = tickets(empty)
    tab.goto("/Review?study=tickets")
    card = tab.locator(".st-key-under_review").get_by_text(re.compile(r"id T-\d+"))

    def press(key):
        before = card.inner_text()
        settle(tab)
        expect(tab.get_by_role("button", name="Skip")).to_be_enabled()
        tab.keyboard.press(key)
        expect(card).not_to_have_text(before)
        return before

    press("h")
    skipped = press("s")
    press("u")
    expect(card).to_have_text(skipped)
    assert list(study.responses()["label"].dropna()) == [1]

    tab.get_by_text("Correct an earlier label").click()
    tab.get_by_role("radio", name="Genuine").click()
    expect(tab.get_by_text("has 0 hallucinated, 1 genuine")).to_be_visible()


def test_a_box_on_the_map_shows_for_as_long_as_it_filters(empty, tab):
    tickets(empty)
    tab.goto("/Explore?study=tickets")
    expect(tab.locator(".mark-symbol.role-mark path")).to_have_count(6)
    area = tab.get_by_test_id("stVegaLiteChart").bounding_box()
    tab.mouse.move(area["x"] + 30, area["y"] + 70)
    tab.mouse.down()
    tab.mouse.move(area["x"] + 0.7 * area["width"], area["y"] + area["height"] - 30, steps=5)
    tab.mouse.up()
    expect(tab.get_by_role("heading", name="of 6 responses inside the box")).to_be_visible()

    tab.get_by_role("textbox", name="Search").fill("t-005")
    tab.keyboard.press("Enter")
    expect(tab.locator(".mark-symbol.role-mark path")).to_have_count(1)
    expect(tab.get_by_label("The box that filters the table")).to_be_visible()
    tab.get_by_role("button", name="Clear the box").click()
    expect(tab.get_by_role("heading", name="1 of 6 responses:")).to_be_visible()
    assert b"T-005" in downloaded(tab, "Download CSV")


def test_the_grid_fits_a_small_dark_window_and_gives_its_files(tab):
    tab.set_viewport_size({"width": 1024, "height": 900})
    tab.emulate_media(color_scheme="dark")
    tab.goto("/")
    assert tab.get_by_role("button", name="Check an answer").evaluate(CONTRAST) >= 4.5

    tab.goto("/Grid?study=cutoff&r=8&n=3&p=1.0")
    expect(tab.get_by_text(re.compile(r"Confusion matrix.*p\s=\s1$"))).to_be_in_viewport(ratio=1)
    expect(tab.get_by_text("Show the paper's figures")).to_be_in_viewport(ratio=1)
    tab.locator(".st-key-metric").get_by_text("AUROC").click()
    expect(tab).to_have_url(re.compile("metric=auroc"))
    settle(tab)
    assert b"r = 8, n = 3: 0." in downloaded(tab, "SVG")
    assert downloaded(tab, "PNG").startswith(b"\x89PNG")
    assert rb"\caption{AUROC by r and n, at p = 1: study cutoff.}" in downloaded(tab, "LaTeX")
