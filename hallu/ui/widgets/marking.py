"""A text with parts of it marked. Everything that a user wrote is escaped."""

import re
from collections.abc import Iterable, Sequence
from html import escape

import streamlit as st

from hallu.charts.theme import ACCENT, HALLUCINATED
from hallu.detection.protocol import Finding

Span = tuple[int, int, str]

STYLES = {
    "contradicted": f"background:{HALLUCINATED}55;border-bottom:2px solid {HALLUCINATED}",
    "unsupported": f"background:{HALLUCINATED}26;border-bottom:2px dotted {HALLUCINATED}",
    "keyword": f"background:{ACCENT}44;border-radius:3px",
}


def marked(text: str, spans: Iterable[Span]) -> str:
    """HTML. A span that overlaps an earlier one is left out."""
    parts, done = [], 0
    for start, end, kind in sorted(spans):
        if start >= done:
            inside = escape(text[start:end])
            mark = f'<mark title="{kind}" style="color:inherit;{STYLES[kind]}">{inside}</mark>'
            parts += [escape(text[done:start]), mark]
            done = end
    body = "".join([*parts, escape(text[done:])])
    style = (
        "white-space:pre-wrap;overflow-wrap:anywhere;line-height:1.7;max-height:24rem;overflow:auto"
    )
    return f'<div style="{style}">{body}</div>'


def show_keywords(text: str, keywords: Sequence[str]) -> None:
    words = re.finditer(r"[^\W_]+", text)
    st.html(marked(text, ((*w.span(), "keyword") for w in words if w[0].lower() in keywords)))


def show_findings(text: str, findings: Sequence[Finding]) -> None:
    flagged = (f for f in findings if f.status != "supported")
    st.html(marked(text, ((f.sentence.start, f.sentence.end, f.status) for f in flagged)))


def show_field(label: str, text: str | None) -> None:
    if text:
        with st.container(gap=None):
            st.caption(label)
            st.html(marked(text, ()))
