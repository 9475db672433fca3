"""Ready-made plans, and plans put together from a user's choices."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from hallu.corpus.questions import Question, read_questions
from hallu.errors import HalluError
from hallu.generation.plan import Plan, Sampling, Writer
from hallu.models.remote import Api
from hallu.paths import DATA_FOLDER

PRESETS = {
    "small": "GPT-2 against SmolLM2-360M, on events of 2022 and 2023. Runs on a CPU.",
    "paper": "Llama 2 7B against Llama 3.1 8B, as in the paper. Both are gated, and want a GPU.",
    "facts": "SmolLM2-360M-Instruct on short factual questions, labelled by reference answers.",
}


def preset_plan(name: str) -> Plan:
    match name:
        case "small":
            return Plan(
                questions=cutoff_questions(),
                writers=(
                    Writer("openai-community/gpt2", 1),
                    Writer("HuggingFaceTB/SmolLM2-360M", 0),
                ),
                sampling=Sampling(max_new_tokens=96),
            )
        case "paper":
            return Plan(
                questions=cutoff_questions(),
                writers=(
                    Writer("meta-llama/Llama-2-7b-hf", 1),
                    Writer("meta-llama/Llama-3.1-8B", 0),
                ),
            )
        case "facts":
            return Plan(
                questions=_facts_questions(),
                writers=(Writer("HuggingFaceTB/SmolLM2-360M-Instruct"),),
                sampling=Sampling(max_new_tokens=40),
                instruction="Answer in one short sentence.",
            )
    raise HalluError(f"Unknown preset {name!r}. Use one of: {', '.join(PRESETS)}.")


def amended(base: Plan | None, **choices: Any) -> Plan:
    """`base` with every choice that is not None. A choice names a field of Plan or of Sampling."""
    given = {name: value for name, value in choices.items() if value is not None}
    if base is None:
        if "writers" not in given:
            raise HalluError(
                "A new study needs models. Choose a preset (--preset small), or name them with "
                "--hallucinated-model and --genuine-model, or with --model."
            )
        by_reference = given["writers"][0].label is None
        questions = _facts_questions() if by_reference else cutoff_questions()
        base = Plan(questions=questions, writers=given["writers"])
    sampling = {
        field.name: given.pop(field.name) for field in fields(Sampling) if field.name in given
    }
    return replace(base, sampling=replace(base.sampling, **sampling), **given)


def choose_writers(
    *,
    hallucinated_model: str | None = None,
    genuine_model: str | None = None,
    model: str | None = None,
    server: str | None = None,
    genuine_server: str | None = None,
    api: Api | None = None,
    base: Plan | None = None,
) -> tuple[Writer, ...] | None:
    """The two-model design or the one-model design; `base` supplies what is not named."""
    if model and (hallucinated_model or genuine_model):
        raise HalluError(
            "Give either one model, whose answers are judged by references, or a hallucinated and "
            "a genuine model, not both."
        )
    known = {writer.label: writer for writer in base.writers} if base else {}
    named = {None: model, 1: hallucinated_model, 0: genuine_model}
    labels = [None] if model else [1, 0] if hallucinated_model or genuine_model else list(known)
    writers = []
    for label in labels:
        writer = known.get(label)
        if name := named[label]:
            writer = replace(writer, model=name) if writer else Writer(name, label)
        if writer is None:
            raise HalluError("This design needs both a hallucinated and a genuine model.")
        address = (genuine_server if label == 0 else None) or server or writer.server
        served = replace(writer, server=address, api=api or writer.api)
        writers.append(served if address else writer)
    return tuple(writers) or None


def as_questions(given: str | Path | Sequence[str] | Mapping[str, str]) -> tuple[Question, ...]:
    if isinstance(given, str | Path):
        return read_questions(Path(given))
    if isinstance(given, Mapping):
        return tuple(Question(text, reference) for text, reference in given.items())
    return tuple(map(Question, given))


def cutoff_questions() -> tuple[Question, ...]:
    return read_questions(DATA_FOLDER / "cutoff-questions.txt")


def _facts_questions() -> tuple[Question, ...]:
    return read_questions(DATA_FOLDER / "facts-questions.tsv")
