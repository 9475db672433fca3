import pytest

from hallu.corpus.references import alternatives, matches_reference


@pytest.mark.parametrize(
    ("response", "reference", "matches"),
    [
        ("It is CANBERRA.", "Canberra", True),
        ("Wilhelm Rontgen won.", "Röntgen", True),
        ("A spider has eight legs.", "8", True),
        ("Eighty-eight keys.", "88", True),
        ("About 1,000 of them.", "1000", True),
        ("Ulan Bator", "Ulaanbaatar; Ulan Bator", True),
        ("Beatles", "The Beatles", True),
        ("The answer is A.", "A", True),
        ("It is -40 degrees.", "minus 40", True),
        ("From 1990-1995.", "1995", True),
        ("中国的首都是北京。", "北京", True),
        ("It is a trick: B.", "A", False),
        ("Vitamin C", "Vitamin A", False),
        ("It is -40 degrees.", "40", False),
        ("C#", "C++", False),
        ("It is not the Nile.", "The Nile", False),
        ("In 1989.", "8", False),
        ("It weighs 8.5 kg.", "8", False),
        ("Platinum.", "tin", False),
        ("It is Sydney, not Canberra.", "Canberra", False),
        ("It isn't Canberra.", "Canberra", False),
        ("", "Canberra", False),
    ],
)
def test_matching(response, reference, matches):
    assert matches_reference(response, reference) is matches


def test_alternatives_keep_dates_and_fractions_whole():
    assert alternatives("Olivia/MFSK; 12/05/2020 / 1/2") == ["Olivia", "MFSK", "12/05/2020", "1/2"]
    assert alternatives("1990/1991") == ["1990", "1991"]
