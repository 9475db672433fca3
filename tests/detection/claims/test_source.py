import json
import re

import pytest

from hallu.detection.claims.source import MOST_WORDS, Source
from hallu.detection.claims.traced import Traced


def source_of(*passages):
    return Source(passages, lambda text: frozenset(re.findall(r"\w+", text.lower())))


def excerpt(source, claim):
    return source.excerpt(source.nearest(claim, "", None))


@pytest.mark.parametrize(
    ("written", "claimed"),
    [
        ("$7.5 million", "$7,500,000"),
        ("$7.5 million", "$7.5M"),
        ("€40", "40 euros"),
        ("8.5%", "8.50 per cent"),
        ("2 km", "2,000 metres"),
        ("10 km", "6.2 miles"),
        ("14 days", "two weeks"),
        ("250", "two hundred and fifty"),
        ("30 minutes", "half an hour"),
        ("20 °C", "68°F"),
        ("2031-07-04", "4th of July 2031"),
        ("25/12/2030", "Dec. 25, 2030"),
        ("03/05/2030", "3 May 2030"),
        ("18:30", "6.30 p.m."),
        ("09:00-17:00", "9am to 5 PM"),
        ("1987", "١٩٨٧"),
        ("6,870", "nearly 7,000"),
        ("$7.46 million", "about $7.5M"),
        ("212 km", "just over 200 kilometres"),
        ("31.4%", "~31%"),
    ],
)
def test_equal_amounts_dates_and_times_come_out_alike(written, claimed):
    source = source_of(f"it is {written} now")
    assert (
        source.in_own_spelling(Traced.of(f"it is {claimed} now")).text == source.statements[0].text
    )


@pytest.mark.parametrize(
    ("written", "claimed"),
    [
        ("$7.5 million", "$7.5 billion"),
        ("$7.5 million", "£7.5 million"),
        ("20 mg", "20 g"),
        ("-6 °C", "6 °C"),
        ("10 km", "10 miles"),
        ("8.5%", "8.6%"),
        ("2031-07-04", "7 April 2031"),
        ("18:30", "6:30 am"),
        ("1/2", "1/3"),
        ("6,870", "7,000"),
        ("6,870", "over 7,000"),
        ("7,120", "nearly 7,000"),
        ("6,100", "nearly 7,000"),
        ("99%", "about 95%"),
        ("1987", "about 2,000"),
    ],
)
def test_unequal_ones_stay_apart(written, claimed):
    source = source_of(f"it is {written} now")
    assert (
        source.in_own_spelling(Traced.of(f"it is {claimed} now")).text != source.statements[0].text
    )


@pytest.mark.parametrize("claim", ["No more than 6,800 came.", "It isn't just over 6,800."])
def test_a_bound_that_is_denied_is_not_a_rounding(claim):
    assert source_of("6,870 came.").in_own_spelling(Traced.of(claim)).text == claim


def test_a_respelled_amount_is_traced_to_the_words_as_given():
    text = source_of("It cost $7.5 million.").in_own_spelling(Traced.of("Only $7,500,000 in all."))
    assert text[5:9].place == (5, 15)


def test_the_end_of_a_long_source_is_found_with_the_sentence_before_it():
    filler = " ".join(f"Berth {number} was dredged in spring." for number in range(400))
    source = source_of(filler, "The Tern came from Bergen. She carries ninety passengers.")
    found = excerpt(source, "It carries ninety passengers.")
    assert "The Tern came from Bergen. She carries ninety passengers." in found
    assert len(found.split()) <= MOST_WORDS


def test_a_value_stays_with_its_key_and_its_record():
    ships = [{"name": f"Ship{n}", "cabins": {"inside": n, "outside": None}} for n in range(200)]
    found = excerpt(source_of(json.dumps(ships)), "Ship150 has inside cabins")
    assert re.search(r"Ship150, cabins: inside: 150; outside: unknown", found)


def test_a_row_has_its_header_and_a_turn_its_speaker():
    table = source_of("## Fares\n| Ship | Fare |\n|--|--|\n| Tern | $9 |")
    assert table.statements[-1].headed == "Fares: Ship: Tern; Fare: $9"
    talk = source_of("Ines: We are late. I missed the ferry.")
    assert talk.statements[-1].headed == "Ines: I missed the ferry."
