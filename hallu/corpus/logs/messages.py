"""Chat messages, in the spellings of OpenAI, Anthropic, Gemini, LangChain and OpenTelemetry."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from hallu import reasoning
from hallu.corpus import columns
from hallu.corpus.literals import parsed, unquoted
from hallu.corpus.logs import parts
from hallu.corpus.table import as_text

_ROLES = {
    **dict.fromkeys(("user", "human", "humanmessage", "prompter"), "user"),
    **dict.fromkeys(("assistant", "ai", "aimessage", "aimessagechunk", "model"), "assistant"),
    **dict.fromkeys(("gpt", "bot", "chatbot"), "assistant"),
    **dict.fromkeys(("system", "systemmessage", "developer"), "system"),
    **dict.fromkeys(("tool", "toolmessage", "function", "functionmessage", "observation"), "tool"),
}
# Where an object keeps its messages or its text, best first.
_WRAPPERS = {
    "user": (
        *("messages", "contents", "question", "query", "user_input", "user_message", "input"),
        *("inputs", "prompt", "prompts", "message", "query_str", "user_query", "text", "content"),
        *("body", "request", "kwargs", "args"),
    ),
    "assistant": (
        *("answer", "final_answer", "final_output", "response", "output", "output_text", "result"),
        *("completion", "reply", "generation", "generations", "message", "messages", "text"),
        *("content", "replies", "generated_text", "summary", "body"),
    ),
}
_CONTENT = ("content", "contents", "parts", "blocks", "value", "text", "refusal")
_CALLS = ("tool_calls", "toolCalls", "function_call", "function_call_name")
_MAX_DEPTH = 8


@dataclass(slots=True)
class Message:
    """
    Attributes:
        role: "user", "assistant", "system", "tool", or "context" for documents beside a chat.
        evidence: Tool results and documents, as `passages_of` takes them.
        other_choices: Further answers to the same request.
    """

    role: str
    text: str = ""
    evidence: list[Any] = field(default_factory=list)
    reasoning: str = ""
    calls_tool: bool = False
    logprobs: Any = None
    model: Any = None
    finish_reason: Any = None
    other_choices: list["Message"] = field(default_factory=list)


def decoded(value: Any) -> Any:
    """What a cell spells. Some exports write JSON into a JSON string, and that into another."""
    return parsed(unquoted(unquoted(value))) if isinstance(value, str) else value


def is_chat(value: Any) -> bool:
    """Whether it is a list of messages, or one."""
    value = decoded(value)
    items = value[:3] if isinstance(value, list) else [value]
    return any(isinstance(item, dict) and _role(item) for item in items)


def messages_in(value: Any, role: str, depth: int = _MAX_DEPTH) -> list[Message]:
    """The messages of a request (`role` is "user") or of a reply ("assistant").

    A bare text is a message in that role. An object without any text gives none.
    """
    given, value = value, decoded(value)
    if value is None or not depth:
        return []
    if isinstance(value, dict):
        return _of_object(value, role, depth - 1)
    if not isinstance(value, list):
        return [said(role, as_text(value))]
    match value:
        case [str(speaker), str(text)] if speaker in _ROLES:
            return [said(_ROLES[speaker], text)]
        case [part, *_] if parts.is_part(part):
            return [_message(role, {"content": value})]
        case [dict() | list(), *_]:
            return [message for item in value for message in messages_in(item, role, depth - 1)]
        case [str(text), *rest] if role == "user" or not rest:
            return [said(role, text)]
    return [said(role, given)] if isinstance(given, str) and value and role == "assistant" else []


def said(role: str, text: str) -> Message:
    thoughts = ""
    if role == "assistant" and ("<" in text or "[" in text):
        thoughts, answer = reasoning.split(text)
        text = text if answer == text.strip() else answer
    return Message(role, text, reasoning=thoughts)


def _of_object(value: Mapping[str, Any], role: str, depth: int) -> list[Message]:
    if speaker := _role(value):
        inner = value.get("kwargs") or value.get("data")
        return [_message(speaker, inner if isinstance(inner, dict) else value)]
    if choices := _choices(value):
        choices[0].other_choices = choices[1:]
        return choices[:1]
    if item := _item(value):
        return [item]
    documents = [
        Message("context", evidence=[value[name]])
        for name in columns.ranked(tuple(value), "context")[:1]
        if isinstance(value[name], list | dict) or len(as_text(value[name]).split()) > 3
    ]
    for name in _WRAPPERS[role]:
        if name in value and (found := _inside(value[name], role, depth)):
            found[-1].model = found[-1].model or value.get("model")
            return documents + found
    # A chain or a graph names its only input or node as it likes.
    if len(value) == 1 and isinstance(only := next(iter(value.values())), dict):
        return messages_in(only, role, depth)
    return documents


def _inside(value: Any, role: str, depth: int) -> list[Message]:
    found = messages_in(value, role, depth) if not isinstance(value, bool) else []
    return found if any(m.text or m.calls_tool or m.evidence for m in found) else []


def _role(value: Mapping[str, Any]) -> str | None:
    speaker = value.get("role") or value.get("from") or value.get("type") or value.get("speaker")
    if speaker == "constructor" and isinstance(value.get("id"), list) and value["id"]:
        speaker = value["id"][-1]
    # A tool's definition and a call of it have the type "function" too.
    if not isinstance(speaker, str) or (speaker == "function" and "function" in value):
        return None
    return _ROLES.get(speaker.rpartition(".")[2].lower())


def _choices(completion: Mapping[str, Any]) -> list[Message]:
    choices = decoded(completion.get("choices") or completion.get("candidates"))
    found = []
    for choice in choices if isinstance(choices, list) else ():
        if isinstance(choice, dict):
            inner = (
                choice.get("message") or choice.get("content") or {"content": choice.get("text")}
            )
            message = _message("assistant", inner if isinstance(inner, dict) else choice)
            message.logprobs, message.model = choice.get("logprobs"), completion.get("model")
            message.finish_reason = choice.get("finish_reason")
            found.append(message)
    return found


def _item(value: Mapping[str, Any]) -> Message | None:
    """An entry of the Responses API's input or output that is not a message."""
    kind = value.get("type")
    if not isinstance(kind, str):
        return None
    if kind in parts.CALLS or (kind == "function" and "function" in value):
        return Message("assistant", calls_tool=True)
    if kind.endswith(("_call", "_call_output")):
        return Message("tool", evidence=[value.get("results") or value.get("output")])
    return Message("system") if kind == "reasoning" else None


def _message(role: str, given: Mapping[str, Any]) -> Message:
    fields = {name: value for name, value in given.items() if value or value == 0}
    text = fields.get("content")
    if fields.keys() == {"role", "content"} and role != "tool" and isinstance(text, str):
        return said(role, as_text(text))
    if isinstance(extra := fields.get("additional_kwargs"), dict):
        fields = {name: value for name, value in extra.items() if value} | fields
    value = next((fields[name] for name in _CONTENT if name in fields), "")
    content = parts.read(value)
    # Anthropic and Gemini send tool results in a message from the user.
    if role == "tool" or (role == "user" and content.results):
        is_parts = isinstance(value, list) and any(map(parts.is_part, value))
        returned = content.results or [content.text if is_parts else value]
        failed = _defines_a_tool(value) or fields.get("status") == "error"
        return Message("tool", evidence=[] if failed else returned)
    message = said(role, content.text)
    thoughts = as_text(fields.get("reasoning_content") or fields.get("reasoning"))
    message.reasoning = message.reasoning or content.reasoning or thoughts
    message.calls_tool = content.calls_tool or any(name in fields for name in _CALLS)
    message.logprobs, message.model = content.logprobs, fields.get("model")
    message.evidence = [*content.results, *content.documents]
    if cited := fields.get("context"):
        # Azure's "On Your Data" returns the passages with the answer.
        message.evidence.append(cited.get("citations") if isinstance(cited, dict) else cited)
    return message


def _defines_a_tool(content: Any) -> bool:
    """Langfuse's LangChain handler lists the available tools as messages."""
    content = decoded(content)
    return isinstance(content, dict) and (
        content.get("type") == "function" or bool(content.keys() & {"input_schema", "parameters"})
    )
