import json

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig, MixtralConfig

from hallu import HalluError, Workspace, progress
from hallu.generation import capacity, kv_cache, local
from hallu.generation.local import LocalModel, sample_tokens
from hallu.generation.plan import Plan, Request, Sampling, Writer
from hallu.generation.presets import as_questions, preset_plan
from hallu.models import causal, loading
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


def test_token_probabilities_are_the_models_own_whatever_the_sampling(writer, stored_logprobs):
    sampling = {"max_new_tokens": 20, "temperature": 0.5, "top_k": 3, "samples": 4}
    rows = Workspace().generate("own", model=writer, questions=PROMPTS, **sampling).responses()
    model = AutoModelForCausalLM.from_pretrained(writer)
    tokenizer, kept = AutoTokenizer.from_pretrained(writer), stored_logprobs("own")
    assert set(kept) == set(rows.index[rows["response"] != ""])
    compared = 0
    for index, found in kept.items():
        question, text = rows.loc[index, ["question", "response"]]
        assert [text[start:end].strip() for start, end in found.offsets] == text.split()
        ids = tokenizer(f"{question} {text}", return_tensors="pt").input_ids
        plain = model(ids).logits[0, :-1].log_softmax(1).gather(1, ids[0, 1:, None])[:, 0]
        # A sampled [PAD] or [UNK] is not printed, so its response reads differently.
        compared += np.allclose(found.logprobs, plain[-len(text.split()) :].tolist(), atol=1e-4)
    assert compared >= 8


def scripted(model, monkeypatch, words):
    """Make a model write `words`, whatever it is asked."""
    script = iter([*model._tokenizer.convert_tokens_to_ids(words.split()), 1])
    monkeypatch.setattr(local, "sample_tokens", lambda *_: torch.tensor([next(script)]))
    return model.complete([Request("waa", 0)])[0]


@pytest.mark.parametrize(
    ("template", "words", "thoughts", "answer"),
    [
        (None, "<think> wab </think> wac wad", "wab", "wac wad"),
        ("{{ messages[0]['content'] }} <think>", "wab </think> wac wad", "wab", "wac wad"),
        ("{{ messages[0]['content'] }} <think>", "wab wac", "wab wac", ""),
    ],
)
def test_reasoning_is_kept_apart_even_in_special_tokens(
    tmp_path, monkeypatch, template, words, thoughts, answer
):
    folder = save_writer(tmp_path, chat_template=template)
    rename_tokens(tmp_path, {"whg": "<think>", "whh": "</think>"})
    found = scripted(
        LocalModel(folder, Sampling(max_new_tokens=9), "none", bool(template)), monkeypatch, words
    )
    assert (found.reasoning, found.text) == (thoughts, answer)
    assert (found.logprobs and found.logprobs.lengths) == ((3, 4) if answer else None)


def rename_tokens(folder, names):
    """Turn words of a saved tokenizer into special tokens."""
    file = folder / "tokenizer.json"
    saved = json.loads(file.read_text())
    vocabulary = saved["model"]["vocab"]
    for word, name in names.items():
        vocabulary[name] = vocabulary.pop(word)
        saved["added_tokens"].append(
            saved["added_tokens"][0] | {"id": vocabulary[name], "content": name}
        )
    file.write_text(json.dumps(saved))


@pytest.mark.parametrize(
    ("name", "turn_end", "chosen", "used"),
    [
        ("qwen", "<|im_end|>", None, False),
        ("qwen", "<|im_end|>", True, True),
        ("gemma-it", "<|im_end|>", None, True),
        ("tuned", "[END]", None, True),
        ("tuned", "[END]", False, False),
    ],
)
def test_a_base_model_gets_the_bare_question_though_it_ships_a_template(
    tmp_path, name, turn_end, chosen, used
):
    template = "{% for m in messages %}wbb {{ m['content'] }} " + turn_end + "{% endfor %}"
    folder = save_writer(tmp_path / name, chat_template=template)
    rename_tokens(tmp_path / name, {"whh": "<|im_end|>"})
    options = {"questions": ["waa"], "samples": 1, "max_new_tokens": 12, "temperature": 0}
    [row] = (
        Workspace()
        .generate("s", model=folder, chat_template=chosen, **options)
        .responses()
        .itertuples()
    )
    bare = LocalModel(folder, Sampling(max_new_tokens=12, temperature=0), chat_template=False)
    assert row.chat_template == used
    assert (row.response == bare.complete([Request("waa", 0)])[0].text) != used


@pytest.mark.parametrize("temperature", [0, 1])
def test_logits_that_are_not_numbers_are_a_clear_error(writer, temperature):
    model = LocalModel(writer, Sampling(max_new_tokens=4, temperature=temperature))
    model._model.model.norm.weight.data[0] = torch.nan
    with pytest.raises(HalluError, match="not numbers"):
        model.complete([Request("waa", 0)])


def test_the_stock_cache_takes_over_if_transformers_changes(writer, monkeypatch, warned):
    model = LocalModel(writer, Sampling(max_new_tokens=40))
    requests = [Request(prompt, seed) for prompt in PROMPTS for seed in range(4)]
    expected = model.complete(requests)
    assert not warned
    monkeypatch.setattr(kv_cache._RoomyLayer, "lazy_initialization", None)
    assert model.complete(requests) == expected
    assert "stock key-value cache" in warned[0]


def test_a_quantised_checkpoint_keeps_its_own_quantisation(writer, tmp_path):
    causal.load_causal(writer, "nf4").model.save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(writer).save_pretrained(tmp_path)
    assert causal.load_causal(str(tmp_path), "nf4").weights == "bitsandbytes"
    awq = LlamaConfig(quantization_config={"quant_method": "awq", "bits": 4})
    assert causal.weight_format(awq, "auto", "cuda") == "awq"


def test_a_gpu_that_only_emulates_bfloat16_gets_float16(monkeypatch):
    monkeypatch.setattr(
        torch.cuda, "is_bf16_supported", lambda including_emulation=True: including_emulation
    )
    assert causal.weight_dtype("cuda") == torch.float16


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
    ("config", "gigabytes", "batch", "fits"),
    [(LlamaConfig(), (11, 12.5), 40, True), (MixtralConfig(), (90, 95), 1, False)],
    ids=["Llama 2 7B", "Mixtral 8x7B"],
)
def test_a_model_is_sized_as_a_16_gb_gpu_would_run_it(
    tmp_path, monkeypatch, config, gigabytes, batch, fits
):
    config.save_pretrained(tmp_path)
    monkeypatch.setattr(loading, "best_device", lambda: "cuda")
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: False)
    monkeypatch.setattr(capacity, "free_bytes", lambda device: 16e9)
    found = capacity.footprint(str(tmp_path), preset_plan("paper"))
    assert (found.weights, found.batch_size, found.fits) == ("nf4", batch, fits)
    assert gigabytes[0] < found.needed_bytes / 1e9 < gigabytes[1]


def test_the_small_preset_is_the_papers_design():
    plan = preset_plan("small")
    assert (len(plan.questions), plan.samples, plan.training_samples, plan.total) == (
        64,
        20,
        16,
        2560,
    )
