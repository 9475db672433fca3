"""The colours and axes that mean the same on every chart."""

import altair as alt

# Orange against blue survives every common colour blindness, and both reach a contrast of 3:1
# on white and on near-black.
HALLUCINATED = "#d9660b"
GENUINE = "#2484c6"
NEUTRAL = "#868b96"
ACCENT = "#7a6ae0"

CLASS_NAMES = {1: "hallucinated", 0: "genuine"}
CLASS_COLOURS = {"hallucinated": HALLUCINATED, "genuine": GENUINE}
SETTING_TITLES = {"r": "Training responses, r", "n": "Keywords, n", "p": "Norm, p"}


def class_colour(field: str = "class") -> alt.Color:
    """Colour by a column that holds "hallucinated" and "genuine"."""
    scale = alt.Scale(domain=list(CLASS_COLOURS), range=list(CLASS_COLOURS.values()))
    return alt.Color(f"{field}:N", scale=scale, legend=alt.Legend(title=None, orient="top"))


def series_colour(field: str) -> alt.Color:
    """Colour by an ordered setting, without viridis's ends: each vanishes on one background."""
    scale = alt.Scale(scheme=alt.SchemeParams("viridis", extent=[0.9, 0.2]))
    legend = alt.Legend(orient="top", titleOrient="left", columnPadding=6, symbolOpacity=1)
    return alt.Color(f"{field}:O", scale=scale, legend=legend)


def setting_axis(field: str) -> alt.X:
    return alt.X(f"{field}:O", title=SETTING_TITLES[field], axis=alt.Axis(labelAngle=0))
