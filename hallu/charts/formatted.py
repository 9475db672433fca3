"""A Markdown answer as HTML, with stretches of it marked.

Only its layout is rendered. Links, images and HTML stay as they were typed, so nothing in an answer
can fetch or run anything.
"""

import re
from collections.abc import Sequence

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
_OPENS = {"unsupported": "\ufdd0", "contradicted": "\ufdd1"}
_CLOSE = "\ufdd2"
_STATUS = {sign: status for status, sign in _OPENS.items()} | {_CLOSE: ""}
_SIGNS = re.compile(f"([{''.join(_STATUS)}])")
_MARKUP = re.compile(r"(?:^|\n)[ \t]*(?:(?:[-*+>]|#+|\d+[.)])[ \t]+)*|[*_`|]+")
_MARKDOWN = (
    MarkdownIt("commonmark", {"html": False, "breaks": True})
    .enable(["table", "strikethrough"])
    .disable(["link", "image", "autolink", "reference", "entity"])
)


def formatted(text: str, spans: Sequence[Span]) -> str:
    """`spans` are in order, and do not overlap."""
    html = _MARKDOWN.render(_signed(_SIGNS.sub(" ", text), spans))
    parts, status = [], ""
    for part in re.split(f"(<[^>]*>|{_SIGNS.pattern[1:-1]})", html):
        if part in _STATUS:
            status = _STATUS[part]
        elif status and part.strip() and not part.startswith("<"):
            style = f"color:inherit;{STYLES[status]}"
            parts.append(f'<mark title="{status}" style="{style}">{part}</mark>')
        else:
            parts.append(_SIGNS.sub("", part))
    return f'{STYLE}<div class="answer" dir="auto">{"".join(parts)}</div>'


def _signed(text: str, spans: Sequence[Span]) -> str:
    """The text with a sign at each end of each span. One inside markup would break it."""
    markup = {at for found in _MARKUP.finditer(text) for at in range(*found.span())}
    parts, done = [], 0
    for span in spans:
        if words := [at for at in range(span.start, span.end) if at not in markup]:
            start, end = words[0], words[-1] + 1
            parts += [text[done:start], _OPENS[span.status], text[start:end], _CLOSE]
            done = end
    return "".join([*parts, text[done:]])
