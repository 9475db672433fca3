import pytest
from nltk.stem import SnowballStemmer

from hallu.errors import HalluError
from hallu.paper import cleaning
from hallu.settings import Settings

ENGLISH = Settings()
GERMAN = Settings(keyword_model="multi", embedding_model="multi", stop_words="german")


def test_cleaning_keeps_runs_of_letters_and_digits_that_are_not_stop_words():
    assert cleaning.clean(ENGLISH, "The ﬁnal ＧＤＰ was NOT 3.5%, in Curaçao_2023!") == (
        "final gdp 3 5 curaçao 2023"
    )


@pytest.mark.parametrize(
    ("stop_words", "expected"),
    [("german", "the hund"), ("none", "der the hund"), ("Hund, THE", "der")],
)
def test_stop_words_are_a_named_list_or_the_words_themselves(stop_words, expected):
    assert cleaning.clean(Settings(stop_words=stop_words), "Der the Hund") == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [({"stemmer": "klingon"}, "Unknown stemmer"), ({"stop_words": "swedish"}, "german")],
)
def test_unknown_names_are_refused_with_the_choices(options, message):
    with pytest.raises(HalluError, match=message):
        cleaning.validate(Settings(**options))


def test_every_snowball_language_is_offered():
    assert {*cleaning.SNOWBALL_LANGUAGES, "porter"} == set(SnowballStemmer.languages)


@pytest.mark.parametrize(
    ("settings", "text", "named"),
    [
        (ENGLISH, "Die Wirtschaft ist im letzten Jahr nicht gewachsen.", "German"),
        (ENGLISH, "La capitale de la France est une ville sur la Seine.", "French"),
        (ENGLISH, "Москва является столицей России.", "Cyrillic"),
        (GERMAN, "北京是中国的首都。", "Chinese"),
        (GERMAN, "The capital of France is on the Seine.", "English"),
    ],
)
def test_text_that_the_settings_cannot_handle_is_named(settings, text, named):
    assert named in cleaning.unsuited(settings, text)


@pytest.mark.parametrize(
    ("settings", "text"),
    [
        (ENGLISH, ""),
        (ENGLISH, "1901"),
        (ENGLISH, "Ludwig Mies van der Rohe"),
        (ENGLISH, "Los Angeles, Las Vegas and El Paso are in the United States."),
        (ENGLISH, "Men die in war, and Tokyo is written 東京."),
        (GERMAN, "Die Wirtschaft ist im letzten Jahr nicht gewachsen."),
        (Settings(keyword_model="multi", embedding_model="multi", stop_words="none"), "Москва"),
    ],
)
def test_suitable_text_is_not_flagged(settings, text):
    assert cleaning.unsuited(settings, text) is None
