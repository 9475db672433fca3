import random

import pytest
import torch
from transformers import AutoTokenizer, DebertaV2ForSequenceClassification

from hallu import progress
from hallu.detection.calibration import CLAIM_MODEL
from hallu.detection.toolkit import Toolkit
from hallu.errors import CancelledError
from hallu.models import loading
from hallu.models.tagger import Tagger
from hallu.models.words import words_of
from tests.tiny_deberta import tiny_config
from training import adapter, everyday, tables
from training.examples import Example, examples_of

RIGHT = Example("test", "It is red.", "", "It is red.", "supported", [False] * 4)
WRONG = Example(
    "test", "It is red.", "", "It is blue.", "contradicted", [False, False, True, False]
)
CLAIMS = [RIGHT, WRONG] * 40


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deberta")
    tokenizer = loading.load(CLAIM_MODEL, AutoTokenizer.from_pretrained)
    torch.manual_seed(0)
    DebertaV2ForSequenceClassification(tiny_config(len(tokenizer))).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def test_a_stopped_run_resumes_to_the_same_weights_and_they_learn(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(adapter, "STEPS_PER_CHECKPOINT", 3)
    monkeypatch.setattr(adapter, "WARM_UP_STEPS", 1)
    monkeypatch.setattr(adapter, "LEARNING_RATE", 0.03)
    whole = adapter.train(tiny, CLAIMS, tmp_path / "whole", 0)

    def stop(stage, done, total):
        if (stage, done) == ("Training", 7):
            raise CancelledError

    with pytest.raises(CancelledError), progress.listen(stop):
        adapter.train(tiny, CLAIMS, tmp_path / "parts", 0)
    steps = []
    with progress.listen(lambda stage, done, _: stage == "Training" and steps.append(done)):
        resumed = adapter.train(tiny, CLAIMS, tmp_path / "parts", 0)
    assert steps == [7, 8, 9, 10]
    assert all(torch.equal(whole[name], resumed[name]) for name in whole)

    adapter.write_tensors(tmp_path / "adapter", resumed)
    right, wrong = Tagger(tiny, tmp_path / "adapter").read(
        [(each.excerpt, each.lead, each.claim) for each in (RIGHT, WRONG)]
    )
    assert wrong[0] < right[0]
    assert wrong[3:].argmax() == 2


def test_invented_answers_are_seeded_and_keep_their_wrong_words():
    def made():
        rng = random.Random(0)
        return [*everyday.answers(everyday.topics(), 300, rng), *tables.answers(100, rng)]

    answers = made()
    assert answers == made()
    assert 0.4 < sum(answer.label for answer in answers) / len(answers) < 0.65
    assert not [a for a in answers if set("[]{}") & set(a.case.response + (a.case.question or ""))]
    short = [answer for answer in answers if len(answer.case.context.split()) < 40]
    for answer, claims in zip(short, examples_of(short, Toolkit()), strict=True):
        assert all(len(claim.wrong) == len(words_of(claim.claim)) for claim in claims)
        assert any(claim.status != "supported" for claim in claims) == bool(answer.label), answer
