"""One person's time at the review queue: the response before them, and the steps to undo."""

from dataclasses import dataclass, field
from typing import NamedTuple

from hallu.audit.queue import Draw, Order
from hallu.phrases import CLASS_NAMES
from hallu.store.studies import StudyRecord
from hallu.studies.labelling import review


class Step(NamedTuple):
    """`label` is None for a skip."""

    draw: Draw
    label: int | None


@dataclass
class Sitting:
    """A response stays `shown` until it is answered, however the scores change meanwhile."""

    study: StudyRecord
    shown: Draw | None = None
    order: Order | None = None
    steps: list[Step] = field(default_factory=list)

    @property
    def skipped(self) -> set[int]:
        return {step.draw.response_id for step in self.steps if step.label is None}

    def look(self, order: Order) -> review.Queue:
        """Where the queue stands. Its next response is shown, if none is or the order is new."""
        queue = review.queue(self.study, order, self.skipped)
        if self.shown is None or order != self.order:
            self.shown, self.order = queue.draw, order
        return queue

    def answer(self, draw: Draw, label: int, *, seen: int | None) -> None:
        review.change_label(self.study, draw.response_id, seen=seen, label=label, drawn=draw.drawn)
        self._move_on(Step(draw, label))

    def skip(self, draw: Draw) -> None:
        self._move_on(Step(draw, None))

    def bring_back_skipped(self) -> None:
        self.steps = [step for step in self.steps if step.label is not None]

    def undo(self) -> str:
        """Take back the last step, show its response again, and say what was undone.

        Before the first step come the labels of earlier sittings, the latest first.
        """
        if self.steps:
            self.shown, label = self.steps.pop()
            if label is None:
                return "The skip is undone."
        elif earlier := review.labelled_here(self.study):
            standing = review.label_of(self.study, earlier[0])
            self.shown = Draw(earlier[0], "random" if standing.drawn == "random" else "chosen")
            label = standing.label
        else:
            return "There is nothing to undo."
        review.undo(self.study, self.shown.response_id, seen=label)
        return "The label is back." if label is None else f"“{CLASS_NAMES[label]}” is undone."

    def _move_on(self, step: Step) -> None:
        self.steps.append(step)
        self.shown = None
