"""From a study's scores: what to read first, what that catches, and how often each model errs."""

from typing import Any

import numpy as np
import pandas as pd

from hallu.store import results, scores
from hallu.store.studies import StudyRecord

Z_95 = 1.96
MIN_HALLUCINATIONS = 5


def scored(study: StudyRecord) -> pd.DataFrame:
    """`ranked`, with the columns that only the pages use."""
    with study.db.read() as tx:
        return scores.ranked(tx, study.id)


def ranked(study: StudyRecord) -> pd.DataFrame:
    return for_reading(scored(study))


def for_reading(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.drop(columns=["label_drawn", "x", "y"])


def scored_by(study: StudyRecord) -> str | None:
    """The study whose detector gave the scores. None if the evidence alone did."""
    with study.db.read() as tx:
        if results.part(tx, study.id, "scores", "own_detector"):
            return study.name
        name: str | None = results.part(tx, study.id, "scores", "scored_by")
    return name


def wilson(hits: Any, count: Any) -> tuple[Any, Any]:
    """The 95% score interval of a share."""
    centre = hits + Z_95**2 / 2
    spread = Z_95 * np.sqrt(hits * (count - hits) / count + Z_95**2 / 4)
    return (centre - spread) / (count + Z_95**2), (centre + spread) / (count + Z_95**2)


def catch_curve(rows: pd.DataFrame) -> pd.DataFrame:
    """For each share `read` from the top: its `responses`, and the share `caught`.

    It is measured on hallucinations whose labels were not picked for being hard. With too few of
    those, `caught` is missing.
    """
    read = np.arange(101) / 100
    responses = np.ceil(np.round(read * len(rows), 6)).astype(int)
    risks = rows["score"].ffill().to_numpy(float, na_value=np.nan)
    curve = pd.DataFrame(
        {"read": read, "responses": responses, "threshold": risks[np.maximum(responses - 1, 0)]}
    )
    known = rows["label"].eq(1).fillna(False) & (rows["label_drawn"] != "chosen")
    ranks = rows.loc[known, "rank"].to_numpy()
    if len(ranks) < MIN_HALLUCINATIONS:
        return curve.assign(caught=np.nan, low=np.nan, high=np.nan, measured_on=len(ranks))
    hits = np.searchsorted(ranks, responses, side="right")
    low, high = wilson(hits, len(ranks))
    return curve.assign(caught=hits / len(ranks), low=low, high=high, measured_on=len(ranks))


def catch_finding(curve: pd.DataFrame, percent: int) -> str:
    at = curve.iloc[percent]
    reading = f"Reading the top {percent}% ({at['responses']:,.0f} responses)"
    if pd.isna(at["caught"]):
        return (
            f"The responses are ranked. To say what reading the top {percent}% catches, label "
            f"until {MIN_HALLUCINATIONS - at['measured_on']:.0f} more random draws prove "
            "hallucinated."
        )
    return (
        f"{reading} catches {at['caught']:.0%} of the hallucinations "
        f"({at['low']:.0%} to {at['high']:.0%})."
    )


def model_rates(study: StudyRecord) -> pd.DataFrame:
    """Each model's hallucination `rate` from `low` to `high`, and the `labels` that it rests on.

    Labels that came with the responses count as they are; the rest of a model's responses are
    estimated from those drawn at random. Without any drawn, a partly labelled model has no rate,
    since nothing says how its labels were picked.
    """
    with study.db.read() as tx:
        counted = scores.labels_by_model(tx, study.id)
    rates = []
    for row in counted.to_dict("records"):
        size, known = row["responses"], row["given_hallucinated"]
        rest = size - row["given"]
        figures: list[float] = [np.nan] * 3
        if rest and row["drawn"]:
            hits, drawn = row["drawn_hallucinated"], row["drawn"]
            figures = [
                (known + rest * share) / size for share in (hits / drawn, *wilson(hits, drawn))
            ]
        elif not rest:
            figures = [known / size, *wilson(known, size)]
        name = row["model"] if isinstance(row["model"], str) else "(not named)"
        rates.append((name, size, row["given"] + row["drawn"], *figures))
    return pd.DataFrame(rates, columns=["model", "responses", "labels", "rate", "low", "high"])
