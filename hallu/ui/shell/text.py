"""Keep users' names and models' output as text.

Streamlit renders Markdown in headings, labels, captions and alerts. `st.text`, `st.dataframe` and
a select box's options are safe as they are; everything else needs `plain`.
"""

import re

# Addresses and :shortcodes: are recognised after escapes are undone, but never inside code.
_ACTIVE_DESPITE_ESCAPES = re.compile(r"://|www\.|\S@\S|:[\w+/-]+:|^(--|<?->|<-|[<>~]=)$", re.I)
_SYNTAX = re.compile(r"[\\`*_\[\]<>#|~$&]|:(?=\S)|^[-+=]|(?<=\d)[.)]$")


def plain(text: object) -> str:
    """Markdown that reads exactly as `text` does, line breaks included."""
    lines = (" ".join(map(_plain_word, line.split())) for line in str(text).splitlines())
    return "  \n".join(lines)


def _plain_word(word: str) -> str:
    if _ACTIVE_DESPITE_ESCAPES.search(word):
        fence = "`" * (word.count("`") + 1)
        return f"{fence} {word} {fence}"
    return _SYNTAX.sub(r"\\\g<0>", word)


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{max(1, round(seconds))} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"
