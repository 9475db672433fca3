import numpy as np
import pytest
import torch
from huggingface_hub import errors as hub_errors
from transformers import AutoModelForCausalLM, AutoTokenizer

from hallu import HalluError, Workspace, progress
from hallu.generation import capacity
from hallu.generation.local import LocalModel, sample_tokens
from hallu.generation.plan import Plan, Request, Sampling, Writer
from hallu.generation.presets import as_questions, preset_plan
from hallu.models import loading
from tests.tiny_models import save_writer

pytestmark = pytest.mark.usefixtures("empty")

PROMPTS = ["waa", "wab wac wad", "wbb wcc wdd wee wff"]


@pytest.fixture(scope="module")
def writer(tmp_path_factory):
    return save_writer(tmp_path_factory.mktemp("writer"))


@pytest.fixture(autouse=True)
def on_the_cpu(monkeypatch):
    monkeypatch.setattr(loading, "best_device", lambda: "cpu")


def test_greedy_decoding_equals_transformers_own(writer):
    ours = LocalModel(writer, Sampling(max_new_tokens=20, temperature=0))
    model, tokenizer = (
        AutoModelForCausalLM.from_pretrained(writer),
        AutoTokenizer.from_pretrained(writer),
    )
    for prompt, found in zip(PROMPTS, ours.complete([Request(p, 0) for p in PROMPTS]), strict=True):
        ids = tokenizer(prompt, return_tensors="pt").input_ids
        expected = model.generate(ids, max_new_tokens=20, do_sample=False)[0, ids.shape[1] :]
        assert found.text == tokenizer.decode(expected, skip_special_tokens=True)


def test_a_response_depends_on_its_seed_and_not_on_its_batch(writer):
    model = LocalModel(writer, Sampling(max_new_tokens=40))
    requests = [Request(prompt, seed) for prompt in PROMPTS for seed in range(8)]
    together = model.complete(requests)
    assert together == [model.complete([request])[0] for request in requests]
    assert len({completion.text for completion in together}) > 20
    assert {completion.finish for completion in together} == {"stop", "length"}


def test_tokens_are_drawn_from_the_top_k_then_the_top_p():
    logits = torch.tensor([[0.05, 0.5, 0.1, 0.2, 0.15]]).log().repeat(1000, 1)
    draws = (np.arange(1000) + 0.5) / 1000
    chosen = sample_tokens(logits, draws, Sampling(top_k=4, top_p=0.8))
    np.testing.assert_allclose(
        np.bincount(chosen, minlength=5) / 1000, np.array([0, 0.5, 0, 0.2, 0.15]) / 0.85, atol=0.002
    )


def test_4_bit_weights_run_on_the_cpu_when_asked(writer):
    model = LocalModel(writer, Sampling(max_new_tokens=12), "nf4")
    assert model._model.model.layers[0].mlp.up_proj.weight.quant_type == "nf4"
    assert model.provenance["weights"] == "nf4"
    assert any(c.text for c in model.complete([Request(p, 1) for p in PROMPTS]))


def test_out_of_memory_halves_the_batch(writer, monkeypatch):
    model = LocalModel(writer, Sampling(max_new_tokens=8))
    requests = [Request("waa", seed) for seed in range(7)]
    expected, whole = model.complete(requests), model._complete

    def cramped(batch, on_step):
        if len(batch) > 2:
            raise torch.OutOfMemoryError
        return whole(batch, on_step)

    monkeypatch.setattr(model, "_complete", cramped)
    assert model.complete(requests) == expected


def test_a_question_cut_to_the_window_says_so(writer):
    warnings = []
    with progress.listen(on_warning=warnings.append):
        study = Workspace().generate(
            "long", model=writer, questions=["waa " * 200], samples=1, max_new_tokens=8
        )
    assert "cut to the window" in warnings[0]
    assert study.responses()["prompt_cut"].all()


def test_references_label_a_single_models_answers(writer):
    rows = (
        Workspace()
        .generate("one", model=writer, questions={"waa": "wab; wac"}, max_new_tokens=30)
        .responses()
    )
    answered = rows[rows["response"] != ""]
    assert list(answered["label"]) == [
        int(not {"wab", "wac"} & set(r.split())) for r in answered["response"]
    ]
    assert set(answered["label"]) == {0, 1}
    assert set(answered["label_origin"]) == {"reference match"}
    assert list(rows["split"]) == ["train"] * 16 + ["test"] * 4
    assert rows["seed"].is_unique


def test_a_name_in_use_with_other_settings_is_refused(writer):
    workspace = Workspace()
    workspace.generate("one", model=writer, questions=["waa"], samples=2, max_new_tokens=4)
    with pytest.raises(HalluError, match="other settings: samples 2, not 3"):
        workspace.generate("one", samples=3)
    assert len(workspace.generate("one").responses()) == 2


def test_the_memory_estimate_counts_the_weights(writer):
    plan = Plan(questions=as_questions(["waa"]), writers=(Writer(writer),))
    footprint = capacity.footprint(writer, plan)
    assert footprint.parameters == AutoModelForCausalLM.from_pretrained(writer).num_parameters()
    assert footprint.fits


@pytest.mark.parametrize(
    ("cause", "message"),
    [
        (hub_errors.GatedRepoError, "is gated. Accept its licence"),
        (hub_errors.RepositoryNotFoundError, "neither a folder nor a model"),
        (ConnectionError, "cannot be downloaded"),
    ],
)
def test_a_model_that_cannot_be_had_gets_its_cause_and_remedy(cause, message):
    def loader(name, **options):
        raise OSError("It failed.") from cause.__new__(cause)

    with pytest.raises(HalluError, match=message):
        loading.load("some/model", loader)


def test_the_small_preset_is_the_papers_design():
    plan = preset_plan("small")
    assert (len(plan.questions), plan.samples, plan.training_samples, plan.total) == (
        64,
        20,
        16,
        2560,
    )
