"""The review queue: what to label next, and storing the answer."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from hallu.audit.queue import DEFAULT_ORDER, Draw, Order, next_draw, passed_over
from hallu.detection.protocol import MIN_AUDITED_PER_CLASS, MIN_PER_CLASS
from hallu.errors import HalluError
from hallu.phrases import CLASS_NAMES
from hallu.store import browsing, results, reviewing, studies
from hallu.store.database import Transaction
from hallu.store.reviewing import Label
from hallu.store.studies import StudyRecord
from hallu.studies.status import Status

SHOWN_SAMPLES = 4


@dataclass(frozen=True)
class Queue:
    """`disputed` means that every response has a label, so `draw` is one the detector doubts."""

    draw: Draw | None
    disputed: bool
    reviewed: int
    random: int
    left: int


def can_fit(state: Status) -> bool:
    return min(state.counts.hallucinated, state.counts.genuine) >= MIN_PER_CLASS


def can_audit(state: Status) -> bool:
    return min(state.counts.hallucinated, state.counts.genuine) >= MIN_AUDITED_PER_CLASS


def queue(study: StudyRecord, order: Order = DEFAULT_ORDER, skipped: Collection[int] = ()) -> Queue:
    with study.db.read() as tx:
        state = reviewing.queue_state(tx, study.id)
        if "scores" in results.spoiled_kinds(tx, study.id):
            state["score"] = np.nan
    labels, risks = (state[name].to_numpy(float, na_value=np.nan) for name in ("label", "score"))
    reviewed, drawn = state["reviewed"].to_numpy(), state["drawn"]
    readable = ~state["blank"].to_numpy()
    unlabelled = np.isnan(labels) & readable
    open_ = readable & ~np.isin(np.arange(len(state)), list(skipped))
    done = int(reviewed.sum())
    if unlabelled.any():
        available = unlabelled & open_
        draw = next_draw(risks, available, done, order, study.settings.seed)
    else:
        doubt = risks * (1 - 2 * labels)
        available = open_ & ~reviewed & (doubt > 0)
        draw = Draw(int(np.where(available, doubt, 0).argmax()), None) if available.any() else None
    at_random = int((reviewed & (drawn == "random")).sum())
    return Queue(draw, not unlabelled.any(), done, at_random, int(available.sum()))


def other_samples(study: StudyRecord, response_id: int) -> list[int]:
    """The ids of a few other responses to the same question and source."""
    with study.db.read() as tx:
        return browsing.other_responses(tx, study.id, response_id, SHOWN_SAMPLES)


def set_label(
    study: StudyRecord, response_id: int, label: int, drawn: str | None = "chosen"
) -> None:
    if label not in (0, 1):
        raise HalluError(f"{label!r} is not a label. Use 1 for hallucinated or 0 for genuine.")
    with study.db.write() as tx:
        _store(tx, study, int(response_id), int(label), drawn)


def change_label(
    study: StudyRecord,
    response_id: int,
    *,
    seen: int | None,
    label: int | None,
    drawn: str | None = "chosen",
) -> None:
    """Set or remove a label, unless it is no longer the one that the user has `seen`."""
    with study.db.write() as tx:
        _require_unchanged(tx, study, response_id, seen)
        _store(tx, study, response_id, label, drawn)


def undo(study: StudyRecord, response_id: int, *, seen: int | None) -> None:
    """Put back the label that the user's own replaced, unless that is no longer the one `seen`."""
    with study.db.write() as tx:
        if _require_unchanged(tx, study, response_id, seen).origin != "dashboard":
            raise HalluError("That label has been taken back or imported since. It was kept.")
        reviewing.undo(tx, study.id, response_id)


def label_of(study: StudyRecord, response_id: int) -> Label:
    with study.db.read() as tx:
        return _current(tx, study, response_id)


def labelled_here(study: StudyRecord) -> list[int]:
    """The responses whose label the user has set or removed, the latest first."""
    with study.db.read() as tx:
        return reviewing.set_here(tx, study.id)


def learning_curve(study: StudyRecord) -> list[dict[str, float]]:
    with study.db.read() as tx:
        return list(results.part(tx, study.id, "scores", "learning_curve") or ())


def learning_finding(curve: list[dict[str, float]], unlabelled: int) -> str:
    if len(curve) < 2:
        more = "Label more" if unlabelled else "Import more labelled responses"
        return f"There are too few labels to see a trend yet. {more}, and refit."
    before, last = curve[-2:]
    gain = last["auroc"] - before["auroc"]
    change = (
        f"Going from {before['labels']:,} to {last['labels']:,} labels moved AUROC from "
        f"{before['auroc']:.2f} to {last['auroc']:.2f}"
    )
    if last["auroc_high"] - last["auroc_low"] > 0.2:
        return f"{change}, but the interval is wide: more labels would at least narrow it."
    return f"{change}, so more labels {'should help' if gain >= 0.01 else 'would add little'}."


def _current(tx: Transaction, study: StudyRecord, response_id: int) -> Label:
    studies.require_present(tx, study)
    found = reviewing.current(tx, study.id, response_id)
    if found is None:
        raise HalluError(
            f"The study {study.name!r} has no response {response_id}. "
            "Use a `response_id` from its responses."
        )
    return found


def _require_unchanged(
    tx: Transaction, study: StudyRecord, response_id: int, seen: int | None
) -> Label:
    found = _current(tx, study, response_id)
    if found.label != seen:
        state = "unlabelled" if found.label is None else f"labelled {CLASS_NAMES[found.label]}"
        raise HalluError(
            f"This response has been {state} elsewhere since you saw it, and that was kept. "
            "Choose again to replace it."
        )
    return found


def _store(
    tx: Transaction, study: StudyRecord, response_id: int, label: int | None, drawn: str | None
) -> None:
    replaced = _current(tx, study, response_id)
    # A correction says nothing new about how the response came to be read.
    if replaced.label is not None:
        drawn = replaced.drawn
    elif drawn == "random":
        chosen = (reviewing.queue_state(tx, study.id)["drawn"] == "chosen").to_numpy()
        reviewing.count_as_random(
            tx, study.id, passed_over(chosen, response_id, study.settings.seed)
        )
    reviewing.add(
        tx, study.id, response_id, Label(label, "dashboard", None if label is None else drawn)
    )
