"""The reader against one plain pass a text."""

import numpy as np
import pytest
import torch
import transformers as hf

from hallu import progress
from hallu.models import causal, reader
from hallu.models.prefixes import packs
from hallu.models.reader import ReaderModel
from hallu.models.traces import Trace, Turn, kept_layers
from tests.tiny_models import WORDS, save_tokenizer, save_writer

CHAT = "{% for m in messages %}wha {{ m.content }} [END] {% endfor %}whb"
SMALL = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
WIDE = SMALL | {"intermediate_size": 64, "num_key_value_heads": 2, "initializer_range": 0.2}
ARCHITECTURES = {
    "rotary": (hf.LlamaConfig, WIDE | {"num_hidden_layers": 16}, True),
    "learned positions": (hf.GPT2Config, SMALL | {"initializer_range": 0.2}, True),
    "sliding window": (hf.MistralConfig, WIDE | {"sliding_window": 7}, True),
    "capped logits": (
        hf.Gemma2Config,
        WIDE | {"head_dim": 8, "final_logit_softcapping": 1.0},
        True,
    ),
    "alibi": (hf.BloomConfig, {"hidden_size": 32, "n_layer": 2, "n_head": 4}, False),
    "convolution": (hf.Lfm2Config, WIDE | {"layer_types": ["conv", "full_attention"]}, False),
}


def turns(count=24):
    rng = np.random.default_rng(0)
    prompts = [" ".join(rng.choice(WORDS, size)) for size in (2, 4, 6)]
    texts = (" ".join(rng.choice(WORDS[:3], rng.integers(1, 6))) for _ in range(count))
    return [Turn(prompts[row % 3], text) for row, text in enumerate(texts)]


def plainly(folder, whole, count):
    """The last `count` tokens' log-probabilities, and every layer's last state."""
    model = hf.AutoModelForCausalLM.from_pretrained(folder)
    tokens = hf.AutoTokenizer.from_pretrained(folder)(whole, return_tensors="pt").input_ids
    with torch.no_grad():
        output = model(tokens, output_hidden_states=True)
    logprobs = output.logits[0, :-1].log_softmax(1).gather(1, tokens[0, 1:, None])[-count:, 0]
    return logprobs.numpy(), torch.stack(output.hidden_states)[:, 0, -1].numpy()


def assert_read_plainly(folder, trace, whole, count):
    logprobs, states = plainly(folder, whole, count)
    np.testing.assert_allclose(trace.logprobs, logprobs, atol=1e-4)
    np.testing.assert_allclose(trace.states, states[kept_layers(len(states) - 1)], 2e-3, 1e-3)


@pytest.fixture(scope="module")
def writer(tmp_path_factory):
    return save_writer(tmp_path_factory.mktemp("writer"), window=32)


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_texts_read_together_get_the_numbers_of_separate_passes(kind, tmp_path):
    configure, sizes, shares = ARCHITECTURES[kind]
    torch.manual_seed(0)
    config = configure(vocab_size=save_tokenizer(tmp_path), eos_token_id=1, bos_token_id=1, **sizes)
    model = hf.AutoModelForCausalLM.from_config(config).eval()
    model.save_pretrained(tmp_path)
    reading, given = ReaderModel(str(tmp_path)), turns()
    assert bool(reading._longest_shared) == shares
    for turn, trace in list(zip(given, reading.read(given), strict=True))[-6:]:
        assert_read_plainly(tmp_path, trace, f"{turn.prompt} {turn.text}", len(turn.text.split()))
        assert trace.ends.tolist() == list(range(3, len(turn.text) + 1, 4))

    tokenizer = hf.AutoTokenizer.from_pretrained(tmp_path)
    leads = [Turn(turn.prompt, lead=turn.text) for turn in given[:6]]
    for turn, reply in zip(leads, reading.reply(leads, 3, lambda _: False), strict=True):
        tokens = tokenizer(f"{turn.prompt} {turn.lead}", return_tensors="pt").input_ids
        written = model.generate(tokens, max_new_tokens=3, do_sample=False)[0, tokens.shape[1] :]
        assert reply == tokenizer.decode([token for token in written.tolist() if token != 1])


def test_a_chat_model_reads_in_its_template_after_the_lead(tmp_path):
    folder = save_writer(tmp_path / "tiny-instruct", chat_template=CHAT)
    [trace] = ReaderModel(folder).read([Turn("waa wab", "wca wcb", lead="wba")])
    assert_read_plainly(folder, trace, "wha waa wab [END] whb wba wca wcb", 2)


def test_a_response_with_no_question_is_read_whole(writer):
    [trace] = ReaderModel(writer).read([Turn("", "wca wcb")])
    assert_read_plainly(writer, trace, "[END] wca wcb", 2)


def test_shared_beginnings_are_read_once_and_only_needed_logits_are_made(writer):
    reading, seen = ReaderModel(writer), []
    reading._causal.model.register_forward_hook(
        lambda _, __, inputs, output: seen.append(
            (inputs["input_ids"].numel(), output.logits.shape[1])
        ),
        with_kwargs=True,
    )
    reading.read([Turn("waa wab wac", text) for text in ("wba wbb", "wba wbc", "wba wbb")])
    assert seen == [(6, 2)]


def test_a_pack_keeps_to_its_budget_and_a_long_sequence_goes_alone():
    sequences = [[1, 2, 3], [1, 2, 4], [1, 2, 5], [1, 2, 6, 7, 8, 9], [1, 2, 7]]
    assert list(packs(sequences, budget=1, longest=9)) == [[0, 1], [2], [3, 4]]
    assert list(packs(sequences, budget=99, longest=5)) == [[0, 1, 2], [3], [4]]


def test_what_is_past_the_window_is_cut_with_a_warning(writer):
    warnings, long = [], " ".join(WORDS[:40])
    with progress.listen(on_warning=warnings.append):
        long_prompt, long_text = ReaderModel(writer).read([Turn(long, "wca"), Turn("waa", long)])
    assert_read_plainly(writer, long_prompt, " ".join([*WORDS[9:40], "wca"]), 1)
    assert len(long_text.logprobs) == 31
    assert "32 tokens" in warnings[0]


def test_a_pack_that_does_not_fit_the_memory_is_halved(writer, monkeypatch):
    reading, given = ReaderModel(writer), turns()
    expected, forward = reading.read(given), reading._forward

    def cramped(tree, *arguments, **options):
        if len(tree) > 14:
            raise torch.OutOfMemoryError
        return forward(tree, *arguments, **options)

    monkeypatch.setattr(reading, "_forward", cramped)
    for found, wanted in zip(reading.read(given), expected, strict=True):
        np.testing.assert_allclose(found.logprobs, wanted.logprobs, atol=1e-4)


def test_four_bit_weights_read_nearly_alike(writer, monkeypatch):
    exact = ReaderModel(writer).read(turns())
    monkeypatch.setattr(reader, "load_causal", lambda name, **_: causal.load_causal(name, "nf4"))
    found = ReaderModel(writer).read(turns())
    pairs = [np.concatenate([trace.logprobs for trace in each]) for each in (exact, found)]
    assert 0.8 < np.corrcoef(pairs)[0, 1] < 0.99999


def test_a_trace_is_stored_exactly_at_two_bytes_a_state():
    states = np.array([[0, -0.0, 65504, -65504], [6e-8, 1, 0, 6e-8]], np.float16)
    vector = Trace(np.array([3], np.int32), np.array([-0.5], np.float32), states).to_vector()
    restored = Trace.from_vector(vector)
    assert np.isfinite(vector).all()
    assert len(vector) == 4 + states.size // 2
    assert restored.states.tobytes() == states.tobytes()
    assert (restored.ends.tolist(), restored.logprobs.tolist()) == ([3], [-0.5])
