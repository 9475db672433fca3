"""Bring responses into a study. An import is one transaction: all of it is stored, or none."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from hallu import progress
from hallu.corpus import datasets, merging, reading, records, splits
from hallu.corpus.layout import AUTOMATIC, Layout
from hallu.errors import HalluError
from hallu.paper import cleaning
from hallu.phrases import counted
from hallu.settings import Settings
from hallu.store import archive, responses, studies
from hallu.store.archive import Archive
from hallu.store.database import Database
from hallu.store.studies import StudyRecord
from hallu.studies.intake import transfer


@dataclass(frozen=True)
class ImportSummary:
    """The class counts are of the rows added. `relabelled` rows are among those already there."""

    added: int
    hallucinated: int
    genuine: int
    unlabelled: int
    already_there: int
    relabelled: int = 0

    def __str__(self) -> str:
        text = (
            f"Added {counted(self.added, 'response')}: {self.hallucinated:,} hallucinated, "
            f"{self.genuine:,} genuine, {self.unlabelled:,} unlabelled."
            if self.added
            else "Added no responses."
        )
        if self.already_there:
            text += f" The study already had {self.already_there:,} of the rows"
            text += f", and {self.relabelled:,} took a new label." if self.relabelled else "."
        return text


def import_file(
    db: Database,
    name: str,
    path: Path,
    layout: Layout = AUTOMATIC,
    *,
    settings: Settings | None = None,
    new_samples: bool = False,
) -> ImportSummary:
    """Add a table of responses, a log, or an exported study.

    Args:
        new_samples: Add every row, even those that read the same as rows of the study.
    """
    path = Path(path)
    if archive.is_archive(path):
        if layout != AUTOMATIC:
            raise HalluError(f"{path.name} is an exported study, which has no columns to choose.")
        return import_study(db, name, transfer.read_export(path, path.name), settings=settings)
    rows = records.for_import(reading.read_table(path, layout), layout)
    return add_rows(db, name, rows, settings=settings, new_samples=new_samples)


def import_frame(
    db: Database,
    name: str,
    frame: pd.DataFrame,
    layout: Layout = AUTOMATIC,
    *,
    settings: Settings | None = None,
    new_samples: bool = False,
) -> ImportSummary:
    """As `import_file`, for a data frame with any columns."""
    rows = records.for_import(reading.read_table(frame, layout), layout)
    return add_rows(db, name, rows, settings=settings, new_samples=new_samples)


def add_dataset(
    db: Database,
    name: str,
    dataset: str,
    *,
    folder: Path | None = None,
    settings: Settings | None = None,
) -> ImportSummary:
    """Add a public data set, downloaded or from `folder`, and store its credit."""
    credit = datasets.describe(dataset).credit
    return add_rows(db, name, datasets.load(dataset, folder), settings=settings, credit=credit)


def import_for_scoring(like: StudyRecord, name: str, rows: pd.DataFrame) -> StudyRecord:
    """A canonical frame as a new study with the settings of `like`, which is to score it."""
    with like.db.read() as tx:
        if studies.find(like.db, tx, name):
            raise HalluError(f"A study named {name!r} already exists. Choose another name.")
    add_rows(like.db, name, rows, settings=like.settings)
    return studies.get(like.db, name)


def add_rows(
    db: Database,
    name: str,
    rows: pd.DataFrame,
    *,
    settings: Settings | None = None,
    new_samples: bool = False,
    credit: str | None = None,
) -> ImportSummary:
    """Store the rows of a canonical frame that the study lacks, and new labels for those it has."""
    cleaning.validate(settings or Settings())
    with db.write() as tx:
        study = studies.find_or_create(db, tx, name, settings)
        stored = responses.load(tx, study.id)
        merge = merging.Merge(rows, {}) if new_samples else merging.merge(stored, rows)
        if merge.labels:
            responses.relabel(tx, study.id, merge.labels, "imported")
            stored.loc[list(merge.labels), "label"] = list(merge.labels.values())
        if len(new := merge.new):
            sides = splits.assign([*_split_rows(stored), *_split_rows(new)], study.settings.seed)
            placed = new.assign(split_given=new["split"].notna(), split=sides[len(stored) :])
            responses.append(tx, study.id, placed, source="imported", label_origin="imported")
        if credit and credit not in (study.credit or ""):
            studies.set_credit(tx, study.id, f"{study.credit or ''}\n{credit}".strip())
    return _summary(new, len(rows) - len(new), len(merge.labels))


def preview(db: Database, name: str, rows: pd.DataFrame) -> ImportSummary:
    """What `add_rows` would do, without storing anything."""
    with db.read() as tx:
        study = studies.find(db, tx, name)
        stored = responses.load(tx, study.id) if study else rows[:0]
    merge = merging.merge(stored, rows)
    return _summary(merge.new, len(rows) - len(merge.new), len(merge.labels))


def import_study(
    db: Database, name: str, export: Archive, *, settings: Settings | None = None
) -> ImportSummary:
    """Add an export as a new study. A study that already has its responses is left as it is."""
    if settings is not None and settings != export.settings:
        raise HalluError(
            "An exported study keeps its own settings. Import it without others, "
            "then make a copy with `hallu clone`."
        )
    with db.write() as tx:
        if existing := studies.find(db, tx, name):
            stored = responses.load(tx, existing.id)
            texts = export.tables["responses"].sort_by("response_id")["response"].to_pylist()
            if existing.settings != export.settings or texts != list(
                stored["response"][: len(texts)]
            ):
                raise HalluError(
                    f"A study named {name!r} already exists, and an exported study cannot be "
                    "mixed into another. Import it under a new name."
                )
            progress.warn(
                f"{name!r} was left as it is. For the export's labels and results, "
                "import it under a new name."
            )
            return _summary(stored[:0], len(texts))
        added = responses.load(tx, archive.store(db, tx, name, export).id)
    for writer in (export.plan or {}).get("writers", ()):
        if server := writer.get("server"):
            progress.warn(f"Resuming this study's generation would send your API key to {server}.")
    return _summary(added, 0)


def _split_rows(frame: pd.DataFrame) -> list[splits.Row]:
    values = (merging.values(frame[name]) for name in splits.Row._fields)
    return list(map(splits.Row, *values))


def _summary(added: pd.DataFrame, already_there: int, relabelled: int = 0) -> ImportSummary:
    hallucinated, genuine = (int((added["label"] == label).sum()) for label in (1, 0))
    unlabelled = len(added) - hallucinated - genuine
    return ImportSummary(len(added), hallucinated, genuine, unlabelled, already_there, relabelled)
