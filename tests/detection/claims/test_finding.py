import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hallu.detection.claims import asserts_something, find_claims
from hallu.detection.claims.sentences import MAX_WORDS, word_count

FERRY = "The ferry sails at dawn."


def texts(response, question=None):
    return [claim.text.text for claim in find_claims(response, question)]


@pytest.mark.parametrize(
    "response",
    [
        f"Hi Maria! Thanks for getting in touch. {FERRY} Hope that helps!",
        f"Good question. {FERRY} Would you like the timetable?",
        f"Here's what I found:\n\n{FERRY}\n\nKind regards",
        f"<think>Is it noon? No.</think>\n{FERRY}",
        f"It could be noon.</think>{FERRY}",
        f"### Timetable\n\n{FERRY}\n\nSources: [1] timetable.pdf",
        "The **ferry** sails at _dawn_ [2, 3].",
        "The ferry sails at [dawn](https://example.org/a_b).【4:0†source】",
        "The ferry sails at dawn (see passage 2).",
        f"{FERRY} The passages don't specify a fare. You may want to check with the operator.",
        f"> {FERRY}",
        f"{FERRY}\n\n**Sources**\n- timetable.pdf\n- [FAQ](https://example.org)\n\n[1]: a.pdf",
        f"Dear Sam,\n\n{FERRY}\n\nBest regards,\nThe ticket office",
        f"• {FERRY}",
    ],
)
def test_only_the_claim_is_left(response):
    assert texts(response) == [FERRY]


@pytest.mark.parametrize(
    "response",
    [
        "I’m sorry, but I couldn't find that in the documents.",
        "Unfortunately, the provided passages do not mention a fare.",
        "I don't have enough information to answer. Please contact the operator.",
        "The handbook doesn't mention overtime.",
        "That is not specified in the context.",
        "Hello! How can I help you today?",
        "As an AI, I cannot give medical advice.",
        "<think>It might be noon, or",
        "Unable to answer based on given passages.",
    ],
)
def test_a_refusal_or_greeting_asserts_nothing(response):
    assert not asserts_something(response)
    assert not find_claims(response)


@pytest.mark.parametrize(
    ("response", "claims"),
    [
        ("I can't find the fare, but it sails at dawn.", ["it sails at dawn."]),
        ("I cannot help because the offer ended in May.", ["the offer ended in May."]),
        ("Source: log.pdf\nIt has 90 seats", ["It has 90 seats"]),
        ("1901.", ["1901."]),
        ("42. That is the fare.", ["42. That is the fare."]),
        ("The data does not include names.", ["The data does not include names."]),
        ("The policy does not cover floods.", ["The policy does not cover floods."]),
        ("The crew are happy to help.", ["The crew are happy to help."]),
        ("We don't sail on Sundays.", ["We don't sail on Sundays."]),
        ("Feel free to contact us on 555-0100.", ["Feel free to contact us on 555-0100."]),
        ("Sure, according to the text, it sails at dawn.", ["it sails at dawn."]),
        ("Built in 1931, it has:\n- two decks", ["Built in 1931, it has:", "two decks"]),
        ("Facilities:\n1. Cafe\n2. Sun deck", ["Cafe", "Sun deck"]),
        ("| Ship | Seats |\n|--|--|\n| Tern | 90 |", ["Ship: Tern; Seats: 90"]),
        ("| Item | Value |\n|--|--|\n| Seats | 90 |", ["Seats: 90"]),
        ('{"shipName": "Tern", "has_cafe": false}', ["ship Name: Tern; has cafe: no"]),
        ("Run:\n```sh\nferry book --fast\n```", ["ferry book --fast"]),
        ("Dr. Ames pays approx. 3.5% of it.", ["Dr. Ames pays approx. 3.5% of it."]),
        ("Sie fuhr am 3. Mai ab.", ["Sie fuhr am 3. Mai ab."]),
    ],
)
def test_claims_are_found_in_any_form(response, claims):
    assert texts(response) == claims


def test_a_claim_has_what_it_leans_on():
    [short] = find_claims("1931", "Thanks. When was the Tern built?")
    assert short.lead == "When was the Tern built?"
    _, pronoun = find_claims(f"{FERRY} It carries ninety passengers and twelve cars.")
    assert pronoun.lead == FERRY
    [item] = find_claims("**Night ferry**\n- 40 cabins")
    assert item.lead == "Night ferry"


def test_a_yes_or_no_answers_its_question():
    no, rest = find_claims("No, it sails at dawn.", "Does it sail at noon?")
    assert (no.affirms, no.lead, rest.text.text) == (
        False,
        "Does it sail at noon?",
        "it sails at dawn.",
    )
    [true] = find_claims("True", "True or false: it sails at noon.")
    assert (true.affirms, true.lead) == (True, "it sails at noon.")
    [other] = find_claims("No ferry sails at noon.", "Does it sail at noon?")
    assert other.affirms is None


@pytest.mark.parametrize(
    "response",
    [
        "🙂 Intro.\r\n\r\n- It has **90** seats [1].\r\n",
        "| Ship | Seats |\n|--|--|\n| Tern | 90 |",
        json.dumps({"ships": [{"name": "Tern", "seats": 90}]}, indent=2),
    ],
)
def test_a_word_is_traced_to_its_place_in_the_response(response):
    text = find_claims(response)[-1].text
    start = text.text.index("90")
    assert text[start : start + 2].place == (response.index("90"), response.index("90") + 2)


def test_a_sentence_without_end_loses_no_word():
    words = [f"w{number}" for number in range(500)]
    found = texts(" ".join(words))
    assert " ".join(found).split() == words
    assert max(map(word_count, found)) <= MAX_WORDS


PIECES = [*'ab1 \n\r|-*#>[](){}:.,`"\\\t\x00é周', "```", "<think>", "</think>", "No", "but "]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_text_gives_claims_that_lie_inside_it(response):
    for claim in find_claims(response, "Is it?"):
        sentence = claim.sentence(response)
        assert 0 <= sentence.start < sentence.end <= len(response)


@pytest.mark.parametrize("piece", ["[", "*a", "(source ", "so, ", "> ", "1,", "<think>", "a. "])
def test_repetitive_text_at_the_size_limit_is_read_quickly(piece):
    start = time.process_time()
    find_claims(piece * (100_000 // len(piece)))
    assert time.process_time() - start < 10
