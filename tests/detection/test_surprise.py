import math

import pytest

from hallu import Detector
from hallu.charts.shading import shaded
from hallu.detection import surprise
from hallu.detection.protocol import Case, Labelled, fitted, read
from hallu.detection.scorers.uncertainty import Uncertainty
from hallu.detection.toolkit import Toolkit
from hallu.logprobs import align


def spoken(*tokens, question="Who built the Orla dam?", model="writer", origin="log"):
    text = "".join(piece for piece, _ in tokens)
    logprobs = [(piece, math.log(chance)) for piece, chance in tokens]
    return Case(text, question, logprobs=align(text, logprobs, model, origin))


def built_by(phrasing, name, **options):
    tokens = [("Orla", 0.3), (" was", 1), (" raised", phrasing), (" by", 1), (" Tam", name)]
    return spoken(*tokens, ("sin", 0.5), (".", 0.1), **options)


def test_a_words_probability_is_that_of_all_its_tokens():
    case = built_by(0.9, 0.2)
    [word] = surprise.least_sure(case.response, case.logprobs)
    assert (case.response[word.start : word.end], word.probability) == (
        "Tamsin",
        pytest.approx(0.1),
    )


def test_a_character_takes_the_tokens_of_its_first_bytes():
    case = spoken(("是", 0.9), ("", 0.5), ("湖", 0.4))
    [word] = surprise.least_sure(case.response, case.logprobs)
    assert (word.text, word.probability) == ("湖", pytest.approx(0.2))


def test_doubt_about_a_name_counts_and_doubt_about_phrasing_does_not():
    cases = [built_by(0.9, 0.9), built_by(0.01, 0.9), built_by(0.9, 0.1)]
    sure, rephrased, guessed = read(Uncertainty(), cases, Toolkit())
    assert sure.score == rephrased.score < guessed.score
    assert guessed.score == pytest.approx(math.log(-math.log(0.05) + surprise.LEAST_SURPRISE))


def test_a_fit_takes_a_readers_probabilities_only_from_the_writer_that_it_knows():
    scorer = fitted(Uncertainty(), Labelled([built_by(1, 1)], None, None), Toolkit())
    cases = [built_by(1, 1, model=name, origin="reader") for name in ("writer", "other")]
    assert [bool(each) for each in read(scorer, cases, Toolkit())] == [True, False]


def test_with_no_labels_token_probabilities_rank_but_give_no_verdict():
    [check] = Detector().check_cases([built_by(0.9, 0.1)], keywords=False)
    assert (check.verdict, check.probability, check.evidence) == ("unsure", None, ["tokens"])
    assert [word["text"] for word in check.least_sure] == ["Tamsin"]


def test_shading_escapes_the_response():
    case = spoken(("<b>", 1), ("Tamsin", 0.1), ("<script>", 1))
    html = shaded(case.response, surprise.least_sure(case.response, case.logprobs))
    assert "Tamsin</mark>&lt;script&gt;" in html
    assert "<b>" not in html
