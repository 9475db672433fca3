"""Models with random weights, built on the spot: quick, and with no network."""

import torch
import transformers as hf
from tokenizers import Tokenizer, models, pre_tokenizers, processors

WORDS = [f"w{first}{second}" for first in "abcdefgh" for second in "abcdefgh"]
SIZE = {
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "hidden_size": 64,
    "intermediate_size": 128,
}


def save_tokenizer(folder, *, pairs=False, chat_template=None, words=WORDS):
    vocabulary = {token: index for index, token in enumerate(["[PAD]", "[END]", "[UNK]", *words])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    if pairs:
        tokenizer.post_processor = processors.TemplateProcessing(
            "[END] $A [END]", "[END] $A [END] $B [END]", special_tokens=[("[END]", 1)]
        )
    wrapped = hf.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        pad_token="[PAD]",
        eos_token="[END]",
        unk_token="[UNK]",
        model_max_length=512,
    )
    wrapped.chat_template = chat_template
    wrapped.save_pretrained(folder)
    return len(vocabulary)


def save_writer(folder, seed=0, *, window=128, chat_template=None):
    torch.manual_seed(seed)
    config = hf.LlamaConfig(
        vocab_size=save_tokenizer(folder, chat_template=chat_template),
        num_key_value_heads=2,
        max_position_embeddings=window,
        initializer_range=0.1,
        eos_token_id=1,
        **SIZE,
    )
    hf.LlamaForCausalLM(config).save_pretrained(folder)
    return str(folder)


def save_talker(folder):
    """A chat model with "true", "false" and some numbers among its words."""
    torch.manual_seed(0)
    template = "{% for turn in messages %}wha {{ turn.content }} [END] {% endfor %}whb"
    words = [*WORDS, "true", "false", *map(str, range(0, 101, 5))]
    config = hf.LlamaConfig(
        vocab_size=save_tokenizer(folder, chat_template=template, words=words),
        initializer_range=0.1,
        eos_token_id=1,
        **SIZE | {"num_hidden_layers": 4},
    )
    hf.LlamaForCausalLM(config).save_pretrained(folder)
    return str(folder)


def save_encoder(folder):
    torch.manual_seed(0)
    hf.BertModel(
        hf.BertConfig(vocab_size=save_tokenizer(folder, pairs=True), **SIZE)
    ).save_pretrained(folder)
    return str(folder)


def save_inference_model(folder, labels=("contradiction", "entailment", "neutral")):
    torch.manual_seed(0)
    config = hf.DebertaV2Config(
        vocab_size=save_tokenizer(folder, pairs=True),
        id2label=dict(enumerate(labels)),
        relative_attention=True,
        position_buckets=256,
        pos_att_type=["p2c", "c2p"],
        share_att_key=True,
        position_biased_input=False,
        pooler_hidden_size=SIZE["hidden_size"],
        initializer_range=0.2,
        **SIZE,
    )
    hf.DebertaV2ForSequenceClassification(config).save_pretrained(folder)
    return str(folder)
