"""The fields for a study's `Settings`."""

from dataclasses import replace
from typing import Any, get_args

import streamlit as st

from hallu.settings import Pooling, Precision, Settings

MODEL_FIELDS = {
    "keyword_model": (
        "Keyword model",
        "A sentence embedder, for KeyBERT and for whole responses. For other languages, try "
        "`sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2`.",
    ),
    "embedding_model": (
        "Embedding model",
        "Encodes the keywords. For other languages, try "
        "`google-bert/bert-base-multilingual-cased`.",
    ),
    "entailment_model": ("Entailment model", "Judges whether one text supports another."),
}


def settings_form(base: Settings | None = None, *, key: str = "settings") -> Settings:
    """Draw the fields, filled from `base`, where the caller is: usually inside an expander."""
    base = base or Settings()
    key = f"{key}_{hash(base)}"  # another base starts the fields afresh
    st.caption(
        "Fixed once the study exists. The defaults are the paper's method, for English. "
        "A model is a Hugging Face name or a local folder."
    )
    models = {
        field: column.text_input(label, getattr(base, field), help=tip, key=f"{key}_{field}")
        for column, (field, (label, tip)) in zip(st.columns(3), MODEL_FIELDS.items(), strict=True)
    }
    first, second, third, fourth = st.columns(4)
    stop_words = first.text_input(
        "Stop words",
        base.stop_words,
        help="A language, `none`, or the words themselves, separated by spaces.",
        key=f"{key}_stop_words",
    )
    stemmer = second.text_input(
        "Stemmer",
        base.stemmer,
        help="`porter`, `none`, or a language such as `german`.",
        key=f"{key}_stemmer",
    )
    pooling = third.selectbox(
        "Pooling",
        get_args(Pooling),
        get_args(Pooling).index(base.pooling),
        help="The mean over all tokens, or the [CLS] token.",
        key=f"{key}_pooling",
    )
    precision = fourth.selectbox(
        "Precision",
        get_args(Precision),
        get_args(Precision).index(base.precision),
        help="bfloat16 is faster on hardware that has it, and moves the embeddings slightly.",
        key=f"{key}_precision",
    )
    typed = models | {"stop_words": stop_words, "stemmer": stemmer}
    filled: dict[str, Any] = {
        field: (text or "").strip() or getattr(base, field) for field, text in typed.items()
    }
    return replace(base, pooling=pooling, precision=precision, **filled)
