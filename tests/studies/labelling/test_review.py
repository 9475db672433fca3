import numpy as np
import pytest

from hallu import HalluError
from hallu.audit.queue import Draw, next_draw, passed_over
from hallu.studies.labelling import review
from hallu.studies.labelling.sitting import Sitting
from tests.quiz import quiz
from tests.scored import store_scores, tickets


def history(study, response_id):
    with study._record.db.read() as tx:
        query = "SELECT label, origin FROM labels WHERE response_id = ? ORDER BY version"
        return tx.rows(query, response_id)


def sit(study):
    sitting = Sitting(study._record)
    sitting.look("uncertain")
    return sitting


def labels(study):
    return study.responses()["label"].dropna().to_dict()


def test_undo_goes_back_through_every_label_that_was_replaced(empty):
    study = empty.import_table("quiz", quiz())
    for response_id, label in ((0, 1), (1, 1), (0, 0)):
        study.label(response_id, label)
    sitting, seen = sit(study), []
    for _ in range(3):
        sitting.undo()
        seen.append((sitting.shown.response_id, labels(study)[0], labels(study)[1]))
    assert seen == [(0, 1, 1), (1, 1, 0), (0, 0, 0)]
    assert sitting.undo() == "There is nothing to undo."
    assert history(study, 1) == [(0, "imported"), (1, "dashboard"), (0, "imported")]
    with pytest.raises(HalluError, match="no response 999"):
        study.label(999, 1)


def test_undo_after_a_skip_undoes_the_skip(empty):
    study = tickets(empty)
    sitting = sit(study)
    first = sitting.shown
    sitting.answer(first, 1, seen=None)
    sitting.look("uncertain")
    second = sitting.shown
    sitting.skip(second)
    sitting.undo()
    assert (sitting.shown, labels(study)) == (second, {first.response_id: 1})
    sitting.undo()
    assert (sitting.shown, labels(study)) == (first, {})


def test_a_second_tab_is_warned_before_it_replaces_a_label(empty):
    study = tickets(empty)
    one, other = sit(study), sit(study)
    shown = one.shown
    one.answer(shown, 1, seen=None)
    with pytest.raises(HalluError, match="labelled hallucinated elsewhere"):
        other.answer(shown, 0, seen=None)
    assert (other.shown, labels(study)) == (shown, {shown.response_id: 1})
    other.answer(shown, 0, seen=1)
    with pytest.raises(HalluError, match="labelled genuine elsewhere"):
        one.undo()
    assert labels(study) == {shown.response_id: 0}


def test_the_response_stays_while_new_scores_come_in(empty):
    study = empty.import_table("bare", quiz().drop(columns="label"))
    sitting = sit(store_scores(study, np.arange(60)))
    sitting.answer(sitting.shown, 1, seen=None)
    shown = sitting.look("uncertain").draw
    store_scores(study, np.arange(60)[::-1])
    assert sitting.look("uncertain").draw != shown
    assert sitting.shown == shown


def test_a_label_can_be_removed(empty):
    study = empty.import_table("quiz", quiz())
    review.change_label(study._record, 2, seen=1, label=None)
    assert 2 not in labels(study)
    assert review.queue(study._record).draw == Draw(2, "random")


@pytest.mark.parametrize("picked_by_hand", [0, 500])
def test_random_labels_stay_a_fair_sample_while_others_are_chosen(picked_by_hand):
    scores = np.random.default_rng(1).normal(size=2000)
    chosen = scores > np.sort(scores)[-picked_by_hand - 1]
    available = ~chosen
    for done in range(1200):
        draw = next_draw(scores, available, done, "uncertain", 0)
        available[draw.response_id], chosen[draw.response_id] = False, draw.drawn == "chosen"
        if draw.drawn == "random":
            chosen[passed_over(chosen, draw.response_id, 0)] = False
    random = ~available & ~chosen
    assert scores[random].mean() == pytest.approx(scores.mean(), abs=0.1)
    assert np.abs(scores[random]).mean() == pytest.approx(np.abs(scores).mean(), abs=0.07)


def test_a_label_picked_by_hand_joins_the_sample_when_its_turn_comes(empty):
    study = tickets(empty)
    first = sit(study).shown.response_id
    study.label(first, 1)
    sitting = sit(study)
    assert review.label_of(study._record, first).drawn == "chosen"
    sitting.look("random")
    sitting.answer(sitting.shown, 0, seen=None)
    assert review.label_of(study._record, first).drawn == "random"
    sitting.undo()
    sitting.undo()
    assert labels(study) == {}
