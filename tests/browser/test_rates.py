"""The Rates page in a real browser."""

import re

import numpy as np
from playwright.sync_api import expect

from tests.cheap_scorers import two_versions


def test_from_the_rate_to_the_worse_answers_and_more_labels(empty, cheap_scorers, no_models, tab):
    rows = two_versions()
    rows.loc[np.random.default_rng(0).permutation(80)[:50], "label"] = np.nan
    empty.import_table("logs", rows).score()

    tab.goto("/Rates")
    expect(tab.get_by_role("heading", name="By the detector's estimate")).to_be_visible()
    expect(tab.get_by_role("heading", name="v2 hallucinates more than v1")).to_be_visible()
    expect(tab.get_by_role("heading", name="12 answers got worse")).to_be_visible()
    expect(tab.locator("mark").first).to_have_text("1956")
    by_group, over_time = (tab.get_by_test_id("stVegaLiteChart").nth(n) for n in (0, 1))
    expect(by_group.locator(".mark-rule.role-mark line")).to_have_count(2)
    expect(over_time.locator(".mark-rule.role-mark line")).to_have_count(10)

    tab.get_by_text("The imported labels are a random sample").click()
    expect(tab.get_by_text("It combines 30 labels drawn at random")).to_be_visible()
    tab.get_by_role("button", name=re.compile("Label .*at random")).click()
    expect(tab.get_by_role("heading", name="Is this response hallucinated?")).to_be_visible()
    expect(tab.get_by_role("radio", name="At random")).to_be_checked()
