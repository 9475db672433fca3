"""The Check page's inputs: a response, its evidence, examples, and drawing samples."""

import re
from dataclasses import asdict, dataclass, fields, replace

import streamlit as st

from hallu.corpus.contexts import passages_of
from hallu.corpus.questions import Question
from hallu.detection.cases import typed_case
from hallu.detection.protocol import Case, plain_question
from hallu.errors import HalluError
from hallu.generation import presets
from hallu.generation.plan import Plan, Writer
from hallu.phrases import CLASS_NAMES
from hallu.store.studies import StudyRecord
from hallu.studies.analysis import grid
from hallu.studies.labelling import explore
from hallu.ui.shell.caching import cached
from hallu.ui.shell.feedback import reporting

DRAWN_SAMPLES = 5


@dataclass(frozen=True)
class Entry:
    """The form's fields, as they were typed."""

    response: str = ""
    question: str = ""
    reference: str = ""
    context: str = ""
    samples: str = ""

    def case(self) -> Case:
        passages, samples = pasted_passages(self.context), self.samples.splitlines()
        return typed_case(self.response, self.question, self.reference, passages, samples)


EXAMPLE = Entry(
    question="Can I take my bike on the island ferry, and what does it cost?",
    response=(
        "Good news: you can bring your bike along.\n\n"
        "**Fares**\n"
        "- An adult single is €14.\n"
        "- A bicycle costs €9 each way.\n\n"
        "**Good to know**\n"
        "- The crossing takes 50 minutes.\n"
        "- Boarding closes 15 minutes before departure.\n"
        "- Cyclists get a free coffee on board.\n\n"
        "Let me know if you would like the timetable!"
    ),
    context=(
        "The island ferry sails four times a day, and the crossing takes 50 minutes. Boarding "
        "closes 15 minutes before departure.\n\n"
        "An adult single is €14, and children under six travel free.\n\n"
        "You can bring a bike on every sailing. A bicycle costs €4 each way, and is stowed on the "
        "car deck."
    ),
)


def pasted_passages(text: str) -> tuple[str, ...]:
    """Lines of dashes divide passages, or else empty lines. Under headings a text stays whole."""
    passages = passages_of(text)
    if passages != (text.strip(),) or text.lstrip().startswith("{"):
        return passages
    ruled = re.split(r"\n\s*\n-{3,}\s*\n", text)
    if len(ruled) > 1 or re.search(r"(?m)^#+ ", text):
        return passages_of(ruled)
    # A paragraph that ends in a colon belongs with the next.
    return passages_of(re.split(r"(?<![:\s])[ \t]*\n\s*\n", text))


def check_form(study: StudyRecord | None) -> Entry | None:
    """Draw the inputs, and return what was last submitted."""
    if "drawn_samples" in st.session_state:
        fill(replace(_without_leftovers(_typed()), samples=st.session_state.pop("drawn_samples")))
    with st.form("check", border=False):
        st.text_input(
            "Question", key="check_question", persist_state="session", placeholder="Optional"
        )
        st.text_area(
            "Response",
            key="check_response",
            persist_state="session",
            placeholder="Paste the assistant's answer as it is, Markdown and all",
            height=170,
        )
        st.text_area(
            "Source",
            key="check_context",
            persist_state="session",
            placeholder="Paste the passages that it was given, with an empty line between them",
            help="What the response should follow: passages, a document, a table or JSON.",
            height=170,
        )
        st.form_submit_button(
            "Check", type="primary", icon=":material/fact_check:", on_click=_submit
        )
        _other_evidence(study)
    entry: Entry | None = st.session_state.get("check_entry")
    return entry


def fill(entry: Entry) -> None:
    """Put an entry in the form, and check it if it has a response."""
    for name, value in asdict(entry).items():
        st.session_state[f"check_{name}"] = value
    st.session_state["check_entry"] = entry if entry.response else None
    st.session_state["last_entry"] = entry


def offer_test_responses(study: StudyRecord) -> None:
    examples = cached(grid.test_examples, study)
    labels = {
        number: f"{number} · {CLASS_NAMES[label]} · {' '.join(text.split())[:90]}"
        for number, label, text in examples[["response_id", "label", "response"]].to_numpy()
    }
    key = f"check_example_{study.id}"

    def choose() -> None:
        if (response_id := st.session_state[key]) is not None:
            found = explore.detail(study, response_id).fields
            fill(Entry(**{name: found[name] or "" for name in ("response", "question", "context")}))

    st.selectbox(
        "Try an example from the test set",
        list(labels),
        None,
        labels.__getitem__,
        key,
        help="The paper's method never trained on these. The combined detector was tested on them "
        "and then refitted with them, so it finds them easy.",
        on_change=choose,
    )


def _typed() -> Entry:
    return Entry(*(st.session_state.get(f"check_{each.name}") or "" for each in fields(Entry)))


def _submit() -> None:
    fill(entry := _without_leftovers(_typed()))
    st.session_state["check_entry"] = entry


def _without_leftovers(entry: Entry) -> Entry:
    last = st.session_state.get("last_entry", Entry())
    if last.question.strip() and plain_question(entry.question) != plain_question(last.question):
        for name in ("samples", "reference"):
            if (value := getattr(entry, name)).strip() and value == getattr(last, name):
                entry = replace(entry, **{name: ""})
                st.toast(f"Cleared the {name} of the last question.")
    return entry


def _other_evidence(study: StudyRecord | None) -> None:
    typed = _typed()
    in_use = [name for name in ("reference", "samples") if getattr(typed, name).strip()]
    label = "No source? Give a right answer, or other samples"
    with st.expander(f"In use: the {' and '.join(in_use)}" if in_use else label, bool(in_use)):
        st.text_input(
            "Reference answer",
            key="check_reference",
            persist_state="session",
            help="A known right answer. Separate alternatives with / or ;",
        )
        st.text_area(
            "Other samples, one a line",
            key="check_samples",
            persist_state="session",
            help="Other answers to the same question, best from the model that wrote this one: "
            "if it knows, it says the same again.",
        )
        _offer_drawing(study)


def _offer_drawing(study: StudyRecord | None) -> None:
    plan = Plan.from_json(study.plan) if study and study.plan else presets.preset_plan("facts")
    usual, own = plan.writers[-1], study and study.id
    model = st.text_input("Or draw them from this model", usual.model, key=f"draw_model_{own}")
    server = st.text_input(
        "Its server",
        usual.server or "",
        key=f"draw_server_{own}",
        placeholder="Leave empty to run it on this machine",
        help="An OpenAI-compatible address. It gets the question, and any OPENAI_API_KEY.",
    )
    if st.form_submit_button(f"Draw {DRAWN_SAMPLES} samples", icon=":material/casino:"):
        with reporting(stop=False), st.spinner("Drawing samples"):
            from hallu.studies.intake.generate import draw_samples

            if not (question := _typed().question.strip()):
                raise HalluError("Samples are answers to the question. Fill that in first.")
            writer = Writer(model.strip(), None, server.strip() or None, usual.api)
            asked = presets.amended(
                plan, questions=(Question(question),), writers=(writer,), samples=DRAWN_SAMPLES
            )
            drawn = (" ".join(text.split()) for text in draw_samples(asked))
            st.session_state["drawn_samples"] = "\n".join(drawn)
            st.rerun()
