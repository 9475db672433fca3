from transformers import DebertaV2Config

LABELS = ("contradiction", "entailment", "neutral")


def tiny_config(vocabulary):
    """DeBERTa-v3's design, with so few positions that a short text goes past them."""
    return DebertaV2Config(
        vocab_size=vocabulary,
        hidden_size=16,
        pooler_hidden_size=16,
        intermediate_size=32,
        num_hidden_layers=4,
        num_attention_heads=2,
        initializer_range=0.3,
        relative_attention=True,
        position_buckets=16,
        max_position_embeddings=64,
        position_biased_input=False,
        norm_rel_ebd="layer_norm",
        share_att_key=True,
        pos_att_type=["p2c", "c2p"],
        id2label=dict(enumerate(LABELS)),
        label2id={label: number for number, label in enumerate(LABELS)},
    )
