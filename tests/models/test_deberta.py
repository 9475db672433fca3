import pytest
import torch
from transformers import DebertaV2ForSequenceClassification

from hallu import progress
from hallu.models import deberta
from tests.tiny_deberta import tiny_config


@pytest.fixture(scope="module")
def model():
    torch.manual_seed(0)
    return DebertaV2ForSequenceClassification(tiny_config(2000)).eval().requires_grad_(False)


@pytest.mark.parametrize("length", [1, 2, 9, 64, 150])
def test_the_quick_encoder_equals_the_librarys_at_any_length(model, length):
    ids = torch.randint(2000, (length,), generator=torch.Generator().manual_seed(length))
    encode = deberta.encoder_of(model)
    assert isinstance(encode, deberta.QuickEncoder)
    expected = model.base_model(ids[None], output_hidden_states=True).hidden_states[1:]
    torch.testing.assert_close(torch.stack(encode(ids)), torch.cat(expected), atol=1e-4, rtol=0)


@pytest.mark.parametrize("broken", [lambda *_: None.missing, lambda q, k, v, bias, scale: -v])
def test_the_librarys_encoder_runs_if_the_quick_one_fails_or_differs(model, monkeypatch, broken):
    monkeypatch.setattr(deberta, "_attend", broken)
    warnings = []
    with progress.listen(on_warning=warnings.append):
        encode = deberta.encoder_of(model)
    ids = torch.arange(12)
    assert torch.equal(encode(ids)[-1], model.base_model(ids[None]).last_hidden_state[0])
    assert "more slowly" in warnings[0]
