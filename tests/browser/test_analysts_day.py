"""The whole loop in a real browser, with real background jobs."""

import re

from playwright.sync_api import expect

from tests.quiz import quiz


def go(tab, title):
    tab.get_by_test_id("stSidebar").get_by_role("link", name=title).click()
    expect(tab.get_by_role("heading", name=title, exact=True)).to_be_visible()


def test_import_label_fit_audit_triage_and_report(empty, tab, tmp_path):
    rows = quiz()[:36]
    rows.drop(columns="label").to_csv(tmp_path / "answers.csv", index=False)

    tab.goto("/Data")
    tab.locator("input[type=file]").first.set_input_files(tmp_path / "answers.csv")
    tab.get_by_role("button", name=re.compile("Import$")).click()
    expect(tab.get_by_text("Added 36 responses")).to_be_visible()

    go(tab, "Review")
    for done in range(36):
        expect(tab.get_by_text(f"{done} reviewed", exact=True)).to_be_visible()
        expect(tab.get_by_test_id("stApp")).to_have_attribute(
            "data-test-script-state", "notRunning"
        )
        expect(tab.get_by_role("button", name="Skip")).to_be_enabled()
        shown = tab.locator(".st-key-under_review").get_by_text(re.compile(r"^response \d+$"))
        tab.keyboard.press("h" if rows["label"][int(shown.inner_text().split()[1])] else "g")
    expect(tab.get_by_text("36 reviewed", exact=True)).to_be_visible()
    assert list(empty.study("answers").responses()["label"]) == list(rows["label"])

    tab.get_by_role("button", name="Refit").click()
    expect(tab.get_by_text("Would more labels help?")).to_be_visible(timeout=240_000)

    go(tab, "Audit")
    tab.get_by_role("button", name="Run the audit").click()
    expect(tab.get_by_role("heading", name="the combined detector scores")).to_be_visible(
        timeout=240_000
    )

    go(tab, "Triage")
    expect(
        tab.get_by_role("heading", name=re.compile(r"top 10% \(4 responses\) catches \d+% of"))
    ).to_be_visible()

    expect(tab.locator(".mark-line.role-mark path")).to_have_count(1)

    go(tab, "Explore")
    expect(tab.get_by_role("heading", name="36 responses")).to_be_visible()
    expect(tab.locator(".mark-symbol.role-mark path")).to_have_count(36)

    go(tab, "Report")
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Download the report").click()
    assert "The riskiest responses" in download.value.path().read_text(encoding="utf-8")
