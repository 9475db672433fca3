import pytest

from hallu.studies.status import status


@pytest.mark.parametrize(
    ("questions", "size"),
    [
        (["Why?", "Why?", "How?"], "3 responses to 2 questions"),
        (["Why?", "Why?", None], "3 responses, 2 of them to 1 question"),
        ([None] * 3, "3 responses"),
    ],
)
def test_responses_without_a_question_are_not_counted_as_answers_to_one(empty, questions, size):
    rows = [{"question": each, "response": f"Reply {n}."} for n, each in enumerate(questions)]
    assert status(empty.import_table("s", rows)._record).counts.size == size
