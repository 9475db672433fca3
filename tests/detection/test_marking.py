import pytest

from hallu.detection.claims.traced import Traced
from hallu.detection.scorers.support.marking import bearing_on, stretches
from hallu.models.words import words_of


def marked(text, *wrong):
    flags = [text[start:end] in wrong for start, end in words_of(text)]
    return [text[start:end] for start, end in stretches(Traced.of(text), flags)]


@pytest.mark.parametrize(
    ("text", "wrong", "expected"),
    [
        ("Take 20 g a day.", ["g"], ["20 g"]),
        ("It made €4.5 million.", ["€"], ["€4.5 million"]),
        ("Run sync --force now.", ["force"], ["--force"]),
        ("It is red and round.", ["red", "round", "."], ["red and round"]),
        ("Ann left on the last ferry to Oslo.", ["Ann", "Oslo"], ["Ann", "Oslo"]),
        ("It sank.", [], ["It sank."]),
    ],
)
def test_doubted_words_become_stretches_that_can_be_read(text, wrong, expected):
    assert marked(text, *wrong) == expected


def test_the_evidence_is_the_statement_on_the_doubted_part():
    text = "The old mill opened in 1907 and is painted green."
    statements = ["The old mill opened in 1890.", "It is painted white."]
    for word, expected in (("1907", 0), ("green", 1)):
        part = slice(text.index(word), text.index(word) + len(word))
        assert bearing_on(text, part, statements) == expected
