"""Questions to put to a model."""

from dataclasses import dataclass
from pathlib import Path

from hallu.corpus import columns, delimited, documents, reading
from hallu.corpus.table import Table, as_text
from hallu.errors import HalluError


@dataclass(frozen=True)
class Question:
    text: str
    reference: str | None = None


def read_questions(path: Path) -> tuple[Question, ...]:
    """From a list with one question a line, or from a table in any format that hallu imports."""
    data = reading.read_bytes(path)
    if reading.is_binary(data):
        return _from_table(reading.parse_table(path.name, data))
    return parse_questions(reading.decode(path.name, data), path.name)


def parse_questions(text: str, name: str = "The list of questions") -> tuple[Question, ...]:
    """One question a line, commas and all, or a table whose header has a `question` column.

    A question that is given twice is asked once.
    """
    if reading.is_json(name, text):
        return _from_table(documents.read(name, text))
    lines = [line.strip() for line in text.replace("\r", "\n").split("\n") if line.strip()]
    if any(map(_is_header, lines[:5])):
        return _from_table(delimited.read(name, text))
    return _distinct(name, [Question(_unquoted(line)) for line in lines])


def _is_header(line: str) -> bool:
    splits = (line.split(separator) for separator in delimited.SEPARATORS)
    return not line.endswith("?") and any(columns.candidates(s, "question") for s in splits)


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
        header for header in headers if columns.plain(header) in ("answer", "answers")
    ]
    if len(asked) != 1 or len(answers) > 1:
        raise HalluError(
            f"{table.name} needs one column headed 'question', and at most one headed "
            f"'reference'. Its headers are: {', '.join(map(repr, headers)) or 'none'}."
        )
    questions = []
    for index, cell in enumerate(table.columns[asked[0]]):
        answer = table.columns[answers[0]][index] if answers else ""
        reference = answer.strip() if isinstance(answer, str) else "; ".join(map(as_text, answer))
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
