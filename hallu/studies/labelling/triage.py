"""A study's responses ranked by risk, with every scorer's score and the user's own columns."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from hallu.phrases import listed
from hallu.store import browsing, results
from hallu.store.database import Transaction
from hallu.store.studies import StudyRecord
from hallu.studies.intake import listing
from hallu.studies.labelling import catching
from hallu.studies.status import Status

COLUMNS = (
    *("rank", "response_id", "verdict", "score", "probability", "question", "response", "label"),
    *("model", "reason"),
)
# Scripts read these two by name, so they are there even where neither had evidence.
ALWAYS_LISTED = ("consistency", "grounding")
VERDICTS = ("hallucinated", "unsure", "genuine", "unscorable", "not scored")
LONG_COLUMNS = ("spans", "reference", "context")


@dataclass(frozen=True)
class Judge:
    """The detector that gave the scores, and how many of each verdict it gave.

    `study` is the name of its study or the path of its file, and None for the ready-made one.
    """

    study: str | None
    own: bool
    labels_name_the_model: bool
    verdicts: dict[str, int]

    def __str__(self) -> str:
        if self.study is None:
            return (
                "Scored by the ready-made detector. It was trained and calibrated on public data, "
                "and has seen none of this study's labels."
            )
        if self.own:
            return "Scored by this study's own detector, each labelled response without its label."
        learned = (
            "Its labels only name a model, so a verdict here says nothing about truth."
            if self.labels_name_the_model
            else "It is calibrated on the responses that it was fitted on, not on these."
        )
        path = Path(self.study)
        name = f"saved as {path.name}" if path.is_absolute() else f"of the study {self.study}"
        return f"Scored by the detector {name}. {learned}"


@dataclass(frozen=True)
class Ranking:
    """`rows` has the `COLUMNS`, one for each of the `scorers`, the user's `own`, and some more."""

    study: StudyRecord
    rows: pd.DataFrame
    scorers: list[str]
    own: list[str]
    judge: Judge

    @property
    def id_column(self) -> str | None:
        return listing.id_column(self.own)

    def in_full(self, ids: Sequence[int] | None = None) -> pd.DataFrame:
        """What `hallu score` prints and the pages download, of all responses or of those `ids`."""
        rows = self.rows if ids is None else self.take(ids)
        with self.study.db.read() as tx:
            rows = rows.join(browsing.evidence(tx, self.study.id), on="response_id")
        rows["spans"] = rows["spans"].fillna("[]").map(json.loads).astype(object)
        return listing.with_own_columns(self.study, rows[[*COLUMNS, *self.scorers, *LONG_COLUMNS]])

    def take(self, ids: Sequence[int]) -> pd.DataFrame:
        return self.rows.take(pd.Index(self.rows["response_id"]).get_indexer(pd.Index(ids)))


def ranking(study: StudyRecord) -> Ranking:
    with study.db.read() as tx:
        stored = browsing.ranked(tx, study.id)
        judge = _judge(tx, study)
    rows = stored.drop(columns=["scorers", "extra"])
    taken = [*rows.columns, *LONG_COLUMNS]
    scores = pd.DataFrame(json.loads(f"[{','.join(stored['scorers'].fillna('{}'))}]"))
    scores = scores.reindex(columns=list(dict.fromkeys([*ALWAYS_LISTED, *scores.columns])))
    scores = scores.rename(columns=lambda name: f"scorer_{name}" if name in taken else name)
    imported = listing.own_columns(stored, [*taken, *scores.columns])
    return Ranking(
        study,
        pd.concat([rows, scores.astype(float), imported], axis="columns"),
        list(scores.columns),
        list(imported.columns),
        judge,
    )


def ranked(study: StudyRecord) -> pd.DataFrame:
    return ranking(study).in_full()


def catch(study: StudyRecord) -> catching.Catch:
    with study.db.read() as tx:
        rows = browsing.ranked(tx, study.id)
        if results.part(tx, study.id, "scores", "identity"):
            # Those are chances of being one model's response, not of being hallucinated.
            rows["probability"] = None
    # Review never asks about an empty response.
    rows.loc[rows["label"].isna() & (rows["response"] == ""), "label"] = 0
    return catching.catch(rows, study.settings.seed)


def verdicts_finding(study: StudyRecord) -> str:
    with study.db.read() as tx:
        judge = _judge(tx, study)
    whose = "The ready-made detector's" if judge.study is None else "The detector's"
    return f"{whose} verdicts: {listed([f'{n:,} {name}' for name, n in judge.verdicts.items()])}."


def names_a_model(state: Status, ranked: Ranking | None) -> bool:
    """Whether the labels or the verdicts only say which model wrote a text."""
    return state.counts.labels_name_the_model or bool(ranked and ranked.judge.labels_name_the_model)


def _judge(tx: Transaction, study: StudyRecord) -> Judge:
    name, own, identity = (
        results.part(tx, study.id, "scores", key)
        for key in ("scored_by", "own_detector", "identity")
    )
    counts = {verdict or "not scored": n for verdict, n in browsing.verdicts(tx, study.id).items()}
    verdicts = {verdict: counts[verdict] for verdict in VERDICTS if verdict in counts}
    return Judge(study.name if own else name, bool(own), bool(identity), verdicts)
