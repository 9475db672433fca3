"""promptfoo's results: JSON or JSON Lines, and its CSV table with a column for each provider."""

import re
from collections.abc import Iterator
from typing import Any

from hallu.corpus.logs.answers import (
    Answer,
    Fields,
    Format,
    Skipped,
    final_answers,
    first_of,
    one_by_one,
    others_of,
)
from hallu.corpus.logs.messages import Message, decoded, messages_in, said
from hallu.corpus.table import as_text

# `error` is no sign of a failed request: it also says which assertion failed.
_FAILED_REQUEST = 2
# Reasoning is put in front of the output. Only Anthropic's signature marks its end for sure.
_THINKING = re.compile(
    r"Thinking: (?:(.*?)\nSignature: \S*|([^\n]*(?:\n[^\n]+)*))\n\n(.*)", re.DOTALL
)
_OUTPUT_HEADER = re.compile(r"\[([^\]]+)\] (.+)", re.DOTALL)
_GRADED = re.compile(
    r"(?:\[(PASS|FAIL|ERROR)\] (?:\(-?\d[^)\n]*\) )?)?(.*?)(?:\n\n(?:Pass|Fail) Reason: .*)?",
    re.DOTALL,
)
_BESIDE_AN_OUTPUT = re.compile(r"(Status|Score|Named Scores|Grader Reason|Comment)(?: \(\d+\))?")


def _is_result(record: Fields) -> bool:
    marks = {
        "vars",
        "testCase",
        "promptIdx",
        "testIdx",
        "gradingResult",
        "namedScores",
        "latencyMs",
    }
    return len(marks & record.keys()) >= 2 and "success" in record


def _result(record: Fields) -> list[Answer | Skipped]:
    response, case, prompt = (decoded(record.get(n)) for n in ("response", "testCase", "prompt"))
    output = first_of(response, "output")
    if output is None:
        error = first_of(response, "error") or first_of(record, "error")
        return [
            Skipped.FAILED
            if error or record.get("failureReason") == _FAILED_REQUEST
            else Skipped.NO_ANSWER
        ]
    provider = decoded(record.get("provider"))
    about = {
        "description": first_of(case, "description") or record.get("description"),
        "prompt_label": first_of(prompt, "label", "display"),
        "success": record.get("success"),
        "score": record.get("score"),
        "namedScores": record.get("namedScores"),
        "metadata": _merged(first_of(case, "metadata"), first_of(response, "metadata")),
    }
    return final_answers(
        _prompt(first_of(prompt, "raw")) + _output(output),
        record,
        id=record.get("id"),
        model=first_of(provider, "label", "id") if isinstance(provider, dict) else provider,
        others=_variables(_merged(first_of(case, "vars"), decoded(record.get("vars"))))
        | others_of(about, ()),
    )


def _prompt(raw: Any) -> list[Message]:
    return messages_in(raw, "user") or [said("user", as_text(raw))]


def _output(output: Any) -> list[Message]:
    if isinstance(output, str) and (thinking := _THINKING.fullmatch(output)):
        return [Message("assistant", thinking[3], reasoning=thinking[1] or thinking[2])]
    found = messages_in(output, "assistant")
    # A structured output is the answer, if it holds no other.
    has_answer = any(message.role == "assistant" for message in found)
    return found if has_answer else [*found, said("assistant", as_text(output))]


def _variables(variables: Fields) -> dict[str, Any]:
    """A variable that names a file says nothing of its text, so it is kept under another name."""
    return {
        f"{name} file" if as_text(value).startswith("file://") else name: value
        for name, value in others_of(variables, ("_conversation",)).items()
    }


def _merged(*objects: Any) -> dict[str, Any]:
    return {k: v for each in objects if isinstance(each, dict) for k, v in each.items()}


def _is_table_row(record: Fields) -> bool:
    outputs = [as_text(record[h]) for h in record if _OUTPUT_HEADER.fullmatch(as_text(h))]
    return bool(outputs) and (
        "Grader Reason" in record or outputs[0].startswith(("[PASS]", "[FAIL]", "[ERROR]"))
    )


def _table_row(record: Fields) -> Iterator[Answer | Skipped]:
    variables: dict[str, Any] = {}
    outputs: list[tuple[re.Match[str], str, dict[str, Any]]] = []
    for header, cell in record.items():
        if named := _OUTPUT_HEADER.fullmatch(header):
            outputs.append((named, as_text(cell), {}))
        elif outputs and (beside := _BESIDE_AN_OUTPUT.fullmatch(header)):
            outputs[-1][2][beside[1]] = cell
        else:
            variables[header] = cell
    for named, cell, grades in outputs:
        graded = _GRADED.fullmatch(cell)
        assert graded
        grades = {"prompt_label": named[2], "Status": graded[1]} | grades
        if grades["Status"] == "ERROR":
            yield Skipped.FAILED
        else:
            others = _variables(variables) | others_of(grades, ())
            yield from final_answers(_output(graded[2]), record, model=named[1], others=others)


_READS = (
    "The response is the provider's output. The question, context and reference are the test's "
    "variables of such names, and without one the question is the prompt."
)
RESULTS = Format("promptfoo results", _READS, _is_result, one_by_one(_result))
TABLE = Format("a promptfoo table", _READS, _is_table_row, one_by_one(_table_row))
