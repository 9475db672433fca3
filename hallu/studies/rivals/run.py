"""Run the comparison as a job. Model outputs are stored as they come, so a second run resumes."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from hallu.arrays import Ints
from hallu.audit.comparison import compare, entrants
from hallu.audit.costs import MeteredToolkit
from hallu.audit.protocols import applicable_protocols
from hallu.detection.claims.sentences import word_count
from hallu.detection.combined import Combined
from hallu.detection.folds import FOLDS, whole_questions
from hallu.detection.protocol import Labelled
from hallu.detection.scorers import with_defaults
from hallu.detection.scorers.paper import Paper
from hallu.detection.scorers.probe import Probe
from hallu.detection.scorers.rivals.likelihood import Likelihoods
from hallu.errors import HalluError
from hallu.jobs import tracking
from hallu.paper.keywords import Keywords, extract
from hallu.store import results
from hallu.store.studies import StudyRecord
from hallu.studies.analysis.features import keywords_of
from hallu.studies.fitting import versions
from hallu.studies.fitting.audit import papers_cell, require_labels
from hallu.studies.fitting.cases import StudyCases
from hallu.studies.fitting.fit import study_tools
from hallu.studies.readers import default_reader, reader_of
from hallu.studies.status import status

# The reader goes through each word three times, and a short prompt with each response. The budget
# comes to some 2,000 one-line answers, or 250 of 150 words.
WORDS_PER_RESPONSE = 10
WORD_BUDGET = 40_000


def compare_rivals(study: StudyRecord, model: str | None, limit: int | None) -> None:
    """`model` is the reader, and `limit` the most responses to compare. None leaves it to hallu."""
    flags = {"--reader": model, "--responses": limit}
    arguments = [str(part) for flag in flags.items() if flag[1] is not None for part in flag]
    with tracking.running(study, "rivals", ["--redo", *arguments]):
        data = StudyCases.load(study)
        body = _compare(study, data, model, limit) | {"limit": limit}
        with study.db.write() as tx:
            results.save(tx, study.id, "rivals", data.fingerprint, body)


def _compare(
    study: StudyRecord, data: StudyCases, model: str | None, limit: int | None
) -> dict[str, Any]:
    seed, labelled = study.settings.seed, data.labelled_ids
    ids = labelled[_sample(data.labelled(labelled), limit, seed)]
    rows, measured = data.labelled(ids), np.flatnonzero(data.representative(ids))
    require_labels(rows, measured, len(labelled), "A comparison")
    if "unseen" not in applicable_protocols(rows, seed):
        raise HalluError(
            f"A comparison holds whole questions out, so it needs at least {FOLDS} of them, with "
            "each class spread over several. Label responses to more questions."
        )
    reader = reader_of(study, model or default_reader(study))
    # One method must not mix two models' probabilities, and a reader that was named is wanted.
    writers_tokens = not reader or (not model and all(case.logprobs for case in rows.cases))
    kept = {(case.topic, case.response): case.logprobs for case in data.cases if case.logprobs}
    likelihoods = Likelihoods(kept=kept) if writers_tokens else Likelihoods(reader)
    tools = MeteredToolkit(study_tools(study))

    def keywords(texts: Sequence[str]) -> list[Keywords]:
        run, fetch = partial(extract, study.settings), partial(keywords_of, study)
        return tools.charged("keywords", texts, run, fetch)

    paper = Paper(papers_cell(study, len(labelled)), keywords)
    combined = Combined(with_defaults([Probe(reader)] if reader else []))
    scorers = entrants(reader, likelihoods, combined) | {"paper": paper}
    given = {kind for case in rows.cases for kind in case.evidence}
    used = [each.name for each in combined.scorers if not each.evidence or given & {*each.evidence}]
    return {
        "rows": compare(scorers, rows, measured, tools),
        "scorers": versions.to_record(combined, used),
        "labelled": len(labelled),
        "responses": len(ids),
        "measured": len(measured),
        "questions": len(np.unique(rows.groups)),
        "reader": reader and reader.model,
        "stand_in": bool(reader) and set(data.rows["model"].iloc[ids]) != {reader and reader.model},
        "writers_tokens": writers_tokens and bool(kept),
        "identity": status(study).counts.labels_name_the_model,
        "references_withheld": data.references_withheld,
    }


def _sample(rows: Labelled, limit: int | None, seed: int) -> Ints:
    """Seeded questions, up to `limit` responses or else the budget. A repeat is nearly free."""
    if limit:
        return whole_questions(rows.groups, np.ones(len(rows), np.int64), limit, seed)
    seen: set[object] = set()
    costs = np.ones(len(rows), np.int64)
    for row, case in enumerate(rows.cases):
        if (case.topic, case.response) not in seen:
            costs[row] += WORDS_PER_RESPONSE + word_count(case.response)
        if (case.question, case.passages) not in seen:
            costs[row] += word_count(f"{case.question or ''} {case.context or ''}")
        seen |= {(case.topic, case.response), (case.question, case.passages)}
    return whole_questions(rows.groups, costs, WORD_BUDGET, seed)
