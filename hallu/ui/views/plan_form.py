"""The fields of a generation `Plan`, filled from a preset or a study's own."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, get_args

import streamlit as st

from hallu.errors import HalluError
from hallu.generation.plan import MAX_NEW_TOKENS, Plan, Quantization, Sampling, Writer
from hallu.generation.presets import PRESETS
from hallu.models.remote import Api
from hallu.ui.views.question_list import question_list

ROLES = {
    1: ("Hallucinating model", "An older model, asked about events after its training data ends."),
    0: ("Genuine model", "A newer model, whose training data covers the questions."),
    None: ("Model", "Each answer is labelled by whether it matches its question's reference."),
}
QUANTIZATIONS = {"auto": "4-bit on a CUDA GPU only", "nf4": "4-bit (NF4)", "none": "Unquantised"}
TEMPLATES = {None: "If tuned for chat", True: "Always", False: "Never: the bare question"}
# The fields that shape every response, so that they are fixed by the first.
FIXED_ONCE_BEGUN = {
    *("samples", "max_new_tokens", "temperature", "top_p", "top_k"),
    *("suffix", "seed", "batch_size", "weights", "template"),
}

# Gives a field's key and state, so that each plan keeps its own edits, across pages too.
Field = Callable[[str], dict[str, Any]]


def plan_form(base: Plan, key: str, *, begun: bool = False) -> Callable[[], Plan]:
    """Draw the fields. The returned function makes the plan, or raises what is wrong with it.

    They are apart so that a fault in one field never hides the fields after it.
    """

    def field(name: str) -> dict[str, Any]:
        fixed = begun and name in FIXED_ONCE_BEGUN
        return {"key": f"{key}_{name}", "persist_state": "session", "disabled": fixed}

    left, right = st.columns([2, 3])
    with left.card("Models", icon=":material/smart_toy:"):
        writers = _writer_fields(base, field)
    with right.card("Questions", icon=":material/help:"):
        # A study's own questions may have references or line breaks, which only a table can hold.
        as_text = key in PRESETS and base.writers[0].label is not None
        questions = question_list(base.questions, key, as_text=as_text)
    with st.card("Sampling", icon=":material/tune:", height="content"):
        samples, sampling = _sampling_fields(base, field)
        on_server = any(writer["server"] is not None for writer in writers)
        with st.expander("Instruction, seed and batches", expanded=key not in PRESETS):
            details = _detail_fields(base, field, on_server=on_server)

    def make_plan() -> Plan:
        if any(writer["server"] == "" for writer in writers):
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


def _writer_fields(base: Plan, field: Field) -> list[dict[str, Any]]:
    places = ["This machine", "A server"]
    served = [writer for writer in base.writers if writer.server]
    place = st.radio(
        "Run on",
        places,
        index=int(bool(served)),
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
        # A plan made on the command line can have one model here and the other on a server.
        if on_server and (writer.server or not served):
            address = st.text_input(
                f"{role}'s server",
                writer.server or "",
                placeholder="http://localhost:8000/v1",
                **field(f"server_{writer.label}"),
            ).strip()
        writers.append({"model": model.strip(), "label": writer.label, "server": address})
    if not on_server:
        st.caption("Name any model on Hugging Face, or a local folder.")
        return writers
    api = st.radio(
        "API",
        get_args(Api),
        get_args(Api).index(served[0].api if served else "chat"),
        horizontal=True,
        help="Base models need completions; chat models take chat.",
        **field("api"),
    )
    st.caption("The server is sent any key in `OPENAI_API_KEY`, which is never stored.")
    return [writer | {"api": api} if writer["server"] else writer for writer in writers]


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
            label,
            least,
            most,
            type(step)(getattr(base.sampling, name)),
            step,
            help=tip,
            **field(name),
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
    details["seed"] = first.number_input("Seed", value=base.seed, **field("seed"))
    details["batch_size"] = second.number_input(
        "Batch size",
        1,
        value=base.batch_size,
        help="Responses sampled and stored together. Fewer need less memory.",
        **field("batch_size"),
    )
    if on_server:
        details["concurrency"] = third.number_input(
            "Concurrency",
            1,
            value=base.concurrency,
            help="Requests at once.",
            **field("concurrency"),
        )
        details["timeout_seconds"] = fourth.number_input(
            "Time-out in seconds",
            0.1,
            value=float(base.timeout_seconds),
            step=10.0,
            **field("timeout"),
        )
    else:
        details["quantization"] = third.selectbox(
            "Weights",
            get_args(Quantization),
            get_args(Quantization).index(base.quantization),
            format_func=QUANTIZATIONS.__getitem__,
            **field("weights"),
        )
        names = list(TEMPLATES.values())
        chosen = fourth.selectbox(
            "Chat template",
            names,
            names.index(TEMPLATES[base.chat_template]),
            help="Some base models ship a template that they were not tuned for.",
            **field("template"),
        )
        details["chat_template"] = list(TEMPLATES)[names.index(chosen)]
    return details
