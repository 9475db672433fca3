"""A user's text on the page, with parts of it marked."""

import re
from collections.abc import Sequence

import streamlit as st

from hallu.charts import marks
from hallu.charts.formatted import formatted
from hallu.charts.marks import marked
from hallu.detection.protocol import Span


def show_spans(text: str, spans: Sequence[Span]) -> None:
    """The text with its doubted words marked, and under it each span beside its evidence."""
    show_marked(text, spans)
    if spans:
        show_html(marks.beside_evidence(spans))


def show_marked(text: str, spans: Sequence[Span]) -> None:
    show_html(formatted(text, spans))


def show_keywords(text: str, keywords: Sequence[str]) -> None:
    words = re.finditer(r"[^\W_]+", text)
    show_html(marked(text, ((*w.span(), "keyword") for w in words if w[0].lower() in keywords)))


def show_field(label: str, text: str | None) -> None:
    if text:
        with st.container(gap=None):
            st.caption(label)
            show_html(marked(text, ()))


def show_html(html: str) -> None:
    st.html(f'<div style="max-height:60rem;overflow:auto">{html}</div>')
