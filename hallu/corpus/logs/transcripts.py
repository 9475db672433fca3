"""Chats as a database keeps them: a row for each message, with its role."""

from collections.abc import Iterator
from itertools import groupby

from hallu.corpus import columns
from hallu.corpus.logs.answers import (
    Fields,
    Format,
    Found,
    Records,
    final_answers,
    first_of,
    others_of,
)
from hallu.corpus.logs.messages import Message, is_chat, messages_in
from hallu.corpus.table import Record

_TEXTS = ("content", "text", "message")
_CONVERSATIONS = ("conversation_id", "conversationId", "session_id", "thread_id", "chat_id")


def _is_message(record: Fields) -> bool:
    has_text = any(name in record for name in _TEXTS)
    is_table = set(columns.ranked(tuple(record), "response")) - set(_TEXTS)
    return has_text and not is_table and is_chat({"role": record.get("role")})


def _read(records: Records) -> Iterator[Found]:
    for _, rows in groupby(records(), lambda row: first_of(row[1], *_CONVERSATIONS)):
        turn: list[Message] = []
        last: Record | None = None
        for number, record in rows:
            given = {**others_of(record, ()), "content": first_of(record, *_TEXTS)}
            messages = messages_in(given, "user")
            if last and messages and messages[0].role == "user" and turn[-1].role != "user":
                yield from _answer(turn, *last)
                turn = []
            turn += messages
            last = (number, record) if turn and turn[-1].role != "system" else None
        if last:
            yield from _answer(turn, *last)


def _answer(turn: list[Message], number: int, record: Fields) -> Iterator[Found]:
    others = others_of(record, ("role", "tool_calls", *_TEXTS))
    return ((number, found) for found in final_answers(turn, record, others=others))


MESSAGES = Format(
    "chat messages, one a row",
    "The response is each turn's last assistant message, the question the user message before it, "
    "and the context the tool results between them.",
    _is_message,
    _read,
)
