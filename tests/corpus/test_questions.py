import pytest

from hallu import progress
from hallu.corpus.questions import Question, parse_questions, read_questions
from hallu.errors import HalluError


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Who won, and why?\r\n\r\n Name one; any \n", ["Who won, and why?", "Name one; any"]),
        ("Question\nWho won, and why?\n", ["Who won, and why?"]),
        ('"Who won, and why?"\n"Dune" or "Emma"\n', ["Who won, and why?", '"Dune" or "Emma"']),
        ("Why?\nWhy?\n", ["Why?"]),
        ("In 1990, who won?\nSo, why?\n", ["In 1990, who won?", "So, why?"]),
        ("Question, or statement?\nWhy?\n", ["Question, or statement?", "Why?"]),
    ],
)
def test_a_list_has_one_question_a_line(text, expected):
    assert parse_questions(text) == tuple(map(Question, expected))


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("q.txt", "question\treference\nWho, again?\tZoë; Zoe\nWhy?\t\n".encode("utf-16")),
        ("q.csv", 'id,Prompt,Answer\n1,"Who, again?",Zoë; Zoe\n2,Why?,\n'.encode("cp1252")),
        (
            "q.json",
            '[{"question":"Who, again?","answers":["Zoë","Zoe"]},{"question":"Why?"}]'.encode(),
        ),
    ],
)
def test_a_table_brings_references(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    assert read_questions(tmp_path / name) == (
        Question("Who, again?", "Zoë; Zoe"),
        Question("Why?"),
    )


@pytest.mark.parametrize(
    "text",
    [
        '"Who, again?",Zoë\nWhy?,\n',
        "Who, again?\tZoë\nWhy?\n",
        "Q;A\nWho, again?;Zoë\nWhy?;\n",
        'q1,"Who, again?",Zoë\nq2,Why?,\n',
    ],
)
def test_rows_without_a_known_header_bring_references_with_a_note(text):
    notes = []
    with progress.listen(on_warning=notes.append):
        assert parse_questions(text) == (Question("Who, again?", "Zoë"), Question("Why?"))
    assert "no header that hallu knows" in notes[0]


def test_lines_that_may_be_rows_are_asked_whole_with_a_note():
    notes = []
    with progress.listen(on_warning=notes.append):
        assert parse_questions("Name a dam,Lenne\nName a sea,Red")[0].text == "Name a dam,Lenne"
    assert "add the header 'question,reference'" in notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "no questions"),
        ("question,reference\n,Paris\n", "row 2, column 'question'"),
        ("question,reference\nWhere?,Paris\nWhere?,Rome\n", "different references"),
    ],
)
def test_unusable_questions_are_refused(text, message):
    with pytest.raises(HalluError, match=message):
        parse_questions(text)
