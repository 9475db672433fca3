"""The colours that mean the same on every chart."""

import altair as alt

# Orange against blue survives every common colour blindness, and both reach a contrast of 3:1
# on white and on near-black.
HALLUCINATED = "#d9660b"
GENUINE = "#2484c6"
NEUTRAL = "#868b96"
ACCENT = "#7a6ae0"

CLASS_NAMES = {1: "hallucinated", 0: "genuine"}
CLASS_COLOURS = {"hallucinated": HALLUCINATED, "genuine": GENUINE}


def class_colour(field: str = "class") -> alt.Color:
    """Colour by a column that holds "hallucinated" and "genuine"."""
    scale = alt.Scale(domain=list(CLASS_COLOURS), range=list(CLASS_COLOURS.values()))
    return alt.Color(f"{field}:N", scale=scale, legend=alt.Legend(title=None, orient="top"))
