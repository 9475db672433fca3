import pytest

from hallu import Case
from hallu.detection.language import is_foreign, unreadable_part


@pytest.mark.parametrize(
    "text",
    [
        "Das Schwimmbad öffnet montags später.",
        "La piscine ouvre plus tard le lundi.",
        "El tren sale a las ocho de la mañana.",
        "Pociąg odjeżdża o ósmej rano.",
        "Kereta berangkat pukul delapan pagi.",
        "Tren sabah sekizde kalkıyor.",
        "Поезд отправляется в восемь.",
        "電車は八時に出発します。",
    ],
)
def test_other_languages_are_told(text):
    assert is_foreign(text)


@pytest.mark.parametrize(
    "text",
    [
        "No.",
        "1901",
        "It was Gabriel García Márquez who wrote that, in Cien años de soledad.",
        "Ludwig van Beethoven, Johann Sebastian Bach",
        "Staphylococcus aureus causes impetigo.",
        "The word 東京 means eastern capital.",
        "Run `sudo dnf install libfoo-devel` first.",
        '{"name": "Café de la Gare", "city": "Besançon", "stars": 4}',
        "Δx is 5 μm.",
    ],
)
def test_names_figures_code_and_terms_are_not_another_language(text):
    assert not is_foreign(text)


def test_the_part_is_named_and_a_short_answer_is_read_with_its_question():
    german = "Das Schwimmbad öffnet montags erst um zehn Uhr, sonst um acht."
    assert unreadable_part(Case.of("Um zehn.", "Wann öffnet das Schwimmbad?")) == "response"
    assert unreadable_part(Case.of("It opens at ten.", context=german)) == "source"
    assert unreadable_part(Case.of("It opens at ten.", reference=german)) == "reference"
    assert unreadable_part(Case.of("It is chili.", reference="chili con carne")) is None
