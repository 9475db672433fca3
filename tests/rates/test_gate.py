import json
import re
import sys
from xml.etree import ElementTree

import pytest

from hallu.paths import APP_FOLDER
from tests.cheap_scorers import answers, installed_in

pytestmark = pytest.mark.usefixtures("cheap_scorers")


@pytest.fixture
def saved(tmp_path):
    def save(name, rows):
        rows.to_csv(path := tmp_path / f"{name}.csv", index=False)
        return path

    return save


def test_a_rate_over_the_limit_fails_and_shows_the_wrong_words(cli, saved, home):
    path = saved("new", answers(20, wrong=[3, 4, 5, 6]))
    line, *worst = cli("gate", path, "--max-rate", 0.1, "--worst", 1, exit_code=1).out.splitlines()
    assert re.match(r"FAIL: an estimated 23% .* of 20 answers .* over the limit of 10%", line)
    assert worst == [
        "id a3: 95% likely to be hallucinated",
        "  Q: When did bridge 3 open?",
        "  A: Bridge 3 opened in 1956.",
        "  contradicted: “1956”, against “Bridge 3 opened in 1869.”",
        "And 3 more.",
    ]
    passed = cli("gate", path, "--max-rate", 0.3)
    assert passed.out.startswith("PASS")
    assert "leaves out the detector's own bias" in passed.err
    assert not home.exists()


@pytest.mark.parametrize(
    ("wrong", "exit_code"), [([0, 1], 0), ([], 0), ([0, 1, 2], 0), ([5, 6], 0), (range(9), 1)]
)
def test_only_a_significant_rise_over_the_baseline_fails(cli, saved, wrong, exit_code):
    old = saved("old", answers(30, wrong=[0, 1]))
    new = saved("new", answers(30, wrong=wrong)[::-1])
    printed = cli("gate", new, "--baseline", old, "--format=jsonl", exit_code=exit_code)
    row = json.loads(printed.out)
    assert row["passed"] == (not exit_code)
    assert row["difference"] == pytest.approx(0.905 * (len(wrong) - 2) / 30, abs=1e-3)
    assert "paired on 30 shared questions" in printed.err
    if exit_code:
        assert {answer["name"] for answer in row["worst"]}.isdisjoint({"id a0", "id a1"})


def test_refusing_everything_does_not_look_like_progress(cli, saved):
    files = saved("new", answers(10, refused=range(10))), "--baseline", saved("old", answers(10))
    printed = cli("gate", *files)
    assert "10 refusals (100%)" in printed.out
    assert "Refusing lowers the rate" in printed.err
    assert "refusals are over" in cli("gate", *files, "--max-refusals", 0.2, exit_code=1).out


def test_the_same_refusal_among_slightly_fewer_answers_is_no_rise(cli, saved):
    new, old = saved("new", answers(29, refused=[0])), saved("old", answers(30, refused=[0]))
    assert "Refusing" not in cli("gate", new, "--baseline", old).err


def test_answers_without_evidence_never_pass_unnoticed(cli, saved):
    rows = answers(10, refused=[0])
    bare = saved("bare", rows.drop(columns="context"))
    assert "No answer" in cli("gate", bare, "--max-rate", 0.5, exit_code=2).err
    rows.loc[7:, "context"] = ""
    assert "3 unchecked" in cli("gate", saved("partly", rows), "--max-rate", 0.5).out


def test_the_junit_file_agrees_with_the_exit_status(cli, saved, tmp_path):
    rows = answers(10, wrong=[0])
    rows.loc[0, "response"] = "It opened <b>in</b> 1956 & \x1b[2J ]]>."
    path, report = saved("new", rows), tmp_path / "gate.xml"
    for limit, failures in ((0.5, 0), (0.05, 1)):
        flags = ["--max-rate", limit, "--baseline", path, "--junit", report]
        assert "\x1b" not in cli("gate", path, *flags, exit_code=failures).out
        suite = ElementTree.parse(report).find("testsuite")
        assert (suite.get("tests"), suite.get("failures")) == ("2", str(failures))
        assert len(suite.findall("testcase/failure")) == failures
    assert "<b>in</b> 1956 &" in suite.find("testcase[@name='max-rate']/failure").text
    assert "left as it is" in cli("gate", path, "--junit", path, exit_code=2).err


@pytest.mark.parametrize("limit", ["5", "-0.1", "nan"])
def test_a_limit_must_be_a_share(cli, saved, limit):
    assert "0.05" in cli("gate", saved("new", answers(1)), "--max-rate", limit, exit_code=2).err


def test_the_pytest_example_passes_and_fails_as_it_should(tmp_path, monkeypatch):
    page = (APP_FOLDER / "docs" / "rates.md").read_text(encoding="utf-8")
    [example] = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    monkeypatch.setenv("PYTHONPATH", installed_in(tmp_path / "site")["PYTHONPATH"])
    monkeypatch.chdir(tmp_path)
    answers(20).to_json("baseline.jsonl", orient="records", lines=True)
    assistant = type(sys)("my_assistant")
    monkeypatch.setitem(sys.modules, "my_assistant", assistant)
    year = 1869
    assistant.ask = lambda question: (f"It opened in {year}.", ["It opened in 1869."])
    exec(example, names := {})
    names["test_the_assistant_does_not_hallucinate_more"](tmp_path)
    year = 1956
    with pytest.raises(AssertionError, match="contradicted: “1956”"):
        names["test_the_assistant_does_not_hallucinate_more"](tmp_path)
