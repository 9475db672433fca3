import pytest

from hallu.reasoning import split


@pytest.mark.parametrize(
    ("reply", "thoughts", "answer"),
    [
        ("\n<think>\nParis?\n</think>\n\nRome.", "Paris?", "Rome."),
        ("<think>\n\n</think>\n\nRome.", "", "Rome."),
        ("Paris?\n</think>\nRome.", "Paris?", "Rome."),
        ("<think>Paris, or", "Paris, or", ""),
        ("[THINK]Paris?[/THINK]Rome.", "Paris?", "Rome."),
        ("<|channel|>analysis<|message|>Oslo?<|channel|>final<|message|>Rome.", "Oslo?", "Rome."),
        ("<think>Paris?</think>Rome.<think>Or Oslo?</think>", "Paris?\n\nOr Oslo?", "Rome."),
        ("Write `<think>`, then `</think>`.", "", "Write `<think>`, then `</think>`."),
        ("The <think> tag opens it.", "", "The <think> tag opens it."),
    ],
)
def test_thoughts_are_told_from_the_answer(reply, thoughts, answer):
    assert split(reply) == (thoughts, answer)
