"""Which model reads a study's responses."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hallu.detection.reader import NO_READER, STAND_IN, Reader

if TYPE_CHECKING:
    from hallu.store.studies import StudyRecord


def default_reader(study: StudyRecord) -> str:
    """The study's writer, if it has one and that is local; otherwise a small stand-in.

    Two writers cannot each read their own: their states would give away which one wrote.
    """
    writers = (study.plan or {}).get("writers", [])
    return writers[0]["model"] if len(writers) == 1 and not writers[0]["server"] else STAND_IN


def reader_of(study: StudyRecord, model: str) -> Reader | None:
    """`model`, given the prompts that the study's writers had."""
    return None if model == NO_READER else Reader(model, instruction_of(study))


def instruction_of(study: StudyRecord) -> str:
    return str((study.plan or {}).get("instruction", ""))
