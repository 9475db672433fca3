import json
import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

from hallu import Workspace
from hallu.studies.labelling.sitting import Sitting
from hallu.studies.reporting.contents import render
from tests.quiz import quiz
from tests.scored import store_scores, tickets


def parsed(page):
    tags, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(page)
    return tags, texts


def text_of(study):
    return " ".join(" ".join(parsed(render(study._record, False).split("<body>")[1])[1]).split())


def test_the_report_stands_alone_and_users_text_stays_text(fitted, tmp_path):
    markup = "<script>alert(1)</script><img src=//x onerror=y> {{ 7*7 }}"
    extra = dict.fromkeys(("question", "response", "model", "id"), markup)
    Workspace().import_table("quiz", pd.DataFrame([extra | {"reference": "Paris"}]))
    fitted.score()
    fitted.rename("<b>quiz</b>")
    fitted.report(tmp_path / "report.html", as_is=True)

    tags, texts = parsed((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert not {"script", "link", "a", "b"} & {tag for tag, _ in tags}
    images = [attributes["src"] for tag, attributes in tags if tag == "img"]
    assert len(images) == 7
    assert all(source.startswith("data:image/svg+xml") for source in images)
    assert markup in texts
    text = " ".join(texts)
    for expected in ("combined detector scores AUROC", "revision", "The audit is out of date"):
        assert expected in text


def test_an_unlabelled_study_is_reported_as_the_ready_made_detectors_work(empty):
    study = tickets(empty)
    text = text_of(study)
    for expected in ("ready-made detector", "By the detector's estimate", "id T-000", "passage 2"):
        assert expected in text
    assert "missing" not in text
    assert '<mark title="contradicted"' in render(study._record, False)


def test_labels_that_name_a_model_give_no_rate_and_catch_no_hallucinations(empty):
    rows = quiz()
    study = empty.import_table("two", rows.assign(model=rows["label"].map({0: "new", 1: "old"})))
    text = text_of(store_scores(study, rows["label"]))
    assert "of the hallucinations" not in text
    assert "are hallucinated" not in text


def test_a_setting_that_was_never_sent_is_not_reported(empty, db):
    study = empty.import_table("served", quiz()[:1])
    record = {"temperature": 0.7, "top_p": None, "top_k": 50, "top_k_sent": False}
    with db.write() as tx:
        tx.run("UPDATE responses SET generation = ?", json.dumps(record))
    assert "temperature 0.7, top_p not applied, top_k not applied" in text_of(study)


@pytest.mark.parametrize(("size", "labels"), [(1, 0), (1, 1), (2, 1), (9, 4), (12, 11), (12, 12)])
def test_a_small_random_study_gets_no_figure_that_cannot_be_true(empty, size, labels):
    rng = np.random.default_rng(size + labels)
    truth = rng.random(size) < 0.4
    rows = pd.DataFrame(
        {
            "question": [f"Question {number}?" for number in rng.integers(size, size=size)],
            "response": [f"The answer is {number}." for number in range(size)],
            "model": rng.choice(["small", "large"], size),
        }
    )
    study = store_scores(empty.import_table("random", rows), rng.normal(truth - 1.0))
    sitting = Sitting(study._record)
    for _ in range(labels):
        sitting.look("uncertain")
        sitting.answer(sitting.shown, int(truth[sitting.shown.response_id]), seen=None)

    text = text_of(study)
    assert not re.search(
        r"\bnan\b|None|<NA>|(?<![\d,.])1 (respons|question|label|refusal)e?s", text
    )
    for figures in re.findall(r"([\d.]+)%? \(([\d.]+)%? to ([\d.]+)%?\)", text):
        value, low, high = map(float, figures)
        assert 0 <= low <= value <= high <= 100
        assert low < high
    known = study.responses().groupby("model")["label"]
    for model, rate in re.findall(r"(small|large) \d+ \d+ ([\d.]+)%", text):
        own = known.get_group(model)
        assert own.fillna(0).mean() - 0.0051 <= float(rate) / 100 <= own.fillna(1).mean() + 0.0051
    assert ("Method" in text) == (size > 2 or rows["model"].nunique() > 1)
