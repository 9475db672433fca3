"""A response as HTML, with the words that a model was least sure of shaded. All is escaped."""

from collections.abc import Sequence
from html import escape

from hallu.charts.marks import AS_TYPED
from hallu.charts.theme import ACCENT
from hallu.detection.surprise import SHADED_BELOW, Word
from hallu.phrases import percent

LIGHTEST, DARKEST = 0x28, 0xA0


def shaded(text: str, words: Sequence[Word]) -> str:
    """`words` are in the text's order, and do not overlap."""
    parts, done = [], 0
    for word in words:
        opacity = round(DARKEST - (DARKEST - LIGHTEST) * word.probability / SHADED_BELOW)
        style = f"color:inherit;background:{ACCENT}{opacity:02x};border-radius:3px"
        title = f"{percent(word.probability, certain=False)} likely"
        parts += [
            escape(text[done : word.start]),
            f'<mark title="{title}" style="{style}">{escape(word.text)}</mark>',
        ]
        done = word.end
    body = "".join([*parts, escape(text[done:])])
    return f'<div dir="auto" style="{AS_TYPED};line-height:1.7">{body}</div>'
