"""On text that says nothing about its label, nothing may score above chance."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from hallu.audit import protocols
from hallu.detection import folds, stack
from hallu.detection.cases import cases_of
from hallu.detection.combined import Combined
from hallu.detection.dataset import without_paired_samples
from hallu.detection.folds import balanced_by_design, known_folds, splits, unseen_folds
from hallu.detection.protocol import Labelled, fitted
from hallu.detection.scorers.fisher import Fisher
from hallu.paper.metrics import auroc
from hallu.studies.fitting.cases import StudyCases


def babble(questions, per_question, *, designed):
    rng = np.random.default_rng(1)
    groups = np.repeat(np.arange(questions), per_question)
    labels = np.arange(len(groups)) % 2 if designed else rng.integers(2, size=len(groups))
    words = [f"w{a}{b}" for a in "bcdfghjk" for b in "aeiou"]
    rows = pd.DataFrame(
        {
            "question": [f"Q{g}?" for g in groups],
            "response": [" ".join(rng.choice(words, 4)) for _ in groups],
        }
    )
    return Labelled(cases_of(rows), labels, groups)


def neighbours_held_out(rows, tools):
    return fitted(Fisher(), rows, tools).neighbours_held_out(rows, np.arange(len(rows)), tools)


def test_the_count_of_neighbours_left_does_not_tell_a_rows_class(meaningless):
    rows = babble(30, 10, designed=True)
    assert {tuple(near.counts) for near in neighbours_held_out(rows, meaningless)} == {(4, 4)}


def test_with_one_answer_of_each_class_no_neighbour_is_left(meaningless):
    rows = babble(40, 2, designed=True)
    assert neighbours_held_out(rows, meaningless) == [None] * 80


def test_one_instruction_over_many_sources_is_not_taken_for_a_design(empty, meaningless):
    rows = babble(70, 4, designed=False)
    table = pd.DataFrame({"response": [case.response for case in rows.cases], "label": rows.labels})
    table = table.assign(question="Summarise this.", context=[f"Text {g}." for g in rows.groups])
    data = StudyCases.load(empty.import_table("summaries", table)._record)
    assert list(data.groups) == list(rows.groups)
    labelled = data.labelled(data.labelled_ids)
    one_group = replace(labelled, groups=0 * labelled.groups)
    assert sum(neighbours_held_out(one_group, meaningless)[0].counts) == 3


def test_a_right_and_a_wrong_answer_are_not_each_others_samples():
    assert not any(
        case.samples for case in without_paired_samples(babble(30, 2, designed=True)).cases
    )
    assert all(case.samples for case in without_paired_samples(babble(30, 2, designed=False)).cases)


def test_a_protocol_is_left_out_when_one_question_holds_most_of_a_class():
    rows = babble(10, 8, designed=False)
    lumped = replace(rows, labels=((rows.groups == 0) | (np.arange(80) % 20 == 19)).astype(int))
    assert protocols.applicable_protocols(lumped, 0) == ["known"]


def test_labels_that_fell_by_chance_are_not_taken_for_a_design():
    rows = babble(60, 6, designed=False)
    assert not balanced_by_design(rows.labels, rows.groups)


@pytest.mark.parametrize(("per_question", "designed"), [(2, True), (6, True), (3, False)])
def test_no_stack_finds_skill_in_noise(meaningless, per_question, designed):
    detector = fitted(
        Combined(), babble(360 // per_question, per_question, designed=designed), meaningless
    )
    for each in detector.stacks:
        assert auroc(np.array(each.labels), np.array(each.held_out)) < 0.6


@pytest.mark.parametrize("designed", [True, False])
def test_what_known_folds_leave_does_not_tell_the_class(designed):
    rows = babble(200, 10, designed=designed)
    share_left = np.empty(len(rows))
    for kept, held in splits(known_folds(rows.labels, rows.groups, 0)):
        means = pd.Series(rows.labels[kept]).groupby(rows.groups[kept]).mean()
        share_left[held] = means[rows.groups[held]]
    assert auroc(rows.labels, share_left) == pytest.approx(0.5, abs=0.04)


def test_unseen_folds_never_split_a_question():
    groups = np.random.default_rng(0).integers(40, size=300)
    for kept, held in splits(unseen_folds(groups, 0)):
        assert not set(groups[kept]) & set(groups[held])


def test_each_audit_fold_refits_the_stack_without_its_own_labels(meaningless, monkeypatch):
    rows = babble(20, 4, designed=False)
    sizes, fit = [], stack.Stack.fit
    monkeypatch.setattr(
        stack.Stack, "fit", lambda *given: sizes.append(len(given[2])) or fit(*given)
    )
    before = protocols.held_out_scores(Combined(), [], rows, "unseen", meaningless)["combined"]
    assert set(sizes) == {64}

    held = unseen_folds(rows.groups, 0) == 0
    flipped = Labelled(rows.cases, np.where(held, 1 - rows.labels, rows.labels), rows.groups)
    after = protocols.held_out_scores(Combined(), [], flipped, "unseen", meaningless)["combined"]
    np.testing.assert_array_equal(before[held], after[held])
    assert (before[~held] != after[~held]).any()


def test_work_per_response_is_bounded_however_many_share_a_question(meaningless):
    fitted(Combined(), babble(1, 400, designed=False), meaningless)
    assert len(meaningless.pairs) < 20 * 400


def test_evidence_is_read_for_a_capped_sample(meaningless, monkeypatch):
    monkeypatch.setattr(folds, "WORD_BUDGET", 44 * 160)
    detector = fitted(Combined(), babble(100, 4, designed=False), meaningless)
    sizes = {tuple(each.evidence): len(each.labels) for each in detector.stacks}
    assert sizes["question",] == 400
    assert 150 <= sizes["question", "samples"] <= 164
