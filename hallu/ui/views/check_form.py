"""The Check page's inputs: a response, its evidence, examples, and drawing samples."""

from dataclasses import dataclass

import streamlit as st

from hallu.corpus.questions import Question
from hallu.generation import presets
from hallu.generation.plan import Plan, Writer
from hallu.phrases import CLASS_NAMES
from hallu.store.studies import StudyRecord
from hallu.studies.analysis import grid
from hallu.studies.labelling import explore
from hallu.studies.status import Status
from hallu.ui.shell.caching import cached
from hallu.ui.shell.feedback import reporting

FIELDS = ("response", "question", "reference", "context", "samples")
DRAWN_SAMPLES = 5


@dataclass(frozen=True)
class Entry:
    response: str
    question: str
    reference: str
    context: str
    samples: str

    @property
    def sample_list(self) -> list[str]:
        return [line for line in self.samples.splitlines() if line.strip()]


def check_form(status: Status) -> Entry | None:
    """Draw the inputs, and return what was last submitted."""
    if "drawn_samples" in st.session_state:
        st.session_state["check_samples"] = st.session_state.pop("drawn_samples")
        _submit()
    if status.state("grid") != "missing":
        _offer_examples(status.study)
    with st.form("check", border=False):
        st.text_input(
            "Question", key="check_question", persist_state="session", placeholder="Optional"
        )
        st.text_area(
            "Response", key="check_response", persist_state="session", placeholder="Paste it here"
        )
        with st.expander("Evidence: a reference, a source, other samples"):
            st.text_input(
                "Reference answer",
                key="check_reference",
                persist_state="session",
                help="A known right answer. Separate alternatives with / or ;",
            )
            st.text_area(
                "Source text",
                key="check_context",
                persist_state="session",
                help="The text that the response should follow.",
            )
            st.text_area(
                "Other samples, one a line",
                key="check_samples",
                persist_state="session",
                help="Other answers to the same question.",
            )
        st.form_submit_button(
            "Check", type="primary", icon=":material/fact_check:", on_click=_submit
        )
    entry: Entry | None = st.session_state.get("check_entry")
    if entry and entry.question.strip() and not entry.sample_list:
        _offer_drawing(status.study, entry.question.strip())
    return entry


def _submit() -> None:
    values = (st.session_state.get(f"check_{field}") or "" for field in FIELDS)
    st.session_state["check_entry"] = Entry(*values)


def _offer_examples(study: StudyRecord) -> None:
    examples = cached(grid.test_examples, study)
    labels = {
        number: f"{number} · {CLASS_NAMES[label]} · {' '.join(text.split())[:90]}"
        for number, label, text in examples[["response_id", "label", "response"]].to_numpy()
    }
    key = f"check_example_{study.id}"

    def fill() -> None:
        if (response_id := st.session_state[key]) is not None:
            found = explore.detail(study, response_id).fields
            for field in FIELDS:
                given = field in ("response", "question", "context")
                st.session_state[f"check_{field}"] = found[field] or "" if given else ""
            _submit()

    st.selectbox(
        "Try an example from the test set",
        list(labels),
        None,
        labels.__getitem__,
        key,
        help="The paper's method never trained on these. The combined detector was tested on them "
        "and then refitted with them, so it finds them easy.",
        on_change=fill,
    )


def _offer_drawing(study: StudyRecord, question: str) -> None:
    plan = Plan.from_json(study.plan) if study.plan else presets.preset_plan("facts")
    usual = plan.writers[-1]
    with st.expander("No samples? Draw some from a model", icon=":material/casino:"):
        st.caption(
            "Best from the model that wrote the response: if it knows, it says the same again."
        )
        model = st.text_input("Model", usual.model, key=f"draw_model_{study.id}")
        server = st.text_input(
            "Server",
            usual.server or "",
            key=f"draw_server_{study.id}",
            placeholder="Leave empty to run it on this machine",
            help="An OpenAI-compatible address. It gets the question, and any OPENAI_API_KEY.",
        )
        if st.button(f"Draw {DRAWN_SAMPLES} samples"):
            with reporting(stop=False), st.spinner("Drawing samples"):
                from hallu.studies.intake.generate import draw_samples

                writer = Writer(model.strip(), None, server.strip() or None, usual.api)
                asked = presets.amended(
                    plan, questions=(Question(question),), writers=(writer,), samples=DRAWN_SAMPLES
                )
                drawn = draw_samples(asked)
                st.session_state["drawn_samples"] = "\n".join(
                    " ".join(text.split()) for text in drawn
                )
                st.rerun()
