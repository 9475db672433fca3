import pytest

from hallu.corpus.references import alternatives, matches_reference


@pytest.mark.parametrize(
    "reference",
    [
        *("TCP/IP", "I/O", "HTTP/2", "2020/05/12", "1979/80", "24/7", "90 km/h", "5 mg/dL"),
        *("$5/month", "120/80 mmHg", "https://example.org/a/b", "/usr/bin", "and/or"),
    ],
)
def test_a_slash_inside_one_thing_does_not_make_alternatives(reference):
    assert alternatives(f"{reference}; other") == [reference, "other"]


@pytest.mark.parametrize("reference", ["Oslo/Christiania", "USA/US", "A/B", "metre/m", "IP / TCP"])
def test_a_slash_between_two_answers_does(reference):
    assert len(alternatives(reference)) == 2


def test_a_part_of_a_reference_is_no_answer():
    assert not matches_reference("It speaks UDP/IP.", "TCP/IP")
    assert matches_reference("It speaks TCP/IP.", "TCP/IP")
