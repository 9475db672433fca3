"""The review queue: what to label next, and storing the answer."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from hallu.audit.queue import DEFAULT_ORDER, Draw, Order, next_draw
from hallu.errors import HalluError
from hallu.store import results, reviewing, scores
from hallu.store.studies import StudyRecord

SHOWN_SAMPLES = 4


@dataclass(frozen=True)
class Queue:
    """`disputed` means that every response has a label, so `draw` is one the detector doubts."""

    draw: Draw | None
    disputed: bool
    reviewed: int
    random: int
    left: int


def queue(study: StudyRecord, order: Order = DEFAULT_ORDER, skipped: Collection[int] = ()) -> Queue:
    with study.db.read() as tx:
        state = reviewing.queue_state(tx, study.id)
    labels, risks = (state[name].to_numpy(float, na_value=np.nan) for name in ("label", "score"))
    reviewed, drawn = state["reviewed"].to_numpy(), state["drawn"]
    readable = ~state["blank"].to_numpy()
    unlabelled = np.isnan(labels) & readable
    open_ = readable & ~np.isin(np.arange(len(state)), list(skipped))
    done = int(reviewed.sum())
    if unlabelled.any():
        available = unlabelled & open_
        draw = next_draw(
            risks, available, (drawn == "chosen").to_numpy(), done, order, study.settings.seed
        )
    else:
        doubt = risks * (1 - 2 * labels)
        available = open_ & ~reviewed & (doubt > 0)
        draw = Draw(int(np.where(available, doubt, 0).argmax()), None) if available.any() else None
    return Queue(
        draw, not unlabelled.any(), done, int((drawn == "random").sum()), int(available.sum())
    )


def other_samples(study: StudyRecord, response_id: int) -> list[str]:
    with study.db.read() as tx:
        return scores.other_responses(tx, study.id, response_id, SHOWN_SAMPLES)


def set_label(
    study: StudyRecord, response_id: int, label: int, drawn: str | None = "chosen"
) -> None:
    if label not in (0, 1):
        raise HalluError(f"{label!r} is not a label. Use 1 for hallucinated or 0 for genuine.")
    with study.db.write() as tx:
        if not reviewing.set_label(tx, study.id, int(response_id), int(label), drawn):
            raise HalluError(
                f"The study {study.name!r} has no response {response_id}. "
                "Use a `response_id` from its responses."
            )


def undo(study: StudyRecord) -> int | None:
    with study.db.write() as tx:
        return reviewing.undo(tx, study.id)


def learning_curve(study: StudyRecord) -> list[dict[str, float]]:
    with study.db.read() as tx:
        return list(results.part(tx, study.id, "scores", "learning_curve") or ())


def learning_finding(curve: list[dict[str, float]]) -> str:
    if len(curve) < 2:
        return "There are too few labels to see a trend yet. Label more, and refit."
    before, last = curve[-2:]
    gain = last["auroc"] - before["auroc"]
    change = (
        f"Going from {before['labels']:,} to {last['labels']:,} labels moved AUROC from "
        f"{before['auroc']:.2f} to {last['auroc']:.2f}"
    )
    if last["auroc_high"] - last["auroc_low"] > 0.2:
        return f"{change}, but the interval is wide: more labels would at least narrow it."
    return f"{change}, so more labels {'should help' if gain >= 0.01 else 'would add little'}."
