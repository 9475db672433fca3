"""Generate a study's responses, a batch a commit, so that running again resumes."""

import json
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict
from functools import partial
from itertools import product
from typing import Protocol

import pandas as pd

from hallu import progress
from hallu.corpus.references import matches_reference
from hallu.errors import HalluError
from hallu.generation.plan import Completion, Plan, Request, Writer
from hallu.jobs import tracking
from hallu.paper import cleaning
from hallu.settings import Settings
from hallu.store import responses, studies
from hallu.store.database import Database
from hallu.store.studies import StudyRecord

SOURCE = "generated"


class Backend(Protocol):
    provenance: dict[str, object]

    def complete(
        self, requests: Sequence[Request], on_step: Callable[[], None] = ...
    ) -> list[Completion]: ...

    def close(self) -> None: ...


def open_backend(writer: Writer, plan: Plan) -> Backend:
    if writer.server:
        from hallu.generation.server import ServerModel

        return ServerModel(writer, plan)
    progress.report(f"Loading {writer.model}")
    from hallu.generation.local import LocalModel

    return LocalModel(writer.model, plan.sampling, plan.quantization)


def prepare(db: Database, name: str, plan: Plan, settings: Settings | None = None) -> StudyRecord:
    """Store the plan under `name`. It can be corrected until it has produced a response."""
    cleaning.validate(settings or Settings())
    with db.write() as tx:
        study = studies.find_or_create(db, tx, name, settings)
        if study.plan and responses.count_from(tx, study.id, SOURCE):
            studies.require_same(name, _flat(Plan.from_json(study.plan)), _flat(plan))
        elif not study.plan and len(responses.latest(tx, study.id, 1)):
            raise HalluError(
                f"The study {name!r} already exists and holds imported responses. "
                "Choose another name."
            )
        studies.set_plan(tx, study.id, plan.to_json())
    return studies.get(db, name)


def stored_plan(db: Database, name: str) -> Plan | None:
    with db.read() as tx:
        study = studies.find(db, tx, name)
    return Plan.from_json(study.plan) if study and study.plan else None


def generate(study: StudyRecord, *, then_analyze: bool = False) -> None:
    """Sample what the stored plan still lacks."""
    assert study.plan is not None
    with tracking.running(study, "generate", ["--analyze"] if then_analyze else []):
        _sample_missing(study, Plan.from_json(study.plan))
        if then_analyze:
            from hallu.studies.analysis.analyze import analyze

            analyze(study)


def draw_samples(plan: Plan) -> list[str]:
    """Answers to a plan's first question from its first model, without storing them."""
    requests = [plan.request(0, plan.questions[0], sample) for sample in range(plan.samples)]
    with closing(open_backend(plan.writers[0], plan)) as backend:
        return [completion.text for completion in backend.complete(requests) if completion.text]


def _sample_missing(study: StudyRecord, plan: Plan) -> None:
    slots = list(product(range(len(plan.questions)), range(plan.samples)))
    with study.db.read() as tx:
        done = responses.count_from(tx, study.id, SOURCE)
    for writer_index, writer in enumerate(plan.writers):
        # Batches are stored whole and in order, so a count says where to go on, and a resumed
        # run forms the same batches.
        pending = slots[done - writer_index * len(slots) :]
        if not pending:
            continue
        with closing(open_backend(writer, plan)) as backend:
            for start in range(0, len(pending), plan.batch_size):
                tick = partial(progress.report, f"Sampling {writer.model}", done, plan.total)
                batch = pending[start : start + plan.batch_size]
                _store(study, writer, _sample(plan, writer_index, backend, batch, tick))
                done += len(batch)


def _sample(
    plan: Plan,
    writer_index: int,
    backend: Backend,
    slots: Sequence[tuple[int, int]],
    on_step: Callable[[], None],
) -> pd.DataFrame:
    writer = plan.writers[writer_index]
    asked = [(plan.questions[question], sample) for question, sample in slots]
    requests = [plan.request(writer_index, question, sample) for question, sample in asked]
    completions = backend.complete(requests, on_step)
    if any(completion.prompt_cut for completion in completions):
        progress.warn(f"A question was cut to the window of {writer.model}; its end was kept.")
    rows = []
    for (question, sample), request, completion in zip(asked, requests, completions, strict=True):
        label = writer.label
        if label is None and question.reference and completion.text:
            label = int(not matches_reference(completion.text, question.reference))
        details = {
            "sample": sample,
            "seed": request.seed,
            "finish": completion.finish,
            "prompt_cut": completion.prompt_cut,
        }
        rows.append(
            {
                "question": question.text,
                "response": completion.text,
                "label": label,
                "model": writer.model,
                "reference": question.reference,
                "split": "train" if sample < plan.training_samples else "test",
                "split_given": False,
                "generation": json.dumps(details | backend.provenance | asdict(plan.sampling)),
            }
        )
    return pd.DataFrame(rows).astype({"label": "Int8", "reference": "str"})


def _store(study: StudyRecord, writer: Writer, rows: pd.DataFrame) -> None:
    origin: responses.LabelOrigin = "reference match" if writer.label is None else "model identity"
    with study.db.write() as tx:
        responses.append(tx, study.id, rows, source=SOURCE, label_origin=origin)


def _flat(plan: Plan) -> dict[str, object]:
    """What shapes the responses. Where a server listens, and how hard it is pressed, do not."""
    fields = plan.to_json()
    del fields["concurrency"], fields["timeout_seconds"], fields["writers"]
    models = [(writer.model, writer.label, writer.server and writer.api) for writer in plan.writers]
    sampling = fields.pop("sampling")
    return {**fields, **sampling, "models": models}
