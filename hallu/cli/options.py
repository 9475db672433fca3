"""Arguments and flags that several commands share."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from hallu.corpus.layout import Layout, Meaning
from hallu.errors import HalluError
from hallu.settings import MULTILINGUAL_MODELS, Settings
from hallu.studies.workspace import Workspace

if TYPE_CHECKING:
    from hallu.store.database import Database
    from hallu.store.studies import StudyRecord

Command = Callable[..., None]
Format = Literal["table", "csv", "jsonl"]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the result.")]
StudyName = Annotated[str, typer.Argument(metavar="STUDY", help="The study's name.")]
DETECTOR_HELP = "A study, a saved detector, or none for the ready-made one."
ErrorRate = Annotated[float, typer.Option(help="Share of verdicts that may be wrong.")]
Multilingual = Annotated[
    bool, typer.Option("--multilingual", help="With none: use models that read other languages.")
]
NoPaper = Annotated[
    bool, typer.Option("--no-paper", help="Skip the paper's method and its keywords, for speed.")
]
RandomLabels = Annotated[
    bool,
    typer.Option("--random-labels", help="Vouch that the imported labels are a random sample."),
]
NoSamples = Annotated[bool, typer.Option("--no-samples", help="Check each row on its own.")]

_SETTING_HELP = {
    "keyword_model": "Sentence embedder for keywords and whole responses.",
    "embedding_model": "Encoder of the keyword strings.",
    "entailment_model": "Inference model of the detectors.",
    "pooling": "mean or cls.",
    "stop_words": "A language, none, or the words, separated by spaces.",
    "stemmer": "porter, none, or a language such as german.",
    "precision": "Number format of the embedding models.",
}
_COLUMN_HELP = {
    "response": "the responses",
    "question": "the questions",
    "reference": "a known right answer",
    "context": "the source text or passages",
    "model": "who wrote each response",
    "label": "the labels",
    "split": "train or test",
    "genuine_response": "right answers, in rows of two",
    "hallucinated_response": "wrong answers, in rows of two",
}
_JUDGE_FLAGS = {
    "judge": Annotated[
        str | None,
        typer.Option(metavar="URL", help="Send responses to this server, for a second opinion."),
    ],
    "judge_model": Annotated[
        str | None, typer.Option(metavar="NAME", help="With --judge: the server's chat model.")
    ],
    "judge_all": Annotated[
        bool | None, typer.Option("--judge-all", help="With --judge: not only the unsure ones.")
    ],
}
_PLACE_FLAGS = {
    "header_row": Annotated[
        int | None, typer.Option(min=0, metavar="N", help="The row of the header; 0 for none.")
    ],
    "sheet": Annotated[str | None, typer.Option(help="The sheet of a workbook.")],
}
_LABEL_FLAGS = {
    "label_means": Annotated[
        Meaning | None,
        typer.Option(help="What 1, true and yes mean, where the header does not say."),
    ],
    "label_value": Annotated[
        list[str] | None,
        typer.Option(
            metavar="VALUE=CLASS",
            help="Read a label as hallucinated, genuine or unlabelled. Repeatable.",
        ),
    ],
}


def database() -> Database:
    return Workspace()._db


def record(name: str) -> StudyRecord:
    return Workspace().study(name)._record


def with_settings(command: Command) -> Command:
    """Give a command one flag per study setting. Its `changes` gets those that the user set."""
    defaults = asdict(Settings())
    flags: dict[str, Any] = {
        name: Annotated[str | None, typer.Option(help=f"{text} Default: {defaults[name]}")]
        for name, text in _SETTING_HELP.items()
    }
    switch = typer.Option("--multilingual", help="Models for other languages than English.")
    flags["multilingual"] = Annotated[bool | None, switch]
    return _with_flags(command, "changes", flags, _changes)


def _changes(given: dict[str, Any]) -> dict[str, Any]:
    return (MULTILINGUAL_MODELS if given.pop("multilingual", False) else {}) | given


def with_layout(*, labels: bool) -> Callable[[Command], Command]:
    """Give a command the flags that say how to read a file. Its `layout` gets what they say.

    Without `labels`, those that say what labels mean are left out.
    """
    flags: dict[str, Any] = {
        f"{role.removesuffix('_response')}_column": Annotated[
            str | None, typer.Option(metavar="HEADER", help=f"The column with {holds}.")
        ]
        for role, holds in _COLUMN_HELP.items()
        if labels or not role.endswith("_response")
    }
    flags |= _PLACE_FLAGS | (_LABEL_FLAGS if labels else {})
    return lambda command: _with_flags(command, "layout", flags, _layout)


def _layout(given: dict[str, Any]) -> Layout:
    headers = {r: given.pop(f"{r.removesuffix('_response')}_column", None) for r in _COLUMN_HELP}
    pairs = [pair.rpartition("=") for pair in given.pop("label_value", ())]
    if not all(equals for _, equals, _ in pairs):
        raise HalluError("Write --label-value as VALUE=CLASS, such as Partly=hallucinated.")
    return Layout(
        columns={role: header for role, header in headers.items() if header is not None},
        label_values={value: meaning for value, _, meaning in pairs},
        **given,
    )


def with_judge(command: Command) -> Command:
    """Give a command the flags that name a judge. Its `second_opinion` gets that, or None."""
    return _with_flags(command, "second_opinion", _JUDGE_FLAGS, _judge)


def _judge(given: dict[str, Any]) -> Any:
    if not given:
        return None
    if not {"judge", "judge_model"} <= given.keys():
        raise HalluError("A judge needs a server and a model. Give --judge and --judge-model.")
    from hallu.detection.scorers.judge import Judge

    return Judge(given["judge"], given["judge_model"], ask_all="judge_all" in given)


def _with_flags(
    command: Command, parameter: str, flags: dict[str, Any], build: Callable[[dict[str, Any]], Any]
) -> Command:
    """Put `flags` in the place of a parameter, which is built from those that are given."""

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        given = {name: value for name in flags if (value := arguments.pop(name)) is not None}
        command(**arguments, **{parameter: build(given)})

    signature = inspect.signature(command, eval_str=True)
    parameters = [each for name, each in signature.parameters.items() if name != parameter] + [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=flag)
        for name, flag in flags.items()
    ]
    wrapper.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapper


def settings_from(changes: dict[str, Any]) -> Settings | None:
    """None without changes, which lets an existing study keep its own."""
    return Settings(**changes) if changes else None
