"""Generate a study's responses, a batch a commit, so that running again resumes."""

import json
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from functools import partial

import pandas as pd

from hallu import progress
from hallu.corpus.references import matches_reference
from hallu.errors import HalluError
from hallu.generation.backends import open_backend
from hallu.generation.plan import Plan, Skipped, Slot
from hallu.jobs import tracking
from hallu.models.replies import Completion
from hallu.paper import cleaning
from hallu.phrases import counted
from hallu.settings import Settings
from hallu.store import generated, jobs, responses, studies
from hallu.store.database import Database, Transaction
from hallu.store.studies import StudyRecord

MAX_UNANSWERED_BY_CHANCE = 2


@dataclass(frozen=True)
class Tally:
    """Of a plan's responses. `skipped` has a question, its skipped samples and the reason."""

    planned: int
    stored: int
    skipped: list[tuple[str, int, str]]

    @property
    def skipped_samples(self) -> int:
        return sum(count for _, count, _ in self.skipped)

    @property
    def finished(self) -> bool:
        return self.stored > 0 and self.stored + self.skipped_samples >= self.planned

    def __str__(self) -> str:
        if self.stored >= self.planned:
            return f"has all of its {counted(self.stored, 'response')}"
        text = f"has {self.stored:,} of its {counted(self.planned, 'response')}"
        return f"{text}; {self.skipped_samples:,} skipped" if self.skipped else text


def tally(study: StudyRecord) -> Tally:
    """From the plan and the responses alone, so it holds after other jobs and in an export."""
    with study.db.read() as tx:
        return Tally(
            Plan.from_json(study.plan).total if study.plan else 0,
            responses.count_from(tx, study.id, generated.SOURCE),
            generated.skipped(tx, study.id),
        )


def prepare(db: Database, name: str, plan: Plan, settings: Settings | None = None) -> StudyRecord:
    """Store the plan under `name`. What has not yet shaped a response can be corrected."""
    cleaning.validate(settings or Settings())
    with db.write() as tx:
        study = studies.find_or_create(db, tx, name, settings)
        if not study.plan and len(responses.latest(tx, study.id, 1)):
            raise HalluError(
                f"The study {name!r} already exists and holds imported responses. "
                "Choose another name."
            )
        if study.plan and plan != (stored := Plan.from_json(study.plan)):
            if done := _stored_slots(tx, study, stored):
                studies.require_same(name, _flat(_corrected(stored, plan, done)), _flat(plan))
            if (job := tracking.latest(study, tx)) and job.active:
                raise HalluError(f"A job is running on {name!r}. Cancel it to change the plan.")
            generated.forget_skipped(tx, study.id)
        studies.set_plan(tx, study.id, plan.to_json())
    return studies.get(db, name)


def stored_plan(db: Database, name: str) -> Plan | None:
    with db.read() as tx:
        study = studies.find(db, tx, name)
    return Plan.from_json(study.plan) if study and study.plan else None


def generate(study: StudyRecord, *, then_analyze: bool = False) -> None:
    """Sample what the stored plan still lacks, skipped samples included."""
    assert study.plan is not None
    with tracking.running(study, "generate", ["--analyze"] if then_analyze else []):
        _sample_missing(study, Plan.from_json(study.plan))
        _report_skipped(tally(study))
        if then_analyze:
            _analyze(study)


def draw_samples(plan: Plan) -> list[str]:
    """Answers to a plan's first question from its first model, without storing them."""
    requests = [plan.request(slot) for slot in plan.slots(0)[: plan.samples]]
    with closing(open_backend(plan.writers[0], plan)) as backend:
        outcomes = backend.complete(requests)
    answers = [each.text for each in outcomes if isinstance(each, Completion) and each.text]
    if not answers:
        reason = getattr(outcomes[0], "reason", "every reply was empty, or only reasoning")
        raise HalluError(f"{plan.writers[0].model} gave no samples: {reason}")
    return answers


def _analyze(study: StudyRecord) -> None:
    from hallu.studies.analysis.analyze import analyze

    # The job goes on under this name, so that a failure is not put down to generation.
    with study.db.write() as tx:
        jobs.begin(tx, study.id, "analyze", [])
    try:
        analyze(study)
    except HalluError as error:
        raise HalluError(f"The responses are stored, but cannot be analysed. {error}") from error


def _stored_slots(tx: Transaction, study: StudyRecord, plan: Plan) -> set[Slot]:
    found = generated.stored_slots(tx, study.id, len(plan.questions) * plan.samples)
    return set(map(Slot._make, found))


def _sample_missing(study: StudyRecord, plan: Plan) -> None:
    with study.db.read() as tx:
        stored = _stored_slots(tx, study, plan)
    done = len(stored)
    for index, writer in enumerate(plan.writers):
        # Batches are stored whole and in order, so a resumed run forms the same ones.
        pending = [slot for slot in plan.slots(index) if slot not in stored]
        if not pending:
            continue
        with closing(open_backend(writer, plan)) as backend:
            for start in range(0, len(pending), plan.batch_size):
                batch = pending[start : start + plan.batch_size]
                tick = partial(progress.report, f"Sampling {writer.model}", done, plan.total)
                outcomes = backend.complete(list(map(plan.request, batch)), tick)
                _check_answers(writer.model, outcomes, first=not done)
                _store(study, plan, backend.provenance, dict(zip(batch, outcomes, strict=True)))
                done += len(batch)


def _check_answers(model: str, outcomes: Sequence[Completion | Skipped], *, first: bool) -> None:
    completions = [each for each in outcomes if isinstance(each, Completion)]
    if any(completion.prompt_cut for completion in completions):
        progress.warn(f"A question was cut to the window of {model}; its end was kept.")
    if first and any(each.text and not each.logprobs for each in completions):
        progress.note(f"Token probabilities did not come with every response of {model}.")
    empty = [completion for completion in completions if not completion.text]
    spent = [completion for completion in empty if completion.finish == "length"]
    # Only while nothing is stored can the limit still be raised.
    if first and len(spent) == len(completions) > MAX_UNANSWERED_BY_CHANCE:
        raise HalluError(
            f"{model} spends all of its tokens on reasoning and gives no answer. "
            "Allow more new tokens, then resume."
        )
    if empty:
        cause = "ran out of tokens while reasoning" if spent else "are empty"
        progress.warn(f"Some replies of {model} {cause}. They are kept, as unscorable.")


def _store(
    study: StudyRecord,
    plan: Plan,
    provenance: Mapping[str, object],
    outcomes: Mapping[Slot, Completion | Skipped],
) -> None:
    rows = [_row(plan, provenance, s, o) for s, o in outcomes.items() if isinstance(o, Completion)]
    reasons = [(*slot, o.reason) for slot, o in outcomes.items() if isinstance(o, Skipped)]
    by_model = plan.writers[next(iter(outcomes)).writer].label is not None
    origin: responses.LabelOrigin = "model identity" if by_model else "reference match"
    with study.db.write() as tx:
        generated.note_skipped(tx, study.id, list(outcomes), reasons)
        if rows:
            frame = pd.DataFrame(rows).astype({"label": "Int8", "reference": "str"})
            responses.append(tx, study.id, frame, source=generated.SOURCE, label_origin=origin)


def _row(
    plan: Plan, provenance: Mapping[str, object], slot: Slot, completion: Completion
) -> dict[str, object]:
    writer, reference = plan.writers[slot.writer], plan.references[slot.question]
    label = writer.label
    if label is None and reference and completion.text:
        label = int(not matches_reference(completion.text, reference))
    details = {
        "sample": slot.sample,
        "seed": plan.request(slot).seed,
        "finish": completion.finish,
        "prompt_cut": completion.prompt_cut,
        **provenance,
        **asdict(plan.sampling),
        **completion.applied,
        "writer": slot.writer,
    }
    if completion.reasoning:
        details["reasoning"] = completion.reasoning
    return {
        "question": slot.question,
        "response": completion.text,
        "label": label,
        "model": writer.model,
        "reference": reference,
        "split": "train" if slot.sample < plan.training_samples else "test",
        "split_given": False,
        "generation": json.dumps(details),
        "logprobs": completion.logprobs,
    }


def _report_skipped(found: Tally) -> None:
    if not found.skipped:
        return
    question, _, reason = found.skipped[0]
    example = f"For {question[:80]!r} the server said: {reason}"
    if not found.stored:
        raise HalluError(f"No question was answered. Correct the plan, then resume. {example}")
    progress.warn(
        f"Skipped {counted(found.skipped_samples, 'sample')} of "
        f"{counted(len(found.skipped), 'question')}; resuming asks for them again. {example}"
    )


def _corrected(stored: Plan, wanted: Plan, done: set[Slot]) -> Plan:
    """`stored`, without the unanswered questions that `wanted` drops, and with its idle models."""
    answered, busy = {slot.question for slot in done}, {slot.writer for slot in done}
    kept = answered | {question.text for question in wanted.questions}
    writers = stored.writers
    if [writer.label for writer in writers] == [writer.label for writer in wanted.writers]:
        writers = tuple((stored if i in busy else wanted).writers[i] for i in range(len(writers)))
    questions = tuple(question for question in stored.questions if question.text in kept)
    return replace(stored, writers=writers, questions=questions)


def _flat(plan: Plan) -> dict[str, object]:
    """What shapes the responses. Where a server listens, and how hard it is pressed, do not."""
    fields = plan.to_json()
    del fields["concurrency"], fields["timeout_seconds"], fields["writers"]
    models = [(writer.model, writer.label, writer.server and writer.api) for writer in plan.writers]
    sampling = fields.pop("sampling")
    return {**fields, **sampling, "models": models}
