"""Tell a reasoning model's thoughts from its answer."""

import re

# What opens the thoughts, and what closes them.
MARKS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<reasoning>": "</reasoning>",
    "[THINK]": "[/THINK]",
    "<|channel|>analysis<|message|>": "<|channel|>final<|message|>",
}

# A mark in backticks is being talked about.
_OPENS, _CLOSES = (
    f"(?<!`)(?:{'|'.join(map(re.escape, marks))})" for marks in (MARKS, MARKS.values())
)
THOUGHTS = re.compile(
    rf"{_OPENS}(.*?){_CLOSES}"
    # The chat template opened them, in the prompt.
    rf"|\A((?:(?!{_OPENS}).)*?){_CLOSES}"
    # The token limit came before their end.
    rf"|\A\s*{_OPENS}(.*)",
    re.DOTALL,
)


def split(text: str) -> tuple[str, str]:
    """A reply's reasoning and its answer. Either may be empty."""
    # White space in front would make a whole block read as one left open.
    text = text.strip()
    thoughts = ["".join(groups).strip() for groups in THOUGHTS.findall(text)]
    return "\n\n".join(filter(None, thoughts)), THOUGHTS.sub("", text).strip()


def left_open(prompt: str) -> str:
    """The mark with which a chat template has already begun the thoughts, if any."""
    return next((mark for mark in MARKS if prompt.rstrip().endswith(mark)), "")


def is_mark(special_token: str) -> bool:
    return any(special_token in mark for mark in (*MARKS, *MARKS.values()))
