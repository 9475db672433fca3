"""The audit's answer in plain sentences. Plain data in, so that pages need no model to say it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from hallu.phrases import ranged

Row = Mapping[Any, Any]

CONTROL_NAMES = {
    "majority": "always answering the larger class",
    "length": "the response's length",
    "tfidf": "a plain TF-IDF model",
    "question_only": "the question alone",
}
SIGNIFICANCE = 0.05
MAX_EXCESS_CALIBRATION_ERROR = 0.03


@dataclass(frozen=True)
class Finding:
    tone: Literal["good", "caution", "neutral"]
    text: str


def findings(audit: Mapping[str, Any]) -> list[Finding]:
    """The first is the headline."""
    rows = {(row["detector"], row["protocol"]): row for row in audit["rows"]}
    protocols = [name for name in ("unseen", "known") if ("combined", name) in rows]
    return [
        *_model_identity(audit, rows["combined", protocols[0]]),
        *(_against_controls(rows["combined", name]) for name in protocols),
        *(found for name in protocols for found in _calibration(audit, rows["combined", name])),
        *_shuffled([row for row in audit["rows"] if row["detector"] == "shuffled_labels"]),
        *_other_detectors(audit["rows"]),
        *(Finding("neutral", note) for note in _scope(audit, protocols)),
    ]


def auroc_text(row: Row) -> str:
    return f"AUROC {ranged(row['auroc'], row['auroc_low'], row['auroc_high'])}"


def _model_identity(audit: Row, combined: Row) -> Iterator[Finding]:
    if audit["identity"]:
        yield Finding(
            "caution",
            "The labels coincide with the model that wrote each text, so the detector's "
            f"{auroc_text(combined)} may only mean that it recognises the model.",
        )


def _against_controls(row: Row) -> Finding:
    start = f"On {row['protocol']} questions, the combined detector scores {auroc_text(row)}"
    if row["auroc_low"] <= 0.5:
        return Finding("caution", f"{start}: no better than chance.")
    if unbeaten := [CONTROL_NAMES[name] for name in row["unbeaten"]]:
        return Finding("caution", f"{start}, but does not clearly beat {' or '.join(unbeaten)}.")
    return Finding("good", f"{start} and beats every control.")


def _other_detectors(rows: Sequence[Row]) -> Iterator[Finding]:
    others = [row for row in rows if row["kind"] == "detector" and row["detector"] != "combined"]
    for name in dict.fromkeys(row["detector"] for row in others):
        own = [row for row in others if row["detector"] == name]
        clauses = [
            f"{auroc_text(row)} on {row['protocol']} questions, {_standing(row)}" for row in own
        ]
        subject = "The paper's method" if name == "paper" else f"The {name} detector"
        good = not any(row["unbeaten"] for row in own)
        yield Finding("good" if good else "caution", f"{subject}: {'; '.join(clauses)}.")


def _standing(row: Row) -> str:
    if row["auroc_low"] <= 0.5:
        return "no better than chance"
    unbeaten = [CONTROL_NAMES[name] for name in row["unbeaten"]]
    return f"not clearly above {' or '.join(unbeaten)}" if unbeaten else "above every control"


def _calibration(audit: Row, row: Row) -> Iterator[Finding]:
    if audit["identity"]:
        return
    found = audit["calibration"][row["protocol"]]
    good = found["ece"] - found["ece_if_perfect"] <= MAX_EXCESS_CALIBRATION_ERROR
    yield Finding(
        "good" if good else "caution",
        f"On {row['protocol']} questions its probabilities {'hold' if good else 'are off'}: they "
        f"miss by {found['ece']:.3f} on average, and perfect ones would by "
        f"{found['ece_if_perfect']:.3f}.",
    )


def _shuffled(rows: Sequence[Row]) -> Iterator[Finding]:
    if not rows:
        return
    worst = max(rows, key=lambda row: row["auroc_low"])
    if worst["auroc_low"] > 0.5:
        yield Finding(
            "caution",
            f"With the labels shuffled it still scores {auroc_text(worst)}. That happens about one "
            "time in twenty by luck; otherwise something gives the labels away.",
        )
    else:
        yield Finding(
            "good", f"With the labels shuffled it falls to {auroc_text(worst)}, as it should."
        )


def _scope(audit: Row, protocols: Sequence[str]) -> Iterator[str]:
    if "known" not in protocols:
        yield "Few questions have several labelled responses, so known questions are not tested."
    if "unseen" not in protocols:
        yield "Each class lies in too few questions for a test on unseen ones."
    if audit.get("judge"):
        yield f"The judge is {audit['judge']}. It may have seen public data in its own training."
    if audit["references_withheld"]:
        yield "References are withheld, because labels were made from them."
    if audit["responses"] < audit["labelled"]:
        yield (
            f"The audit used {audit['responses']:,} of {audit['labelled']:,} labelled responses, "
            "so the supervised detectors had less to learn from than in a real fit."
        )
    if audit["evaluated"] < audit["responses"]:
        yield f"Figures rest on the {audit['evaluated']:,} labels not picked as hard cases."
