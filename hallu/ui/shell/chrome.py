"""The frame around every page: its icon, its logo, and some corrections to Streamlit."""

import streamlit as st

from hallu.charts.theme import ACCENT, GENUINE, HALLUCINATED

_SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} 36">{shapes}</svg>'
_DISCS = (
    f'<circle cx="12" cy="18" r="11" fill="{GENUINE}"/>'
    f'<circle cx="24" cy="18" r="11" fill="{HALLUCINATED}" fill-opacity="0.85"/>'
)
_WORD = (
    '<text x="43" y="27" font-family="sans-serif" font-size="26" font-weight="700" '
    f'fill="{ACCENT}">hallu</text>'
)
# Drawn here because Streamlit fetches its own page icons from other sites.
ICON = _SVG.format(width=36, shapes=_DISCS)
LOGO = _SVG.format(width=118, shapes=_DISCS + _WORD)

# Streamlit's own CSV lets text run as a formula, so tables offer ours instead. Its setting for
# this would also switch off copying and the charts' image downloads.
HIDE_BUILT_IN_CSV = '<style>button[aria-label^="Download as CSV"] { display: none; }</style>'

# Margins that leave a 1024 px window its width, and a contrast of 4.5:1 for captions and for text
# in the primary colour, which is dark enough to carry white.
READABLE = f"""<style>
[data-testid="stMainBlockContainer"] {{ padding-inline: clamp(1rem, 3vw, 5rem) }}
[data-testid="stCaptionContainer"] {{ opacity: 0.75 }}
[role="tab"][aria-selected="true"], button[role="radio"][aria-checked="true"],
[data-testid="stSliderThumbValue"] {{
  color: color-mix(in srgb, {ACCENT} 65%, currentColor) !important
}}
</style>"""

# Streamlit adds a history entry whenever a page fills in its URL. Back would land on the bare URL,
# which the page fills in again, and so would never leave the page.
ONE_HISTORY_ENTRY_A_PAGE = """<script>
history.pushState = (state, title, url) => {
  const samePage = new URL(url, location).pathname === location.pathname;
  History.prototype[samePage ? "replaceState" : "pushState"].call(history, state, title, url);
};
</script>"""


def draw_chrome(title: str) -> None:
    st.set_page_config(f"{title} · hallu", ICON, layout="wide", initial_sidebar_state=240)
    st.logo(LOGO, size="large", icon_image=ICON)
    st.html(HIDE_BUILT_IN_CSV + READABLE)
    st.html(ONE_HISTORY_ENTRY_A_PAGE, unsafe_allow_javascript=True)
