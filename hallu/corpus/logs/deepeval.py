"""DeepEval's saved data sets (snake_case) and test runs (camelCase), of one turn or several."""

import re
from typing import Any

from hallu.corpus.contexts import passages_of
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
from hallu.corpus.logs.messages import decoded, messages_in, said
from hallu.corpus.table import as_text

_OUTPUT = ("actual_output", "actualOutput")
_EXPECTED = ("expected_output", "expectedOutput")
_RETRIEVED = ("retrieval_context", "retrievalContext")
_TOOLS = ("tools_called", "toolsCalled")
_METRICS = ("metricsData", "metrics_data", "metricsMetadata")
_TURNS = ("turns", "testCases", "messages")
_USED = (
    "input",
    "context",
    "trace",
    *_OUTPUT,
    *_EXPECTED,
    *_RETRIEVED,
    *_TOOLS,
    *_METRICS,
    *_TURNS,
)
_SOURCE_MARK = re.compile(r"\Adeepeval_source=.*?,deepeval_context=", re.DOTALL)
# CSV and JSON Lines join passages with a bare bar. A table's bars have spaces or rules beside them.
_BAR = re.compile(r"(?<![\s|:-])\|(?![\s|:-])")


def _is_test_case(record: Fields) -> bool:
    if "turns" in record or "testCases" in record:
        return bool(record.keys() & {"scenario", "expected_outcome", *_METRICS})
    own = {*_RETRIEVED, *_TOOLS, *_METRICS, "source_file", "actualOutput"}
    has_output = bool(record.keys() & {*_OUTPUT, *_METRICS, "expectedOutput"})
    return "input" in record and has_output and bool(record.keys() & own)


def _test_case(record: Fields) -> list[Answer | Skipped]:
    turns = decoded(first_of(record, *_TURNS))
    turns = [t for t in turns if isinstance(t, dict)] if isinstance(turns, list) else []
    last = turns[-1] if turns else record
    if "role" in last:
        chat = messages_in(turns, "user")
    else:
        chat = [said("user", as_text(last.get("input")))]
        chat.append(said("assistant", as_text(first_of(last, *_OUTPUT))))
    others = others_of(record, _USED) | _scores(record)
    calls = decoded(first_of(last, *_TOOLS))
    results = [first_of(call, "output") for call in calls] if isinstance(calls, list) else []
    # `context` is what should have been retrieved, so it only stands in for what was.
    ideal = _passages(first_of(last, "context") or first_of(record, "context"))
    if (retrieved := _passages(first_of(last, *_RETRIEVED))) and ideal:
        others["ideal_context"] = list(ideal)
    return final_answers(
        chat,
        record,
        id=first_of(record, "name", "id"),
        passages=retrieved or ideal or passages_of(results),
        reference=first_of(last, *_EXPECTED),
        others=others,
    )


def _passages(value: Any) -> tuple[str, ...]:
    value = decoded(value)
    passages = passages_of(_BAR.split(value) if isinstance(value, str) else value)
    return tuple(_SOURCE_MARK.sub("", passage) for passage in passages)


def _scores(record: Fields) -> dict[str, Any]:
    metrics = decoded(first_of(record, *_METRICS))
    return {
        f"{first_of(metric, 'name', 'metric')} score": first_of(metric, "score")
        for metric in (metrics if isinstance(metrics, list) else ())
    }


TEST_CASES = Format(
    "DeepEval test cases",
    "The response is the actual output, the question the input, the reference the expected "
    "output, and the context the retrieval context or else 'context'.",
    _is_test_case,
    one_by_one(_test_case),
    keeps_empty=True,
)
