"""OpenAI's chats (fine-tuning files, logged requests with their replies) and Batch output."""

from collections.abc import Iterable
from typing import Any

from hallu.corpus import columns
from hallu.corpus.logs.answers import (
    Answer,
    Fields,
    Format,
    Skipped,
    final_answers,
    first_of,
    is_null,
    one_by_one,
    others_of,
)
from hallu.corpus.logs.messages import decoded, is_chat, messages_in, said
from hallu.corpus.logs.parts import is_part
from hallu.corpus.table import as_text

_REQUESTS = (
    *("messages", "conversations", "conversation", "chat", "request", "request_body", "body"),
    *("input", "prompt", "contents"),
)
_REPLIES = ("response", "response_body", "completion", "output", "preferred_output")
_PLUMBING = (
    "choices",
    "tools",
    "functions",
    "tool_choice",
    "parallel_tool_calls",
    "object",
    "usage",
)
_FAILURES = frozenset({"failed", "failure", "error", "cancelled"})
_FINE = (None, False, "false", "False", "None")


def _is_chat(record: Fields) -> bool:
    # A table of questions and responses stays one, whatever history it keeps beside them.
    if all(_has_text(record, role) for role in ("question", "response")):
        return False
    request = decoded(first_of(record, *_REQUESTS))
    reply = decoded(first_of(record, *_REPLIES, *columns.ranked(tuple(record), "response")))
    chats = (request, reply, first_of(request, "messages", "input"))
    is_in_parts = isinstance(reply, list) and any(map(is_part, reply))
    return is_in_parts or any(map(is_chat, chats)) or any(map(_is_completion, (record, reply)))


def _has_text(record: Fields, role: str) -> bool:
    values = (record[name] for name in columns.ranked(tuple(record), role))
    return any(isinstance(decoded(value), str) for value in values)


def _is_completion(value: Any) -> bool:
    choices = decoded(first_of(value, "choices"))
    if isinstance(choices, list) and choices and first_of(choices[0], "message", "finish_reason"):
        return True
    return bool(first_of(value, "object") == "response")


def _chat(record: Fields) -> list[Answer | Skipped]:
    request_name = _first_filled(record, _REQUESTS)
    request = decoded(record.get(request_name))
    chat = messages_in(request, "user")
    # Beside a chat that has its answer, a field such as `answer` is the right one.
    is_answered = bool(chat) and chat[-1].role == "assistant" and not chat[-1].calls_tool
    others_named = () if is_answered else columns.ranked(tuple(record), "response")
    reply_name = _first_filled(record, (*_REPLIES, *others_named))
    reply = record if _is_completion(record) else decoded(record.get(reply_name))
    if _failed(record) or _failed(reply):
        return [Skipped.FAILED]
    replies = messages_in(reply, "assistant")
    if not replies and isinstance(text := record.get(reply_name), str):
        replies = [said("assistant", text)]
    others = others_of(record, (request_name, reply_name, *_PLUMBING))
    if metadata := first_of(request, "metadata"):
        others.setdefault("metadata", metadata)
    return final_answers(
        chat + replies,
        record,
        id=first_of(record, "id", "custom_id", "request_id") or _of_completion(reply, "id"),
        model=first_of(request, "model"),
        time=None if "timestamp" in others else _of_completion(reply, "created", "created_at"),
        others=others,
    )


def _first_filled(record: Fields, names: Iterable[str]) -> str:
    return next((name for name in names if name in record and not is_null(record[name])), "")


def _of_completion(reply: Any, *names: str) -> Any:
    return first_of(reply, *names) if _is_completion(reply) else None


def _failed(part: Any) -> bool:
    status = as_text(first_of(part, "status_code", "status")).lower()
    return status[:1] in ("4", "5") or status in _FAILURES or first_of(part, "error") not in _FINE


def _is_batch(record: Fields) -> bool:
    result = decoded(first_of(record, "response", "error", "body", "result"))
    is_envelope = isinstance(result, dict) and not is_chat(result)
    return "custom_id" in record and is_envelope


def _batch(record: Fields) -> list[Answer | Skipped]:
    response = decoded(first_of(record, "response", "result"))
    body = decoded(first_of(response, "body", "message")) or response
    if any(map(_failed, (record, response, body))):
        return [Skipped.FAILED]
    # Output has no question, unless the user has joined the input file to it.
    request = first_of(record, "body", "request", "messages")
    used = ("id", "custom_id", "response", "result", "body", "request", "messages", "method", "url")
    return final_answers(
        messages_in(request, "user") + messages_in(body, "assistant"),
        record,
        id=record.get("custom_id"),
        time=first_of(body, "created", "created_at"),
        others=others_of(record, used),
    )


CHAT = Format(
    "a log of chats",
    "The response is the last assistant message, the question the last user message, and the "
    "context the tool results between them or a field of its own.",
    _is_chat,
    one_by_one(_chat),
)
BATCH = Format(
    "OpenAI Batch results",
    "The response is each choice's message, and the id is 'custom_id'.",
    _is_batch,
    one_by_one(_batch),
)
