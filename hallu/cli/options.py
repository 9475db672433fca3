"""Arguments and flags that several commands share."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from hallu.settings import Settings
from hallu.studies.workspace import Workspace

if TYPE_CHECKING:
    from hallu.store.database import Database
    from hallu.store.studies import StudyRecord

Format = Literal["table", "csv", "jsonl"]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the result.")]
StudyName = Annotated[str, typer.Argument(metavar="STUDY", help="The study's name.")]

_SETTING_HELP = {
    "keyword_model": "Sentence embedder for keywords and whole responses.",
    "embedding_model": "Encoder of the keyword strings.",
    "entailment_model": "Inference model of the detectors.",
    "pooling": "mean or cls.",
    "stop_words": "A language, none, or the words, separated by spaces.",
    "stemmer": "porter, none, or a language such as german.",
    "precision": "Number format of the embedding models.",
}


def database() -> Database:
    return Workspace()._db


def record(name: str) -> StudyRecord:
    return Workspace().study(name)._record


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command one flag per study setting. Its `changes` gets those that the user set."""
    defaults = asdict(Settings())
    flags = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[
                str | None, typer.Option(help=f"{text} Default: {defaults[name]}")
            ],
        )
        for name, text in _SETTING_HELP.items()
    ]

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in _SETTING_HELP}
        command(**arguments, changes={name: v for name, v in given.items() if v is not None})

    signature = inspect.signature(command, eval_str=True)
    own = [parameter for name, parameter in signature.parameters.items() if name != "changes"]
    wrapper.__signature__ = signature.replace(parameters=[*own, *flags])  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *flags)}
    return wrapper


def settings_from(changes: dict[str, Any]) -> Settings | None:
    """None without changes, which lets an existing study keep its own."""
    return Settings(**changes) if changes else None
