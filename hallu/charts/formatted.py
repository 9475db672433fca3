"""A Markdown answer as HTML, with stretches of it marked.

Only its layout is rendered. Links, images and HTML stay as they were typed, so nothing in an answer
can fetch or run anything.
"""

import re
from collections.abc import Sequence
from html import escape
from string import digits

from markdown_it import MarkdownIt

from hallu.charts.marks import STYLES
from hallu.detection.protocol import Span

STYLE = """<style>
.answer { overflow-wrap: anywhere; line-height: 1.6 }
.answer :is(p, ul, ol, pre, table, blockquote) { margin: 0 0 0.5rem }
.answer :is(h1, h2, h3, h4, h5, h6) { font-size: 1.05rem; margin: 0.6rem 0 0.3rem; padding: 0 }
.answer :is(ul, ol) { padding-left: 1.4rem }
.answer :is(td, th) { border: 1px solid #8886; padding: 0.15rem 0.5rem; overflow-wrap: normal }
.answer table { border-collapse: collapse }
.answer pre { white-space: pre-wrap }
.answer blockquote { border-left: 3px solid #8886; padding-left: 0.6rem }
</style>"""

# Noncharacters carry the marks through the renderer. Unicode keeps them out of real text.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
_DIGITS = "".join(map(chr, range(0xFDE0, 0xFDEA)))
_TO_SIGNS, _FROM_SIGNS = str.maketrans(digits, _DIGITS), str.maketrans(_DIGITS, digits)
_SIGNS = re.compile(f"[{_OPEN}{_CLOSE}{_DIGITS}]")
_MARKUP = re.compile(r"(?:^|\n)[ \t]*(?:(?:[-*+>]|#+|\d+[.)])[ \t]+)*|[*_`|]+")
_MARKDOWN = (
    MarkdownIt("commonmark", {"html": False, "breaks": True})
    .enable(["table", "strikethrough"])
    .disable(["link", "image", "autolink", "reference", "entity"])
)


def formatted(text: str, spans: Sequence[Span]) -> str:
    """`spans` are in order, and do not overlap. Pointing at a mark shows its evidence."""
    parts, inside = [], None
    html = _MARKDOWN.render(_signed(_SIGNS.sub(" ", text), spans))
    for part in re.split(f"(<[^>]*>|{_OPEN}[{_DIGITS}]+|{_CLOSE})", html):
        if _SIGNS.match(part):
            inside = None if part == _CLOSE else spans[int(part[1:].translate(_FROM_SIGNS))]
        elif inside and part.strip() and not part.startswith("<"):
            tip = escape(f"{inside.status.capitalize()}. {inside.evidence}")
            style = f"color:inherit;{STYLES[inside.status]}"
            parts.append(f'<mark title="{tip}" style="{style}">{part}</mark>')
        else:
            parts.append(part)
    return f'{STYLE}<div class="answer" dir="auto">{"".join(parts)}</div>'


def _signed(text: str, spans: Sequence[Span]) -> str:
    """The text with a sign at each end of each span. One inside markup would break it."""
    markup = {at for found in _MARKUP.finditer(text) for at in range(*found.span())}
    parts, done = [], 0
    for number, span in enumerate(spans):
        if words := [at for at in range(span.start, span.end) if at not in markup]:
            start, end = words[0], words[-1] + 1
            opening = _OPEN + str(number).translate(_TO_SIGNS)
            parts += [text[done:start], opening, text[start:end], _CLOSE]
            done = end
    return "".join([*parts, text[done:]])
