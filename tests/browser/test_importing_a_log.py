import json

from playwright.sync_api import expect

from hallu import Workspace

PASSAGES = ["The Lenne dam rises 40 m above the river.", "It is lit at night."]


def observations():
    for trace, answer in enumerate(["It is 40 m high.", "It is 90 m high.", None]):
        shared = {"traceId": f"t{trace}", "startTime": "2026-02-01T08:00:00Z", "version": "v2"}
        yield shared | {"id": f"find-{trace}", "type": "RETRIEVER", "output": PASSAGES}
        yield shared | {
            "id": f"reply-{trace}",
            "type": "GENERATION",
            "level": "DEFAULT" if answer else "ERROR",
            "input": [{"role": "user", "content": "How high is the dam?"}],
            "output": answer,
        }


def test_a_log_named_like_a_bundled_study_becomes_a_new_study(tab, tmp_path):
    (tmp_path / "facts.jsonl").write_text("\n".join(map(json.dumps, observations())))
    tab.goto("/Data")
    tab.locator("input[type=file]").set_input_files(tmp_path / "facts.jsonl")
    expect(tab.get_by_text("as Langfuse observations: 2 answers")).to_be_visible()
    expect(tab.get_by_text("Skipped 1 failed request")).to_be_visible()
    expect(tab.get_by_label("Into the study", exact=True)).to_have_value("facts-2")

    tab.get_by_role("button", name="Import", exact=False).last.click()
    expect(tab.get_by_text("Added 2 responses")).to_be_visible()
    rows = Workspace().study("facts-2").responses()
    assert list(rows["id"]) == ["reply-0", "reply-1"]
    assert set(rows["context"]) == {"\n\n".join(PASSAGES)}
    assert set(rows["version"]) == {"v2"}
