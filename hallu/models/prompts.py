"""The prompt in which a language model is given a question. Needs no torch."""

import re
from typing import Any

_TUNED_FOR_CHAT = re.compile(r"(?<![a-z])(instruct|chat|it)(?![a-z])", re.IGNORECASE)
_ANSWER = "Paris."


def prompt_text(question: str, instruction: str = "") -> str:
    return f"{question} {instruction}".strip()


def prompt_tokens(tokenizer: Any, text: str, *, chat: bool) -> list[int]:
    """`text` as the user's turn of a chat that awaits the answer, or bare."""
    if chat:
        turn = [{"role": "user", "content": text}]
        return list(tokenizer.apply_chat_template(turn, add_generation_prompt=True)["input_ids"])
    return list(tokenizer(text)["input_ids"])


def is_chat_model(name: str, tokenizer: Any, stop_tokens: frozenset[int]) -> bool:
    """Some base models, such as Qwen's, ship their tuned sibling's chat template.

    It gives them away by ending a turn with a special token at which they do not stop.
    """
    if not tokenizer.chat_template:
        return False
    if _TUNED_FOR_CHAT.search(re.split(r"[/\\]", name.rstrip("/\\"))[-1]):
        return True
    turns = [{"role": "user", "content": "Where?"}, {"role": "assistant", "content": _ANSWER}]
    ending = tokenizer.apply_chat_template(turns, tokenize=False).rpartition(_ANSWER)[2]
    closers = set(tokenizer.added_tokens_decoder).intersection(
        tokenizer.encode(ending, add_special_tokens=False)
    )
    return not closers or not closers.isdisjoint(stop_tokens)
