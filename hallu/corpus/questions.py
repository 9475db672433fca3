"""Questions to put to a model."""

import csv
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from hallu import progress
from hallu.corpus import columns, delimited, reading
from hallu.corpus.inputs import InputFile
from hallu.corpus.references import as_reference
from hallu.corpus.table import Table, as_text
from hallu.errors import HalluError

_ANSWERS = ("answer", "answers", "answerstext", "groundtruths", "goldanswers", "target", "ideal")
_QUESTION_MARKS = ("?", "？")


@dataclass(frozen=True)
class Question:
    text: str
    reference: str | None = None


def read_questions(path: Path) -> tuple[Question, ...]:
    """From a list with one question a line, or from a table in any format that hallu imports."""
    return _read(InputFile.at(path))


def parse_questions(text: str, name: str = "The list of questions") -> tuple[Question, ...]:
    """One question a line, commas and all, or a table whose header has a `question` column.

    A question that is given twice is asked once.
    """
    return _read(InputFile(name, text.encode(errors="replace")))


def _read(file: InputFile) -> tuple[Question, ...]:
    file.require_within_limit()
    if not (reading.is_binary(file) or reading.is_json(file)):
        with file.text() as text:
            lines = [line.strip(" \r\n") for line in text if line.strip()]
        if not any(map(_is_header, lines[:5])):
            return _distinct(file.name, _without_header(file.name, lines))
    return _from_table(reading.read_table(file, with_logs=False).flattened())


def _is_header(line: str) -> bool:
    splits = (line.split(separator) for separator in delimited.SEPARATORS)
    return not line.endswith("?") and any(columns.candidates(s, "question") for s in splits)


def _without_header(name: str, lines: list[str]) -> list[Question]:
    """A list of questions, or rows that end in a question and its reference."""
    # The comma comes last, as a question may hold one whatever separates the cells.
    for separator in reversed(delimited.SEPARATORS):
        rows = [
            [cell.strip() for cell in next(csv.reader([line], delimiter=separator))]
            for line in lines
        ]
        if 2 * sum(len(row) > 1 for row in rows) < len(rows) or max(map(len, rows), default=0) < 2:
            continue
        if (asked := _question_column(rows, separator)) is not None:
            return _from_rows(name, rows, asked)
        if len(set(map(len, rows))) == 1 and not lines[-1].endswith(_QUESTION_MARKS):
            progress.warn(
                f"Each line of {name} is asked whole, such as {lines[0][:80]!r}. If they are rows "
                f"of a table, add the header {separator.join(['question', 'reference'])!r}."
            )
    return [Question(_unquoted(line.strip())) for line in lines]


def _question_column(rows: list[list[str]], separator: str) -> int | None:
    """The one whose cells end in question marks, unless the separator is only punctuation."""
    split = [row for row in rows if len(row) > 1]
    by_column = list(zip_longest(*split, fillvalue=""))
    for place, cells in enumerate(by_column):
        if 2 * sum(cell.endswith(_QUESTION_MARKS) for cell in cells) >= len(cells):
            ids = [cell for cell in by_column[0] if any(map(str.isdigit, cell)) and " " not in cell]
            after_ids = len(ids) >= max(2, len(rows) - 1)
            return place if place == 0 or after_ids or separator == "\t" else None
    return 0 if separator == "\t" else None


def _from_rows(name: str, rows: list[list[str]], asked: int) -> list[Question]:
    if max(map(len, rows)) > asked + 2:
        raise HalluError(
            f"{name} has several columns and no header. Head one 'question', and any that has "
            "right answers 'reference'."
        )
    rows = [[*row, "", ""][asked : asked + 2] for row in rows]
    # Above questions that all end in a question mark, a single word is a header.
    headed = len(rows) > 1 and " " not in rows[0][0] and not rows[0][0].endswith(_QUESTION_MARKS)
    after = ", and the next their references" if any(row[1] for row in rows) else ""
    progress.warn(
        f"{name} has no header that hallu knows. Column {asked + 1} is taken to have the "
        f"questions{after}. The first question is {rows[headed][0][:80]!r}."
    )
    return [Question(text, as_reference(answer) or None) for text, answer in rows[headed:] if text]


def _unquoted(line: str) -> str:
    """A spreadsheet that saves a list puts quotes around the lines that have commas."""
    inner = line[1:-1]
    quoted = len(line) > 2 and line[0] == line[-1] == '"' and '"' not in inner.replace('""', "")
    return inner.replace('""', '"') if quoted else line


def _from_table(table: Table) -> tuple[Question, ...]:
    headers = list(table.columns)
    asked = columns.candidates(headers, "question") or (headers if headers == ["text"] else [])
    # Beside a question that is yet to be asked, an answer can only be the right one.
    answers = columns.candidates(headers, "reference") or [
        header for header in headers if columns.plain(header) in _ANSWERS
    ]
    if len(asked) != 1 or len(answers) > 1:
        raise HalluError(
            f"{table.name} needs one column headed 'question', and at most one headed "
            f"'reference'. Its headers are: {', '.join(map(repr, headers)) or 'none'}."
        )
    reference_use = f" and {answers[0]!r} as the reference" if answers else ""
    progress.note(f"Using {asked[0]!r} as the question{reference_use}.")
    questions = []
    for index, cell in enumerate(table.columns[asked[0]]):
        answer = table.columns[answers[0]][index] if answers else ""
        reference = as_reference(answer)
        if text := as_text(cell).strip():
            questions.append(Question(text, reference or None))
        elif reference:
            raise table.fault(index, asked[0], "the question is empty. Add it, or remove the row.")
    return _distinct(table.name, questions)


def _distinct(name: str, questions: list[Question]) -> tuple[Question, ...]:
    if not questions:
        raise HalluError(f"{name} has no questions. Give at least one, one a line.")
    by_text: dict[str, Question] = {}
    for question in questions:
        if by_text.setdefault(question.text, question) != question:
            raise HalluError(
                f"{name} has {question.text[:80]!r} twice, with different references. "
                "Give it once, with ';' between the right answers."
            )
    return tuple(by_text.values())
