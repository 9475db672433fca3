"""Quiet download buttons, whose files are made only when they are clicked."""

import re
from collections.abc import Callable

import streamlit as st

MEDIA_TYPES = {
    "csv": "text/csv",
    "tex": "application/x-tex",
    "svg": "image/svg+xml",
    "png": "image/png",
}


def download(label: str, make: Callable[[], str | bytes], name: str, suffix: str) -> None:
    """`name` is unique on the page."""
    st.download_button(
        label,
        make,
        file_name=file_name(name, suffix),
        mime=MEDIA_TYPES[suffix],
        key=f"download_{name}_{suffix}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
        size="small",
    )


def file_name(name: str, suffix: str) -> str:
    return re.sub(r"[^\w.-]+", "-", name).strip(".") + f".{suffix}"
