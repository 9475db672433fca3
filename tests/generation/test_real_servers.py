"""Generation through servers that really run a model."""

import json
import os
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import gguf
import pytest
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks import servers
from hallu.generation.local import LocalModel
from hallu.generation.plan import Request, Sampling
from hallu.models import loading
from tests.tiny_models import save_writer

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTION = "The capital of France is"


@contextmanager
def running(*command):
    with servers.running([*command, "--host", "127.0.0.1"], "/health") as address:
        yield f"{address}/v1"


def write_gguf(path):
    """MODEL in float32, so that llama.cpp computes what transformers does."""
    model = loading.load(MODEL, AutoModelForCausalLM.from_pretrained)
    tokenizer, config = loading.load(MODEL, AutoTokenizer.from_pretrained), model.config
    file = gguf.GGUFWriter(path, "llama")
    file.add_block_count(config.num_hidden_layers)
    file.add_context_length(config.max_position_embeddings)
    file.add_embedding_length(config.hidden_size)
    file.add_feed_forward_length(config.intermediate_size)
    file.add_head_count(config.num_attention_heads)
    file.add_head_count_kv(config.num_key_value_heads)
    file.add_layer_norm_rms_eps(config.rms_norm_eps)
    file.add_rope_freq_base(config.rope_parameters["rope_theta"])
    tokens = range(config.vocab_size)
    special, kinds = tokenizer.added_tokens_decoder, gguf.TokenType
    merges = json.loads(tokenizer.backend_tokenizer.to_str())["model"]["merges"]
    file.add_tokenizer_model("gpt2")
    file.add_tokenizer_pre("smollm")
    file.add_token_list(tokenizer.convert_ids_to_tokens(list(tokens)))
    file.add_token_types([kinds.CONTROL if i in special else kinds.NORMAL for i in tokens])
    file.add_token_merges([" ".join(pair) for pair in merges])
    file.add_bos_token_id(tokenizer.bos_token_id)
    file.add_eos_token_id(tokenizer.eos_token_id)
    file.add_add_bos_token(False)
    file.add_chat_template(tokenizer.chat_template)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, parameter in model.named_parameters():
        weight = parameter.detach().float()
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring pairs of a head, and transformers its two halves.
            halves = weight.reshape(-1, 2, config.head_dim // 2, config.hidden_size)
            weight = halves.transpose(1, 2).reshape(weight.shape)
        file.add_tensor(names.get_name(name, (".weight",)), weight.numpy())
    file.write_header_to_file()
    file.write_kv_data_to_file()
    file.write_tensors_to_file()
    file.close()


@pytest.fixture
def llama_cpp(tmp_path):
    if not (program := shutil.which("llama-server")):
        reason = "This test needs llama.cpp's llama-server on PATH."
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
    weights = tmp_path / "model.gguf"
    write_gguf(weights)
    with running(program, "-m", weights, "-c", "256", "-np", "1", "-t", "1") as address:
        yield address
    weights.unlink()


def test_llama_cpp_answers_with_the_models_own_token_probabilities(
    llama_cpp, generate, warned, stored_logprobs
):
    options = {"server": llama_cpp, "samples": 2, "max_new_tokens": 8, "concurrency": 1}
    for api in ("chat", "completions"):
        rows = generate(api, api=api, questions=["Why? " * 300, QUESTION], temperature=0, **options)
        assert "Skipped 2 samples of 1 question" in warned.pop()
        assert list(rows["question"]) == [QUESTION] * 2
        assert rows["refused"].isna().all()
        local = LocalModel(MODEL, Sampling(max_new_tokens=8, temperature=0), "none", api == "chat")
        [expected], served = local.complete([Request(QUESTION, 0)]), stored_logprobs(api)[0]
        assert rows["response"][0] == expected.text
        assert served.lengths == expected.logprobs.lengths
        assert served.logprobs == pytest.approx(expected.logprobs.logprobs, abs=0.05)
    sampled = generate("sampled", questions=["Invent a name."], temperature=2, **options)
    assert sampled["response"].is_unique


def test_transformers_serve_samples(generate, tmp_path):
    folder = save_writer(tmp_path / "model", chat_template="{{ messages[-1]['content'] }}")
    options = {"model": folder, "questions": ["waa wab"], "max_new_tokens": 8, "concurrency": 1}
    with running(Path(sys.executable).with_name("transformers"), "serve", folder) as address:
        for api in ("chat", "completions"):
            rows = generate(api, server=address, api=api, **options)
            assert rows["response"].str.fullmatch(r"(w\w\w ?){1,8}").all()
            assert rows["response"].nunique() > 1
            assert set(rows["top_k"]) == {50}
