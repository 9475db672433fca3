"""Ready-made plans, and plans put together from a user's choices."""

import csv
from dataclasses import fields, replace
from typing import Any

from hallu.corpus.questions import Question
from hallu.errors import HalluError
from hallu.generation.plan import Plan, Sampling, Writer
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
        base = Plan(questions=cutoff_questions(), writers=given["writers"])
    sampling = {
        field.name: given.pop(field.name) for field in fields(Sampling) if field.name in given
    }
    return replace(base, sampling=replace(base.sampling, **sampling), **given)


def cutoff_questions() -> tuple[Question, ...]:
    lines = (DATA_FOLDER / "cutoff-questions.txt").read_text(encoding="utf-8").splitlines()
    return tuple(map(Question, lines))


def _facts_questions() -> tuple[Question, ...]:
    with (DATA_FOLDER / "facts-questions.tsv").open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return tuple(Question(row["question"], row["reference"]) for row in rows)
