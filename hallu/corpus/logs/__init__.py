"""Logs as their tools export them: one adapter a format, recognised by its structure."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from hallu import progress
from hallu.corpus.layout import Layout
from hallu.corpus.logs import (
    deepeval,
    langfuse,
    openai,
    openinference,
    promptfoo,
    ragas,
    transcripts,
)
from hallu.corpus.logs.answers import Answer, Format, Records, Skipped
from hallu.corpus.table import Record
from hallu.errors import HalluError
from hallu.phrases import counted, listed

# The most particular first: a chat may be part of any of the others.
FORMATS = (
    openai.BATCH,
    openinference.SPANS,
    langfuse.OBSERVATIONS,
    langfuse.TRACES,
    promptfoo.RESULTS,
    promptfoo.TABLE,
    deepeval.TEST_CASES,
    ragas.SAMPLES,
    openai.CHAT,
    transcripts.MESSAGES,
)
_RECORDS_SAMPLED = 50
_TOLD = {
    "response": "",
    "question": "a question",
    "context": "a context",
    "reference": "a reference",
    "logprobs": "token probabilities",
}


def recognise(records: Records, layout: Layout) -> Format | None:
    """The format of most of the first records. None for a table, or if a user reads it as one."""
    with progress.muted():
        sample = [record for _, record in islice(records(), _RECORDS_SAMPLED)]
    chosen = layout.columns.get("response")
    is_table = any(layout.columns.get(f"{c}_response") for c in ("genuine", "hallucinated"))
    if is_table or (chosen and any(isinstance(_at(record, chosen), str) for record in sample)):
        return None
    return next((f for f in FORMATS if 2 * sum(map(f.recognises, sample)) >= len(sample) > 0), None)


def rows(name: str, kind: Format, records: Records, layout: Layout) -> Iterator[Record]:
    """A row for each final answer. At the end, say what was found and what was skipped."""
    skipped: Counter[Skipped] = Counter()
    first: dict[Skipped, int] = {}
    filled: Counter[str] = Counter()
    for number, found in kind.read(records):
        if isinstance(found, Answer) and not (found.message.text.strip() or kind.keeps_empty):
            found = Skipped.NO_ANSWER
        if isinstance(found, Answer):
            # A field that the user has chosen is given as the log has it.
            chosen = {h: found.record[h] for h in layout.headers if h in found.record}
            row = found.row() | {h: value for h, value in chosen.items() if h != "response"}
            filled.update(role for role in _TOLD if row.get(role))
            yield number, row
        else:
            skipped[found] += 1
            first.setdefault(found, number)
    left_out = listed(
        [f"{why.counted(n)} (first in row {first[why]})" for why, n in skipped.items()]
    )
    if not filled["response"]:
        raise HalluError(
            f"{name} was recognised as {kind.name}, but has no answers: only "
            f"{left_out or 'empty responses'}. "
            "Export it again with the model's outputs, or choose a column of responses "
            "(--response-column) to read it as a table."
        )
    parts = [
        f"{filled[role]:,} with {what}" for role, what in _TOLD.items() if what and filled[role]
    ]
    progress.note(
        f"Recognised {name} as {kind.name}: {counted(filled['response'], 'answer')}"
        f"{', ' * bool(parts)}{listed(parts)}. {kind.reads}"
    )
    if skipped:
        progress.warn(f"Skipped {left_out}.")


def _at(record: Mapping[str, Any], header: str) -> Any:
    value: Any = record
    for key in [header] if header in record else header.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value
