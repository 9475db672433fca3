"""What an OpenAI-compatible server sent back: a completion, or a fault with advice that fits."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from hallu import logprobs, reasoning
from hallu.logprobs import TokenLogprobs

KEY_VARIABLE = "OPENAI_API_KEY"

_OUT_OF_CREDIT = ("insufficient_quota", "billing_hard_limit_reached", "billing_not_active")
_REASONING_PARTS = ("thinking", "reasoning")


@dataclass(frozen=True)
class Completion:
    """`finish` is "stop" when the model ended, "length" when the token limit did.

    `applied` says where a server's settings were not the plan's: None for one that it refused.
    """

    text: str
    finish: str
    prompt_cut: bool = False
    reasoning: str = ""
    logprobs: TokenLogprobs | None = field(default=None, compare=False)
    applied: Mapping[str, object] = field(default_factory=dict)


@dataclass
class ServerError(Exception):
    """`status` is the HTTP status or, for an error inside a 200, the one that it names."""

    status: int
    message: str
    code: str = ""

    @property
    def stops_everything(self) -> bool:
        """No other question or parameter would fare better."""
        return self.status in (401, 402, 429) or self.code in _OUT_OF_CREDIT

    def explain(self, server: str, name: str, quote: str) -> str:
        """The cause, with `quote` from the message, and the remedy."""
        model = f"the model's name ({name!r})"
        if self.status == 402 or self.code in _OUT_OF_CREDIT:
            cause, remedy = "has no credit left for this key", "Add credit, or use another key"
        elif self.status == 401 or "api key" in self.message.lower():
            cause, remedy = "refuses the key", f"Set a valid one in {KEY_VARIABLE}"
        elif self.status == 403:
            cause, remedy = "forbids the request", "Check that your account may use this model"
        elif self.status == 429:
            cause, remedy = "keeps limiting the rate", "Lower the concurrency or wait"
        elif self.status >= 500 or self.status == 408:
            cause, remedy = "has a fault of its own", "Wait, or look at its log"
        elif self.status == 200:
            cause, remedy = "answers with an error", f"Mend that, or check {model}"
        else:
            cause = "refuses the request"
            remedy = f"Check {model}, the API (chat or completions), and the address's final /v1"
        return f"{server} {cause} ({quote}). {remedy}"


def error_from(status: int, body: Any) -> ServerError:
    """Servers wrap an error in several ways: Gemini in a list, FastAPI as `detail`."""
    while isinstance(body, list | dict) and body:
        inner = body[0] if isinstance(body, list) else body.get("error") or body.get("detail")
        if not inner:
            break
        body = inner
    fields = body if isinstance(body, dict) else {"message": body}
    message = " ".join(str(fields.get("message") or body or f"status {status}").split())
    code = str(fields.get("code") or fields.get("type") or "")
    if status == 200 and code.isdecimal() and 400 <= int(code) < 600:
        status = int(code)
    return ServerError(status, message, code)


def read(body: str, model: str) -> Completion:
    """The first choice of a reply whose status was 200. An error in it is raised."""
    try:
        reply = json.loads(body)
    except ValueError:
        raise _unreadable("is not JSON", body) from None
    if isinstance(reply, list) or (isinstance(reply, dict) and reply.get("error")):
        raise error_from(200, reply)
    try:
        return _completion(reply["choices"][0], model)
    except (KeyError, IndexError, TypeError, AttributeError):
        raise _unreadable("holds no completion", body) from None


def _completion(choice: dict[str, Any], model: str) -> Completion:
    finish = str(choice.get("finish_reason") or "stop")
    if choice.get("error") or finish in ("error", "content_filter"):
        raise error_from(200, choice.get("error") or f"the reply was cut off: {finish}")
    message = choice.get("message") or {"content": choice["text"]}
    # A model's refusal is its answer.
    content = message.get("content") or message.get("refusal")
    inline, text = reasoning.split(_text_of(content))
    apart = _text_of(message.get("reasoning_content") or message.get("reasoning"))
    in_parts = [
        _text_of(part.get(part["type"]) or part.get("text"))
        for part in (content if isinstance(content, list) else ())
        if _is_reasoning(part)
    ]
    return Completion(
        text,
        finish,
        reasoning="\n\n".join(filter(None, (apart, *in_parts, inline))).strip(),
        logprobs=logprobs.from_openai(text, choice.get("logprobs"), model, "server"),
    )


def _text_of(content: Any) -> str:
    """Content is a text, or a list of typed parts."""
    if isinstance(content, list):
        return "".join(_text_of(part) for part in content if not _is_reasoning(part))
    if isinstance(content, dict):
        return _text_of(content.get("text") or content.get("refusal"))
    # JSON can spell half of a surrogate pair, which cannot be stored.
    return str((content or "").encode(errors="replace").decode())


def _is_reasoning(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") in _REASONING_PARTS


def _unreadable(fault: str, body: str) -> ServerError:
    # As with a 404, the likely cause is an address that leads elsewhere.
    return error_from(404, f"its reply {fault}: {body.strip() or 'it is empty'}")
