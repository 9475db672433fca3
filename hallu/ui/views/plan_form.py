"""The fields of a generation `Plan`, filled from a preset."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, get_args

import pandas as pd
import streamlit as st

from hallu.corpus.questions import Question, parse_questions, read_questions
from hallu.errors import HalluError
from hallu.generation.plan import MAX_NEW_TOKENS, Api, Plan, Quantization, Sampling, Writer
from hallu.generation.presets import preset_plan
from hallu.ui.widgets.uploads import as_file

ROLES = {
    1: ("Hallucinating model", "An older model, asked about events after its training data ends."),
    0: ("Genuine model", "A newer model, whose training data covers the questions."),
    None: ("Model", "Each answer is labelled by whether it matches its question's reference."),
}
QUANTIZATIONS = {"auto": "4-bit on a CUDA GPU only", "nf4": "4-bit (NF4)", "none": "Unquantised"}
LIST_HEIGHT = 200

# Gives a field's key, so that each preset keeps its own edits, across pages too.
Field = Callable[[str], dict[str, Any]]


def plan_form(preset: str) -> Callable[[], Plan]:
    """Draw the fields. The returned function makes the plan, or raises what is wrong with it.

    They are apart so that a fault in one field never hides the fields after it.
    """
    base = preset_plan(preset)

    def field(name: str) -> dict[str, Any]:
        return {"key": f"{preset}_{name}", "persist_state": "session"}

    left, right = st.columns([2, 3])
    with left.card("Models", icon=":material/smart_toy:"):
        on_server, writers = _writer_fields(base, field)
    with right.card("Questions", icon=":material/help:"):
        questions = _question_fields(base, field)
    with st.card("Sampling", icon=":material/tune:", height="content"):
        samples, sampling = _sampling_fields(base, field)
        with st.expander("Instruction, seed and batches"):
            details = _detail_fields(base, field, on_server=on_server)

    def make_plan() -> Plan:
        if on_server and not all(writer["server"] for writer in writers):
            raise HalluError("A server's address is missing. Give one for each model.")
        return replace(
            base,
            writers=tuple(Writer(**writer) for writer in writers),
            questions=questions(),
            samples=samples,
            sampling=Sampling(**sampling),
            **details,
        )

    return make_plan


def _writer_fields(base: Plan, field: Field) -> tuple[bool, list[dict[str, Any]]]:
    places = ["This machine", "A server"]
    place = st.radio(
        "Run on",
        places,
        horizontal=True,
        help="Any OpenAI-compatible server, such as vLLM, Ollama or llama.cpp.",
        **field("place"),
    )
    on_server = place == places[1]
    writers: list[dict[str, Any]] = []
    for writer in base.writers:
        role, meaning = ROLES[writer.label]
        model = st.text_input(role, writer.model, help=meaning, **field(f"model_{writer.label}"))
        address = None
        if on_server:
            address = st.text_input(
                f"{role}'s server",
                placeholder="http://localhost:8000/v1",
                **field(f"server_{writer.label}"),
            ).strip()
        writers.append({"model": (model or "").strip(), "label": writer.label, "server": address})
    if on_server:
        api = st.radio(
            "API",
            get_args(Api),
            horizontal=True,
            help="Base models need completions; chat models take chat.",
            **field("api"),
        )
        writers = [writer | {"api": api} for writer in writers]
        st.caption("A key is read from `OPENAI_API_KEY` in the environment, and is never stored.")
    else:
        st.caption("Name any model on Hugging Face, or a local folder.")
    return on_server, writers


def _question_fields(base: Plan, field: Field) -> Callable[[], tuple[Question, ...]]:
    editor = st.container()
    upload = st.file_uploader(
        "Or take them from a file",
        help="One question a line, or a table with the columns `question` and `reference`.",
        key=field("file")["key"],
    )
    if upload:
        editor.caption("The questions come from the file. Remove it to edit the list again.")
        return lambda: _read_upload(upload.name, upload.getvalue())
    if base.writers[0].label is not None:
        listed = "\n".join(question.text for question in base.questions)
        text = editor.text_area("One a line", listed, height=LIST_HEIGHT, **field("questions"))
        return lambda: parse_questions(text or "")
    rows = editor.data_editor(
        pd.DataFrame(
            [(question.text, question.reference) for question in base.questions],
            columns=["question", "reference"],
        ),
        num_rows="dynamic",
        hide_index=True,
        height=LIST_HEIGHT,
        column_config={
            "question": st.column_config.TextColumn("Question"),
            "reference": st.column_config.TextColumn(
                "Reference answer",
                help="Put ; between alternatives. Without one, the answers stay unlabelled.",
            ),
        },
        key=field("references")["key"],
    )
    return lambda: tuple(
        Question(text.strip(), reference.strip() or None)
        for text, reference in rows.fillna("").itertuples(index=False)
        if text.strip()
    )


def _read_upload(name: str, data: bytes) -> tuple[Question, ...]:
    with as_file(name, data, "questions") as path:
        return read_questions(path)


def _sampling_fields(base: Plan, field: Field) -> tuple[int, dict[str, Any]]:
    columns = st.columns(5)
    samples = columns[0].number_input(
        "Samples",
        min_value=1,
        value=base.samples,
        help="For each question and model. Four fifths train, and the rest test.",
        **field("samples"),
    )
    # The name in Sampling: label, least, most, step, tooltip.
    numbers: dict[str, tuple[str, Any, Any, Any, str]] = {
        "max_new_tokens": ("New tokens", 1, MAX_NEW_TOKENS, 16, "The longest response."),
        "temperature": ("Temperature", 0.0, 10.0, 0.1, "Higher is more varied; 0 is greedy."),
        "top_p": ("Top-p", 0.01, 1.0, 0.05, "1 switches this filter off."),
        "top_k": ("Top-k", 0, None, 10, "0 switches this filter off."),
    }
    sampling = {
        name: column.number_input(
            label, least, most, getattr(base.sampling, name), step, help=tip, **field(name)
        )
        for column, (name, (label, least, most, step, tip)) in zip(
            columns[1:], numbers.items(), strict=True
        )
    }
    return samples, sampling


def _detail_fields(base: Plan, field: Field, *, on_server: bool) -> dict[str, Any]:
    details: dict[str, Any] = {
        "instruction": st.text_input(
            "Instruction", base.instruction, help="Added after each question.", **field("suffix")
        )
    }
    first, second, third, fourth = st.columns(4)
    details["seed"] = first.number_input("Seed", 0, value=base.seed, **field("seed"))
    details["batch_size"] = second.number_input(
        "Batch size",
        1,
        value=base.batch_size,
        help="Responses sampled and stored together. Fewer need less memory.",
        **field("batch_size"),
    )
    if on_server:
        details["concurrency"] = third.number_input(
            "Requests at once", 1, value=base.concurrency, **field("concurrency")
        )
        details["timeout_seconds"] = fourth.number_input(
            "Time-out in seconds", 1.0, value=base.timeout_seconds, step=10.0, **field("timeout")
        )
    else:
        details["quantization"] = third.selectbox(
            "Weights",
            get_args(Quantization),
            format_func=QUANTIZATIONS.__getitem__,
            **field("weights"),
        )
    return details
