"""Text with stretches of it marked, as HTML for the pages and the report. All of it is escaped."""

from collections.abc import Iterable, Sequence
from html import escape

from hallu.charts.theme import ACCENT, HALLUCINATED
from hallu.detection.claims.layout import without_markup
from hallu.detection.protocol import Span
from hallu.phrases import percent

Mark = tuple[int, int, str]

STYLES = {
    "contradicted": f"background:{HALLUCINATED}55;border-bottom:2px solid {HALLUCINATED}",
    "unsupported": f"background:{HALLUCINATED}26;border-bottom:2px dotted {HALLUCINATED}",
    "keyword": f"background:{ACCENT}44;border-radius:3px",
}
AS_TYPED = "white-space:pre-wrap;overflow-wrap:anywhere"
QUOTED_CHARACTERS = 160


def marked(text: str, marks: Iterable[Mark]) -> str:
    """Where two marks overlap, the earlier one has the shared part."""
    parts, done = [], 0
    for start, end, kind in sorted(marks):
        if (start := max(start, done)) < end:
            parts += [escape(text[done:start]), _mark(text[start:end], kind)]
            done = end
    body = "".join([*parts, escape(text[done:])])
    return f'<div dir="auto" style="{AS_TYPED};line-height:1.7">{body}</div>'


def beside_evidence(spans: Sequence[Span]) -> str:
    """A row a span: its words, and the evidence that contradicts them or comes nearest."""
    return "".join(map(_row, spans))


def _row(span: Span) -> str:
    rest = "…" * (len(span.text) > QUOTED_CHARACTERS)
    words = _mark(without_markup(span.text[:QUOTED_CHARACTERS]), span.status) + rest
    chance = "" if span.probability is None else f", {percent(span.probability, certain=False)}"
    where = "the evidence" if span.passage is None else f"passage {span.passage + 1}"
    says = f"Against it, in {where}" if span.status == "contradicted" else f"Nearest, in {where}"
    return (
        '<div style="display:flex;gap:1rem;padding:0.4rem 0;border-top:1px solid #8884">'
        + _cell(f"{span.status.capitalize()}{chance}", words, 2)
        + (_cell(says, escape(span.evidence), 3) if span.evidence else "")
        + "</div>"
    )


def _cell(caption: str, html: str, share: int) -> str:
    return (
        f'<div style="flex:{share};min-width:0"><small style="opacity:0.75">{escape(caption)}'
        f'</small><div dir="auto" style="{AS_TYPED}">{html}</div></div>'
    )


def _mark(text: str, kind: str) -> str:
    return f'<mark title="{kind}" style="color:inherit;{STYLES[kind]}">{escape(text)}</mark>'
