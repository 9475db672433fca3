"""What every adapter gives: an answer with its evidence, or the reason why a record has none."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import Enum
from typing import Any

from hallu import logprobs
from hallu.corpus import columns
from hallu.corpus.contexts import passages_of
from hallu.corpus.logs.messages import Message, decoded
from hallu.corpus.table import Record, as_text, is_blank
from hallu.phrases import counted

Records = Callable[[], Iterator[Record]]
Fields = Mapping[str, Any]

_OWN_ROLES = ("question", "context", "reference", "model")
# Under any name but "context", a shorter text is a tag or a file's name.
_SHORTEST_UNSURE_CONTEXT = 25
# How CSV exports spell a missing value.
_NULLS = frozenset({"", "\\N", "null", "[]", "{}"})


class Skipped(Enum):
    FAILED = "failed request{}"
    TOOL_CALL = "tool call{} without an answer"
    NO_ANSWER = "record{} without an answer"
    STEP = "step{} other than a final answer"

    def counted(self, count: int) -> str:
        noun, _, rest = self.value.partition("{}")
        return counted(count, noun) + rest


@dataclass(kw_only=True)
class Answer:
    """
    Attributes:
        record: What it was read from.
        others: The record's fields that are kept as columns. A question, context, reference or
            model among them, or in their `metadata`, is used as such.
    """

    message: Message
    record: Fields
    question: str = ""
    passages: tuple[str, ...] = ()
    reference: Any = None
    model: Any = None
    id: Any = None
    time: Any = None
    others: dict[str, Any] = field(default_factory=dict)

    def row(self) -> dict[str, Any]:
        others, message = dict(self.others), self.message
        own = {role: _take(others, role) if others else None for role in _OWN_ROLES}
        model = message.model or self.model or own["model"]
        time = self.time or first_of(others, "timestamp", "created_at", "created", "start_time")
        row = {
            "id": self.id if not is_blank(self.id) else others.get("id"),
            "timestamp": (when := moment(time)) and when.isoformat(),
            "question": self.question if is_blank(own["question"]) else own["question"],
            "response": message.text,
            "context": list(dict.fromkeys((*passages_of(own["context"]), *self.passages))),
            "reference": own["reference"] if is_blank(self.reference) else self.reference,
            "model": model,
            "reasoning": message.reasoning,
            "logprobs": message.logprobs
            and logprobs.from_openai(message.text, message.logprobs, as_text(model) or None, "log"),
            "finish_reason": message.finish_reason,
        }
        kept = {
            name: value for name, value in row.items() if value or value == 0 or name == "response"
        }
        return kept | {name: value for name, value in others.items() if name not in kept}


Found = tuple[int, Answer | Skipped]


@dataclass(frozen=True)
class Format:
    """
    Attributes:
        reads: Tells the user which field is used as what.
        keeps_empty: It is a table, so a check gives a row even for an empty response.
    """

    name: str
    reads: str
    recognises: Callable[[Fields], bool]
    read: Callable[[Records], Iterator[Found]]
    keeps_empty: bool = False


def one_by_one(
    answers: Callable[[Fields], Iterable[Answer | Skipped]],
) -> Callable[[Records], Iterator[Found]]:
    """For a format whose records need nothing from each other."""
    return lambda records: ((n, found) for n, record in records() for found in answers(record))


def final_answers(messages: list[Message], record: Fields, **about: Any) -> list[Answer | Skipped]:
    """A conversation's last answer, with the question before it and what was looked up since.

    A request for several choices has as many answers.
    """
    turns = [message for message in messages if message.role != "context"]
    if not turns or turns[-1].role != "assistant":
        calling = any(message.calls_tool for message in turns[-2:])
        return [Skipped.TOOL_CALL if calling else Skipped.NO_ANSWER]
    asked = max((place for place, m in enumerate(messages) if m.role == "user"), default=-1)
    passages = tuple(
        passage
        for place, message in enumerate(messages)
        if message.evidence and (place >= asked or message.role == "context")
        for passage in passages_of(message.evidence)
    )
    about.setdefault("question", messages[asked].text if asked >= 0 else "")
    about["passages"] = (*about.get("passages", ()), *passages)
    return [
        # What is said along with a call, such as "Let me look that up", is no answer yet.
        Skipped.TOOL_CALL if choice.calls_tool else Answer(message=choice, record=record, **about)
        for choice in (turns[-1], *turns[-1].other_choices)
    ]


def others_of(record: Fields, used: Collection[str]) -> dict[str, Any]:
    """The fields that are neither `used` nor blank. CSV exports spell their metadata as JSON."""
    return {
        name: decoded(value) if "metadata" in str(name).lower() else value
        for name, value in record.items()
        if name not in used and not is_null(value)
    }


def first_of(record: Any, *names: str) -> Any:
    """The first of these fields that has a value, if `record` is an object at all."""
    if isinstance(record, dict):
        for name in names:
            if name in record and not is_null(record[name]):
                return record[name]
    return None


def is_null(value: Any) -> bool:
    if isinstance(value, str):
        return value in _NULLS or value.isspace()
    return value is None or is_blank(value)


def _take(fields: dict[str, Any], role: str) -> Any:
    """Remove and give the field that is best named for a role, or else find it in `metadata`."""
    if (name := _named_for(fields, role)) is not None:
        return fields.pop(name)
    metadata = fields.get("metadata")
    if isinstance(metadata, dict) and role in ("context", "reference"):
        metadata = {key: decoded(value) for key, value in metadata.items()}
        if (name := _named_for(metadata, role, sure=False)) is not None:
            fields["metadata"] = {k: v for k, v in fields["metadata"].items() if k != name}
            return metadata[name]
    return None


def moment(value: Any) -> datetime | None:
    """In UTC, from ISO 8601 or from seconds, down to nanoseconds, since 1970."""
    if value is None or (isinstance(value, datetime) and value.tzinfo is UTC):
        return value
    try:
        text = as_text(value).strip()
        if text.replace(".", "", 1).isdigit() and (seconds := float(text)) > 1e8:
            while seconds > 1e11:
                seconds /= 1000
            return datetime.fromtimestamp(seconds, UTC)
        when = datetime.fromisoformat(text.strip('"'))
        return when.astimezone(UTC) if when.tzinfo else when.replace(tzinfo=UTC)
    except (ValueError, OverflowError, OSError):
        return None


def _named_for(fields: Fields, role: str, *, sure: bool = True) -> str | None:
    for name in columns.ranked(tuple(fields), role):
        value = fields[name]
        if role == "question":
            fits = isinstance(value, str) and columns.plain(name) != "instruction"
        elif role != "context":
            fits = isinstance(value, str) or (role == "reference" and not isinstance(value, dict))
        else:
            length = sum(map(len, passages_of(value)))
            fits = length >= _SHORTEST_UNSURE_CONTEXT or (sure and name == "context")
        if fits:
            return name
    return None
