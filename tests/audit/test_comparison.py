from itertools import pairwise

import numpy as np
import pandas as pd

from hallu.audit.comparison import best_threshold, one_set_a_question
from hallu.audit.methods import paper_sentence, winner_sentence
from hallu.detection.cases import cases_of


def test_the_threshold_is_the_most_accurate_of_all():
    rng = np.random.default_rng(0)
    for _ in range(30):
        values, labels = rng.integers(6, size=20).astype(float), rng.integers(2, size=20)
        best = max(((values > cut) == labels).mean() for cut in np.arange(-0.5, 6))
        cut = best_threshold(np.append(values, np.nan), np.append(labels, 1))
        assert ((values > cut) == labels).mean() == best


def test_a_question_has_one_set_of_answers_however_many_it_has():
    rows = pd.DataFrame({"response": [f"Answer {n}" for n in range(30)], "question": "Why?"})
    cases = one_set_a_question(cases_of(rows.assign(reference=None, passages=[()] * 30)))
    assert all(first == second for first, second in pairwise(cases))
    assert len({cases[0].response, *cases[0].samples}) == 11


def row(method, auroc, beats=(), responses=100):
    figures = {"auroc": auroc, "auroc_low": auroc - 0.05, "auroc_high": auroc + 0.05}
    return {"method": method, "beats": list(beats), "responses": responses, **figures}


def test_the_sentence_says_whether_the_lead_is_beyond_noise():
    others = [row("perplexity", 0.8), row("verbalize", 0.94, responses=20)]
    clear = winner_sentence([row("probe", 0.9, ["perplexity"]), *others], 100)
    assert clear == (
        "The supervised probe wins, with AUROC 0.90 (0.85 to 0.95). "
        "Its lead over perplexity (0.80) is beyond noise."
    )
    assert winner_sentence([row("tfidf", 0.82), *others], 100).startswith("TF-IDF, a control, wins")
    assert winner_sentence([row("probe", 0.82), *others], 100).endswith("could be noise.")
    assert winner_sentence([row("ccs", 0.54), row("probe", 0.5)], 100).startswith("No method")


def test_the_papers_claim_is_counted_on_the_rivals_alone():
    rows = [row("paper", 0.6, ["ccs", "length"]), row("ccs", 0.4), row("length", 0.4)]
    sentence = paper_sentence([*rows, row("probe", 0.9, ["paper"]), row("eigenscore", 0.6)])
    assert sentence.endswith("clearly ahead of 1 and clearly behind none.")
