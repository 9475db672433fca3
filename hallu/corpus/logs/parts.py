"""A message's content, which is a text or a list of parts: text, reasoning, tool calls, images."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from hallu.corpus.table import as_text

CALLS = frozenset({"tool_use", "tool_call", "tool-call", "function_call", "custom_tool_call"})
_TEXTS = frozenset({"text", "input_text", "output_text", "refusal", "summary_text"})
_THOUGHTS = frozenset({"thinking", "reasoning", "reasoning_text", "redacted_thinking"})
_RESULTS = frozenset({"tool_result", "tool-result", "tool_call_response"})
# Gemini and Bedrock give a part no type, only a key that says what it is.
_CALL_KEYS = ("functionCall", "function_call", "toolUse")
_RESULT_KEYS = ("functionResponse", "function_response", "toolResult")
_OTHER_KEYS = frozenset(
    {"text", "inlineData", "inline_data", "fileData", "file_data", "image", "reasoningContent"}
)


@dataclass(slots=True)
class Content:
    """`results` are what tools returned, and `documents` what was attached."""

    text: str = ""
    reasoning: str = ""
    calls_tool: bool = False
    results: list[Any] = field(default_factory=list)
    documents: list[Any] = field(default_factory=list)
    logprobs: list[Any] = field(default_factory=list)


def read(content: Any) -> Content:
    found = Content()
    for part in content if isinstance(content, list) else [content]:
        if isinstance(part, dict):
            _add(found, inner if isinstance(inner := part.get("message_content"), dict) else part)
        else:
            _say(found, as_text(part))
    return found


def is_part(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    kinds = (*_TEXTS, "thinking", "tool_use")
    return "message_content" in value or value.get("type") in kinds


def _add(found: Content, part: Mapping[str, Any]) -> None:
    kind = as_text(part.get("type") or part.get("block_type"))
    text = _value(part, "text", "thinking", "refusal", "content")
    result = _value(part, *_RESULT_KEYS) or (part if kind in _RESULTS else None)
    if kind in _THOUGHTS or part.get("thought"):
        found.reasoning += as_text(text)
    elif kind in CALLS or _value(part, *_CALL_KEYS):
        found.calls_tool = True
    elif isinstance(result, dict):
        failed = result.get("is_error") or result.get("status") == "error"
        found.results.append(
            None if failed else _value(result, "content", "response", "result", "output")
        )
    elif kind in ("document", "search_result"):
        source = part.get("source")
        is_text = isinstance(source, dict) and source.get("type") == "text"
        found.documents.append(part["source"].get("data") if is_text else text)
    elif kind in _TEXTS or (not kind and not _OTHER_KEYS.isdisjoint(part)):
        _say(found, as_text(text))
        if isinstance(part.get("logprobs"), list):
            found.logprobs += part["logprobs"]
    elif not kind:
        # A structured answer: an object of the application's own.
        _say(found, as_text(dict(part)))


def _value(part: Mapping[str, Any], *names: str) -> Any:
    value = next((part[name] for name in names if part.get(name)), None)
    # OpenAI's assistants and Vercel's SDK wrap it once more.
    if isinstance(value, dict) and set(value) in ({"type", "value"}, {"annotations", "value"}):
        return value["value"]
    return value


def _say(found: Content, text: str) -> None:
    """Parts may end in the middle of a sentence, with their spaces. Others are paragraphs."""
    if text:
        runs_on = not found.text[-1:].strip() or text[0].isspace() or text[0] in ".,;:!?)"
        found.text += text if runs_on else f"\n{text}"
