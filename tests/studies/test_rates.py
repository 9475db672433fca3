import io

import numpy as np
import pandas as pd
import pytest

from hallu.studies.labelling import review
from hallu.studies.rates import rates
from tests.cheap_scorers import answers, two_versions

pytestmark = pytest.mark.usefixtures("cheap_scorers", "no_models")


@pytest.fixture
def rate(cli):
    def run(*arguments):
        printed = cli("rate", "logs", *arguments, "--format=csv")
        return pd.read_csv(io.StringIO(printed.out)), printed.err

    return run


def test_a_labelled_study_gets_exact_rates_without_any_scoring(empty, rate, monkeypatch):
    empty.import_table("logs", two_versions())
    monkeypatch.setattr("hallu.studies.fitting.scoring.bring_up_to_date", None)
    table, said = rate("--by", "Version", "--against", "V1")
    assert list(table)[:10] == [
        *("group", "responses", "labelled", "rate", "rate_low", "rate_high", "method"),
        *("difference", "difference_low", "difference_high"),
    ]
    assert table[["group", "rate", "method", "refusals"]].to_numpy().tolist() == [
        ["all", 18 / 80, "exact", 3],
        ["v1", 4 / 40, "exact", 0],
        ["v2", 14 / 40, "exact", 3],
    ]
    assert 0 < table["difference_low"][2] < table["difference"][2] == pytest.approx(0.25)
    for words in ("v2 hallucinates more than v1", "40 shared questions", "12 answers got worse"):
        assert words in said
    worse, _ = rate("--by", "version", "--against", "v1", "--worse")
    assert worse["id"].tolist() == [f"a{n}" for n in range(4, 16)]
    assert worse["response_before"].str.contains("1869").all()


def test_a_blank_response_needs_no_label_for_the_rate_to_be_exact(empty):
    rows = two_versions().assign(model="assistant")
    rows.loc[79, ["response", "label"]] = ["", np.nan]
    whole = rates(empty.import_table("logs", rows)._record).whole
    assert (whole.method, whole.rate, whole.labelled, whole.refusals) == ("exact", 18 / 80, 79, 3)


def test_groups_follow_any_column_and_time_in_utc(empty, rate):
    empty.import_table("logs", two_versions())
    assert rate("--by", "team")[0]["group"].tolist() == ["all", "9", "10", "(none)"]
    assert rate("--by", "created_at")[0]["group"][1:3].tolist() == ["2026-03-01", "2026-03-02"]
    weeks = rate("--per", "week")[0][1:].set_index("group")["responses"]
    assert weeks.to_dict() == {"2026-02-23": 8, "2026-03-02": 56, "2026-03-09": 16}
    assert len(rate("--by", "question")[0]) == 41


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["--by", "colour"], "'version'"),
        (["--by", "version", "--against", "v3"], "'v1' or 'v2'"),
        (["--by", "version", "--per", "day"], "not a date"),
        (["--worse"], "--against"),
        (["--as-is"], "without --as-is"),
    ],
)
def test_bad_input_is_refused_before_any_scoring(empty, cli, monkeypatch, arguments, remedy):
    empty.import_table("logs", two_versions().drop(columns="label"))
    monkeypatch.setattr("hallu.studies.fitting.scoring.bring_up_to_date", None)
    assert remedy in cli("rate", "logs", *arguments, exit_code=2).err


def test_from_no_labels_to_some_drawn_in_review(empty, rate):
    rows = two_versions()
    study = empty.import_table("logs", rows.drop(columns="label"))
    table, said = rate()
    assert table["method"].tolist() == ["detector"]
    assert table["rate"][0] == pytest.approx((18 * 0.9526 + 59 * 0.0474) / 80, abs=1e-3)
    assert "leaves out the detector's own bias" in said
    for _ in range(20):
        draw = review.queue(study._record, "random").draw
        review.set_label(
            study._record, draw.response_id, int(rows["label"][draw.response_id]), "random"
        )
    whole = rates(study._record).whole
    assert (whole.method, whole.random) == ("ppi++", 20)
    assert whole.low < 18 / 80 < whole.high


def test_imported_labels_are_a_sample_only_on_the_users_word(empty, rate):
    rows = two_versions()
    rows.loc[np.random.default_rng(0).permutation(80)[:40], "label"] = np.nan
    empty.import_table("logs", rows)
    table, said = rate()
    assert (table["method"][0], "--random-labels" in said) == ("detector", True)
    table, said = rate("--random-labels")
    assert (table["method"][0], table["labelled"][0]) == ("ppi++", 40)
    assert table["rate_low"][0] < 18 / 80 < table["rate_high"][0]
    assert "bunch" not in said


def test_vouched_labels_that_all_come_first_are_doubted(empty, rate):
    rows = two_versions()
    rows.loc[20:, "label"] = np.nan
    empty.import_table("logs", rows)
    table, said = rate("--random-labels", "--as-is", "--by", "version", "--against", "v1")
    assert table["method"].tolist() == ["labels", "labels", "none"]
    assert "do not look like a random sample" in said
    assert "cannot be compared until both have a rate" in said


def test_a_second_versions_unchanged_answers_count_too(empty, rate, caplog):
    old, new = (answers(6, wrong).assign(label=0) for wrong in ((), [5]))
    new.loc[5, "label"] = 1
    for name, rows in (("v1", old), ("v2", new), ("v2", new)):
        empty.import_table("logs", rows.assign(app_version=name))
    table, _ = rate("--by", "app_version")
    assert table[["responses", "rate"]][1:].to_numpy().tolist() == [[6, 0], [6, 1 / 6]]
    for name, rows in (("Monday", old), ("Friday", new)):
        empty.import_table("other", rows.assign(run=name))
    assert "but for the column 'run'" in caplog.text


def test_versions_that_judge_each_other_get_a_warning(empty, rate):
    empty.import_table("logs", two_versions().drop(columns=["label", "context"]))
    assert "hides a gap" in rate("--by", "version", "--against", "v1")[1]


def test_the_report_has_the_versions_and_takes_the_users_word_on_labels(empty, cli, tmp_path):
    rows = two_versions()
    rows.loc[np.random.default_rng(0).permutation(80)[:60], "label"] = np.nan
    empty.import_table("logs", rows).score()
    cli("report", "logs", path := tmp_path / "report.html", "--as-is", "--random-labels")
    page = path.read_text(encoding="utf-8")
    assert "<th>Version" in page
    assert "PPI++" in page
