"""A newcomer's first check, with the real models."""

from playwright.sync_api import expect

ANSWER = """Sure! Here is what I found:

## Opening hours
- The pool opens at **7 am** on weekdays.
- A day pass costs **€11**.

Let me know if you need more."""
SOURCE = "The pool opens at 7 am on weekdays.\n\nA day pass costs €6."


def check(tab, **fields):
    for name, text in fields.items():
        tab.get_by_role("textbox", name=name, exact=True).fill(text)
    tab.get_by_test_id("stFormSubmitButton").get_by_role("button", name="Check").click()


def verdict(tab, name):
    expect(tab.get_by_role("heading", level=2, name=name)).to_be_visible(timeout=240_000)


def test_the_wrong_words_are_marked_in_an_empty_workspace(empty, tab):
    tab.goto("/Check")
    check(tab, Response=ANSWER, Source=SOURCE)
    verdict(tab, "Hallucinated")
    expect(tab.locator(".answer li strong mark")).to_contain_text(["11"])
    expect(tab.locator(".answer li").first.locator("mark")).to_have_count(0)
    expect(tab.get_by_text("in passage 2")).to_be_visible()

    check(tab, Response=ANSWER.replace("€11", "€6"))
    verdict(tab, "Genuine")
    expect(tab.locator(".answer mark")).to_have_count(0)


def test_a_fitted_study_shows_the_paper_beside_its_verdict(fitted, tab):
    tab.goto("/Check")
    tab.get_by_text("Study: quiz").click()
    expect(tab.get_by_text("Try an example from the test set")).to_be_visible()
    check(tab, Question="What is the capital of Peru?", Response="Probably Osaka. <b>$x$</b>")
    verdict(tab, "Hallucinated")
    expect(tab.get_by_text("The paper's verdict")).to_be_visible()
    expect(tab.locator('mark[title="keyword"]').first).to_be_visible()
    expect(tab.get_by_test_id("stHtml").get_by_text("<b>$x$</b>")).to_be_visible()
