"""A trace is the steps that served one request. Its answer is what its last model call said."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Literal

from hallu import progress
from hallu.corpus.contexts import passages_of
from hallu.corpus.logs.answers import Answer, Fields, Found, Records, Skipped, final_answers
from hallu.corpus.logs.messages import Message, decoded, messages_in

Kind = Literal["model", "retriever", "reranker", "tool", "check", "other"]

# Model calls that judge or file an answer.
_AFTERTHOUGHT = re.compile(r"(?<![a-z])(?:judge|eval|grad|guard|moderat|title|follow)", re.I)
_LOOKUPS = ("retriever", "reranker", "tool")
_LONG_AGO = datetime.min.replace(tzinfo=UTC)
_SHORTEST_EXCERPT = 10


@dataclass(kw_only=True, eq=False)
class Step:
    """
    Attributes:
        documents: A retriever's or reranker's passages, if it lists them apart from its output.
        about: An answer's `id`, `model` and `others`, should this step have given it.
    """

    number: int
    record: Fields
    id: str
    parent: str
    kind: Kind
    name: str
    start: datetime | None
    end: datetime | None
    failed: bool
    input: Any
    output: Any
    documents: Sequence[Any] = ()
    about: Callable[[], dict[str, Any]]

    @cached_property
    def chat(self) -> list[Message]:
        return messages_in(self.input, "user") + messages_in(self.output, "assistant")

    @property
    def reply(self) -> str:
        return self.last("assistant") if self.chat and self.chat[-1].role == "assistant" else ""

    def last(self, role: str) -> str:
        return next((each.text.strip() for each in reversed(self.chat) if each.role == role), "")


def read(
    records: Records,
    spans: Callable[[Fields], Iterable[tuple[Any, bool, Fields]]],
    step: Callable[[int, Fields], Step],
) -> Iterator[Found]:
    """`spans` gives a record's spans, each with its trace's id and whether it calls a model.

    Counting them first lets each trace go as soon as it is whole, in whatever order they come.
    """
    waiting: Counter[Any] = Counter()
    has_model_calls = False
    with progress.muted():
        for _, record in records():
            for trace, calls_model, _ in spans(record):
                waiting[trace] += 1
                has_model_calls |= calls_model
    open_traces: dict[Any, list[Step]] = defaultdict(list)
    for number, record in records():
        for trace, _, span in spans(record):
            open_traces[trace].append(step(number, span))
            waiting[trace] -= 1
            if not waiting[trace] or not trace:
                yield from answers(open_traces.pop(trace), from_roots=not has_model_calls)


def answers(steps: list[Step], *, from_roots: bool) -> Iterator[Found]:
    """`from_roots` is for exports that leave out the model calls."""
    if all(step.start for step in steps):
        steps = sorted(steps, key=lambda step: step.start or _LONG_AGO)
    if not from_roots and not _model_calls(steps):
        _unmask_application(steps)
    ids = {step.id for step in steps if step.id}
    roots = [step for step in steps if step.kind == "other" and step.parent not in ids]
    root = None if from_roots else next(iter(roots), None)
    calls = roots if from_roots else _model_calls(steps)
    # A trace may break off after a model has written its search query.
    queries = [decoded(step.input) for step in steps if step.kind == "retriever" and step.input]
    finals = [step for step in _finals(calls, root) if step.reply not in queries]
    for step in steps:
        if step not in finals and not (finals and step.kind in _LOOKUPS):
            yield step.number, Skipped.FAILED if step.failed else Skipped.STEP
    for step in finals:
        if step.failed or (root and root.failed and not root.reply and step is finals[-1]):
            yield step.number, Skipped.FAILED
            continue
        for found in final_answers(step.chat, step.record, time=step.start, **step.about()):
            if isinstance(found, Answer):
                _complete(found, _lookups_for(step, steps, finals), root)
            yield step.number, found


def _unmask_application(steps: list[Step]) -> None:
    """What holds every model call is the application, even if it is named or marked a lookup."""
    parents = {step.parent for step in steps if step.parent}
    for step in steps:
        if step.kind in _LOOKUPS and step.id in parents:
            step.kind = "other"


def _lookups_for(final: Step, steps: list[Step], finals: list[Step]) -> list[Step]:
    """Those made before the answer was complete, and since any earlier one."""
    if len(finals) > 1:
        place = finals.index(final)
        steps = steps[steps.index(finals[place - 1]) if place else 0 : steps.index(final)]
    elif final.end:
        steps = [step for step in steps if (step.start or final.end) <= final.end]
    return [step for step in steps if step.kind in _LOOKUPS and not step.failed]


def _model_calls(steps: list[Step]) -> list[Step]:
    """Without those that an evaluator, guardrail, retriever or tool made for its own ends."""
    by_id = {step.id: step for step in steps if step.id}

    def serves_another(step: Step) -> bool:
        for _ in steps:
            if (parent := by_id.get(step.parent)) is None:
                break
            if (step := parent).kind not in ("model", "other"):
                return True
        return False

    calls = [step for step in steps if step.kind == "model" and not serves_another(step)]
    return [step for step in calls if not _AFTERTHOUGHT.search(step.name)] or calls


def _finals(calls: list[Step], root: Step | None) -> list[Step]:
    """The call whose text the trace returned. Or the last, and its like for other questions."""
    if root and (returned := [step for step in calls if _is_same(root.reply, step.reply)]):
        return returned[-1:]
    finals = calls[-1:]
    for step in reversed(calls[:-1]):
        if _is_another_request(step, finals[0]):
            finals.insert(0, step)
    return finals


def _is_another_request(step: Step, later: Step) -> bool:
    """The same code, run on another question, whose answer does not lead to the later one."""
    question, later_question = step.last("user"), later.last("user")
    return (
        step.name == later.name
        and step.last("system")[:_SHORTEST_EXCERPT] == later.last("system")[:_SHORTEST_EXCERPT]
        and not (question in later_question or later_question in question)
        and not _is_same(step.reply, later_question)
    )


def _complete(answer: Answer, lookups: list[Step], root: Step | None) -> None:
    """Add what the rest of the trace knows: the passages, and the words that the user saw."""
    found: dict[Kind, list[str]] = defaultdict(list)
    listing = {step.kind for step in lookups if step.documents}
    for step in lookups:
        found[step.kind] += passages_of(
            step.documents if step.kind in listing else decoded(step.output)
        )
    given = [m.evidence for m in root.chat if m.role == "context"] if root else []
    retrieved = found["reranker"] or found["retriever"] or passages_of(given)
    # A tool that wraps a retriever returns the same passages again.
    results = [r for r in answer.passages or found["tool"] if not any(p in r for p in retrieved)]
    answer.passages = (*retrieved, *results)
    # A prompt that holds the passages is a template, with the question somewhere in it.
    if not answer.question or any(passage in answer.question for passage in retrieved):
        askers = filter(None, (root, *(step for step in lookups if step.kind == "retriever")))
        asked = filter(None, (step.last("user") for step in askers))
        fitting = (text for text in asked if not answer.question or text in answer.question)
        answer.question = next(fitting, answer.question)
    if root:
        if _is_same(root.reply, answer.message.text) and root.reply in answer.message.text:
            answer.message.text = root.reply
        answer.others |= {k: v for k, v in root.about()["others"].items() if k not in answer.others}


def _is_same(returned: str, said: str) -> bool:
    """One may wrap the other, in JSON, a preamble or a list of sources."""
    shorter, longer = sorted((returned, said), key=len)
    return bool(shorter) and (
        shorter == longer or (len(shorter) >= _SHORTEST_EXCERPT and shorter in longer)
    )
