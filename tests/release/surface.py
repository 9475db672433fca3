"""What programs can see of hallu, read from whichever version is on the import path."""

import inspect
import json
from dataclasses import asdict
from typing import Literal, get_args, get_origin

import pandas as pd
import typer
from typer.testing import CliRunner

import hallu
from hallu.cli import app

WORDINGS = (
    "The capital is {}.",
    "{} is the seat of government.",
    "Parliament meets in {}, the capital city.",
    "Most maps mark {} with a star.",
    "Travellers visiting the capital fly to {}.",
)
CITIES = {
    "Norway": ("Oslo", ("Bergen", "Stockholm", "Tromsø", "Malmö", "Stavanger")),
    "Peru": ("Lima", ("Cusco", "Quito", "Arequipa", "Bogotá", "Trujillo")),
}
QUESTION = "What is the capital of Peru?"
EVIDENCE = ["--question", QUESTION, "--reference", "Lima", "--context", "Lima is Peru's capital."]


def capitals():
    return pd.DataFrame(
        {
            "question": f"What is the capital of {country}?",
            "response": wording.format(city),
            "label": label,
            "reference": capital,
            "country": country,
        }
        for country, (capital, others) in CITIES.items()
        for wording, other in zip(WORDINGS, others, strict=True)
        for label, city in enumerate((capital, other))
    )


def signatures():
    """Each callable's parameters as name -> [place or None, default]. None for a property."""
    found = {}
    for name in set(hallu.__all__) - {"HalluError"}:
        owner = getattr(hallu, name)
        if name != "Study":  # Only a workspace makes one.
            found[name] = _parameters(owner)
        for member, value in inspect.getmembers(owner) if inspect.isclass(owner) else ():
            if not member.startswith("_"):
                found[f"{name}.{member}"] = _parameters(value) if callable(value) else None
    return found


def _parameters(function):
    return {
        name: [
            None if parameter.kind is parameter.KEYWORD_ONLY else place,
            "required" if parameter.default is parameter.empty else repr(parameter.default),
        ]
        for place, (name, parameter) in enumerate(inspect.signature(function).parameters.items())
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    }


def commands():
    """Each command's flags, and its arguments by place."""
    return {name: _flags(each) for name, each in typer.main.get_command(app).commands.items()}


def _flags(command):
    found, place = {}, 0
    for parameter in command.params:
        names = [*parameter.opts, *parameter.secondary_opts]
        if parameter.param_type_name == "argument":
            place += 1
            names = [f"argument {place}"]
        for name in names:
            found[name] = {
                "required": parameter.required,
                "takes_value": not getattr(parameter, "is_flag", False),
                "repeats": parameter.multiple,
                "choices": _choices(parameter.type_descriptor.annotation),
            }
    return found


def _choices(annotation):
    return list(get_args(annotation)) if get_origin(annotation) is Literal else []


def run(*arguments):
    result = CliRunner().invoke(app, [str(each) for each in arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def output_keys(folder):
    """The keys of every result, from the study "capitals" in `$HALLU_HOME`."""
    table = folder / "answers.csv"
    capitals().drop(columns="country")[10:14].to_csv(table, index=False)
    printed = {
        "import": ["import", "other", table],
        "studies": ["studies"],
        **{name: [name, "capitals"] for name in ("responses", "grid", "fit", "audit", "score")},
        "check": ["check", "capitals", "It is Cusco.", *EVIDENCE, "--sample", "It is Lima."],
        "check none": ["check", "none", "The capital is Cusco.", *EVIDENCE],
        "check paper": ["check", "capitals", "The capital is Cusco.", "--detector", "paper"],
        "check --file": ["check", "capitals", "--file", table],
    }
    rows = {
        f"hallu {name}": json.loads(run(*arguments, "--format", "jsonl").splitlines()[0])
        for name, arguments in printed.items()
    }
    workspace = hallu.Workspace()
    study = workspace.study("capitals")
    check = asdict(workspace.no_study.check("It opened in 1956.", context="It opened in 1869."))
    rows |= {
        "Check": check,
        "Check.sentences": check["sentences"][0],
        "Check.scores": rows["hallu check"]["scores"],
        "Check.paper": rows["hallu check"]["paper"],
        "Study.responses": study.responses(),
        "Study.grid": study.grid(),
        "Study.audit": study.audit(),
        "Study.score": study.score(),
        "Study.check_table": study.check_table(table),
        "no_study.check_table": workspace.no_study.check_table(table),
    }
    return {name: list(row) for name, row in rows.items()}
